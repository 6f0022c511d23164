//! Finding designs that keep the rules, however few do.

use indexmap::IndexSet;
use simprove_core::random::Stream;
use simprove_core::space::{Decision, Design, Domain, Space};
use simprove_core::{Error, Result, names};
use simprove_surrogate::latin_hypercube_from;

/// Up to this many designs are gone through one by one when chance finds none.
const MAX_LISTED: u64 = 2_000_000;
/// How many uniform draws may break a rule before one is repaired instead.
const DRAWS: usize = 64;

/// A source of designs that keep the rules of a space.
pub(crate) struct Allowed {
    space: Space,
    /// The design drawn last, or the start.
    known: Design,
    /// The allowed designs that have not been handed out as new, once they had to be listed.
    listed: Option<Vec<Design>>,
}

impl Allowed {
    /// Fails if no design can be found that keeps the rules.
    pub fn new(space: &Space, start: Option<&Design>, stream: &mut Stream) -> Result<Self> {
        let tries = (20_000 / space.decisions().len().max(1).pow(2)).clamp(4, 400);
        let known = (start.filter(|start| space.allows(start)).cloned())
            .or_else(|| (0..tries).find_map(|_| draw(space, stream)))
            .or_else(|| every_design(space)?.next());
        let Some(known) = known else {
            let rules = names::list(&space.rules().collect::<Vec<_>>());
            return Err(if every_design(space).is_some() {
                Error::input(format!("no design keeps the constraints {rules}"))
                    .fix("loosen one of them, or widen the decisions")
            } else {
                Error::input(format!("no design was found that keeps the constraints {rules}"))
                    .fix("loosen one of them, or give a design that keeps them as `start`")
            });
        };
        Ok(Self { space: space.clone(), known, listed: None })
    }

    /// How many designs are allowed, if they are few enough to count at once.
    pub fn count(&self) -> Option<usize> {
        self.space.count().filter(|&count| count <= 10_000)?;
        every_design(&self.space).map(Iterator::count)
    }

    /// A random design: uniform where enough designs are allowed, and well spread otherwise.
    pub fn sample(&mut self, stream: &mut Stream) -> Design {
        let space = &self.space;
        let drawn = uniform(space, stream).or_else(|| {
            // A repaired design lies on the edge of the rules, so it is drawn inwards.
            let edge = repair(space, &random_point(space, stream), None, stream);
            let far =
                edge.as_ref().map_or_else(|| random_point(space, stream), |e| space.unit_of(e));
            let (near, share) = (space.unit_of(&self.known), stream.uniform().sqrt());
            let between: Vec<f64> =
                near.iter().zip(far).map(|(a, b)| a + share * (b - a)).collect();
            repair(space, &between, None, stream).or(edge)
        });
        if let Some(design) = drawn {
            self.known = design;
        }
        self.known.clone()
    }

    /// A random design that is not `taken`, or nothing if none seems to be left.
    pub fn fresh(
        &mut self,
        taken: impl Fn(&Design) -> bool,
        stream: &mut Stream,
    ) -> Option<Design> {
        if self.listed.is_none() {
            if let Some(design) = (0..30).map(|_| self.sample(stream)).find(|d| !taken(d)) {
                return Some(design);
            }
            let Some(all) = every_design(&self.space).map(Iterator::collect::<Vec<_>>) else {
                return (0..300).map(|_| self.sample(stream)).find(|d| !taken(d));
            };
            stream.shuffle(self.listed.insert(all));
        }
        let listed = self.listed.as_mut()?;
        std::iter::from_fn(|| listed.pop()).find(|design| !taken(design))
    }

    /// A Latin hypercube of distinct designs, in which random ones replace those that repeat or
    /// break a rule. It is shorter than `count` only if no more designs are allowed.
    pub fn spread(&mut self, count: usize, stream: &mut Stream) -> Vec<Design> {
        let dimensions = self.space.decisions().len();
        let most = self.space.count().map_or(count, |all| all.min(count as u64) as usize);
        let points = latin_hypercube_from(most, dimensions, stream);
        let designs = points.chunks(dimensions).map(|point| self.space.design_at(point));
        let mut chosen: IndexSet<Design> = designs.filter(|d| self.space.allows(d)).collect();
        while chosen.len() < most {
            let Some(design) = self.fresh(|design| chosen.contains(design), stream) else { break };
            chosen.insert(design);
        }
        // The caller need not use all of these, so none counts as handed out.
        self.listed = None;
        chosen.into_iter().collect()
    }
}

/// A uniform point of the unit cube.
pub(crate) fn random_point(space: &Space, stream: &mut Stream) -> Vec<f64> {
    space.decisions().iter().map(|_| stream.uniform()).collect()
}

fn uniform(space: &Space, stream: &mut Stream) -> Option<Design> {
    (0..DRAWS).map(|_| space.design_at(&random_point(space, stream))).find(|d| space.allows(d))
}

fn draw(space: &Space, stream: &mut Stream) -> Option<Design> {
    uniform(space, stream).or_else(|| repair(space, &random_point(space, stream), None, stream))
}

/// Every design that keeps the rules, unless the space has too many to list.
pub fn every_design(space: &Space) -> Option<impl Iterator<Item = Design>> {
    space.count().filter(|&count| count <= MAX_LISTED)?;
    let values = |d: &Decision| (0..d.count().unwrap_or(1)).map(|index| d.nth(index)).collect();
    Some(combinations(space, space.decisions().iter().map(values).collect()))
}

/// Each combination of the decisions' `values` that keeps the rules, the last varying fastest.
pub(crate) fn combinations(space: &Space, values: Vec<Vec<f64>>) -> impl Iterator<Item = Design> {
    let mut coordinates = vec![0.0; values.len()];
    (0..values.iter().map(Vec::len).product::<usize>()).filter_map(move |mut index| {
        for (coordinate, values) in coordinates.iter_mut().zip(&values).rev() {
            *coordinate = values[index % values.len()];
            index /= values.len();
        }
        space.allows(&coordinates).then(|| coordinates.iter().copied().collect())
    })
}

/// An allowed design near a point of the unit cube. A decision gives way by its share of
/// `leeway`, if there is one.
pub(crate) fn repair(
    space: &Space,
    point: &[f64],
    leeway: Option<&[f64]>,
    stream: &mut Stream,
) -> Option<Design> {
    let design = space.design_at(point);
    if space.allows(&design) {
        return Some(design);
    }
    let decisions = space.decisions();
    let mut x = design.to_vec();
    let scale = |(j, decision): (usize, &Decision)| match decision.domain {
        Domain::Range(range) => {
            let width = if range.log {
                x[j] * (range.high / range.low).ln()
            } else {
                range.high - range.low
            };
            width * leeway.map_or(1.0, |leeway| leeway[j])
        }
        Domain::Choices { .. } => 0.0,
    };
    let mut scales: Vec<f64> = decisions.iter().enumerate().map(scale).collect();
    project(space, &mut x, &scales);
    let discrete: Vec<usize> = (0..x.len()).filter(|&j| decisions[j].count() > Some(1)).collect();
    for &j in &discrete {
        (x[j], scales[j]) = (decisions[j].nearest(x[j]), 0.0);
    }

    // Rounding may have broken a rule again. Walk over neighbours, never getting further off.
    let has_reals = scales.iter().any(|&scale| scale > 0.0);
    let mut distance = project(space, &mut x, &scales);
    let steps = if has_reals { 8 * discrete.len() } else { 40 + 10 * discrete.len() };
    for _ in 0..if discrete.is_empty() { 0 } else { steps } {
        if distance == 0.0 {
            break;
        }
        let mut next = x.clone();
        for _ in 0..=stream.below(2) {
            let j = discrete[stream.below(discrete.len())];
            next[j] = neighbour(&decisions[j], next[j], stream);
        }
        let next_distance = project(space, &mut next, &scales);
        if next_distance <= distance {
            (x, distance) = (next, next_distance);
        }
    }
    (distance == 0.0).then(|| x.into_iter().collect())
}

/// Another choice, or a value that is most often one step away.
fn neighbour(decision: &Decision, x: f64, stream: &mut Stream) -> f64 {
    match decision.domain {
        Domain::Choices { .. } => decision.at_unit(stream.uniform()),
        Domain::Range(range) => {
            let steps = stream.uniform().powf(-0.5).floor().copysign(stream.uniform() - 0.5);
            decision.nearest(x + steps * range.step.unwrap_or(0.0))
        }
    }
}

/// Takes Newton steps onto one broken rule after another (Kaczmarz, 1937), moving the decisions
/// whose scale is positive. Returns the sum of the violations that remain.
fn project(space: &Space, x: &mut [f64], scales: &[f64]) -> f64 {
    let rules = space.rules().len();
    let rounds = if scales.iter().any(|&scale| scale > 0.0) { 20 + 20 * rules } else { 0 };
    let (mut rule, mut slopes) = (0, vec![0.0; x.len()]);
    for round in 0..rounds {
        let violations: Vec<f64> = space.violations(x).collect();
        let next = (1..=rules).map(|i| (rule + i) % rules).find(|&i| violations[i] > 0.0);
        let Some(broken) = next else { break };
        rule = broken;
        for (j, slope) in slopes.iter_mut().enumerate() {
            *slope = violation_slope(space, x, j, scales[j], rule, violations[rule]);
        }
        let square: f64 = slopes.iter().map(|slope| slope * slope).sum();
        if !square.is_normal() {
            break;
        }
        // Going a little too far now and then ends the approach to an inequality from outside.
        let length = violations[rule] / square * if round % 3 == 2 { 1.5 } else { 1.0 };
        for (j, decision) in space.decisions().iter().enumerate() {
            if let Domain::Range(range) = decision.domain {
                x[j] = (x[j] - length * slopes[j] * scales[j]).clamp(range.low, range.high);
            }
        }
    }
    space.violations(x).sum()
}

/// How a rule's violation grows with decision `j` in units of `scale`, or 0 if the decision
/// cannot move the other way.
fn violation_slope(
    space: &Space,
    x: &mut [f64],
    j: usize,
    scale: f64,
    rule: usize,
    now: f64,
) -> f64 {
    const STEP: f64 = 1e-7;
    let (Domain::Range(range), true) = (&space.decisions()[j].domain, scale > 0.0) else {
        return 0.0;
    };
    let here = x[j];
    let [up, down] = [STEP, -STEP].map(|step| {
        x[j] = here + step * scale;
        space.violations(x).nth(rule).map_or(0.0, |violation| (violation - now) / STEP)
    });
    x[j] = here;
    // A violation has a kink at 0, so only the side on which it grows gives the true slope.
    let slope = if up >= down { up } else { -down };
    let blocked = if slope > 0.0 { here <= range.low } else { here >= range.high };
    if blocked || !slope.is_finite() { 0.0 } else { slope }
}
