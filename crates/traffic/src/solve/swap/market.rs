//! How much each swap should move: the equilibrium over the paths that are known.
//!
//! Far from equilibrium, swaps take turns at the true costs. Near it, Newton's method takes over:
//! costs are taken as linear, which makes a turn a few additions, and the turns are sped up by
//! carrying on in the direction that they have been taking.

use crate::solve::roads::Roads;

/// The relative gap below which Newton's method is used.
const NEAR: f64 = 1e-2;
/// The most Newton steps, or rounds of turns, before new paths are looked for.
const ROUNDS: usize = 6;
/// The most sweeps for one Newton step.
const SWEEPS: usize = 72;
/// After this many sweeps, directions are remembered and combined.
const SLOW: usize = 24;
/// The multiple of a direction that stands for infinity where costs are flat.
const FARTHEST: f64 = 1e30;

/// Two sets of links between which flow can be moved without breaking any path.
pub(super) struct Swap<'a> {
    pub sides: [&'a [u32]; 2],
    /// The flow that can leave each side.
    pub room: [f64; 2],
    /// The flow moved from side 0 to side 1; negative for the other way.
    pub moved: f64,
}

/// Four running sums, as one would wait for each addition in turn.
#[inline]
fn total(links: &[u32], values: &[f64]) -> f64 {
    let (fours, rest) = links.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for four in fours {
        (0..4).for_each(|i| sums[i] += values[four[i] as usize]);
    }
    let rest: f64 = rest.iter().map(|&link| values[link as usize]).sum();
    (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest
}

impl Swap<'_> {
    /// What a trip saves by moving from side 0 to side 1.
    #[inline]
    fn saving(&self, costs: &[f64]) -> f64 {
        total(self.sides[0], costs) - total(self.sides[1], costs)
    }

    /// What all trips that could gain by this swap would gain, if costs stayed as they are.
    #[inline]
    fn excess(&self, saving: f64) -> f64 {
        (saving * (self.room[0] - self.moved)).max(-saving * (self.room[1] + self.moved))
    }

    /// `moved` after `amount` more. It lands exactly on a limit, so that paths become empty.
    #[inline]
    fn after(&self, amount: f64) -> f64 {
        if amount >= self.room[0] - self.moved {
            self.room[0]
        } else if amount <= -self.room[1] - self.moved {
            -self.room[1]
        } else {
            (self.moved + amount).min(self.room[0]).max(-self.room[1])
        }
    }

    /// Takes `amount` · `weight` of each link from side 0, and adds it on side 1.
    #[inline]
    fn spread(&self, amount: f64, values: &mut [f64], weight: impl Fn(usize) -> f64) {
        for (side, amount) in self.sides.into_iter().zip([-amount, amount]) {
            side.iter().for_each(|&link| values[link as usize] += amount * weight(link as usize));
        }
    }

    /// The part of each side's room that has moved.
    pub fn parts(&self) -> [f64; 2] {
        let part = |moved: f64, room: f64| if moved > 0.0 { moved / room } else { 0.0 };
        [part(self.moved, self.room[0]), part(-self.moved, self.room[1])]
    }
}

/// The change in each link's flow if each swap moved this much more.
fn link_changes(swaps: &[Swap], amounts: &[f64], links: usize) -> Vec<f64> {
    let mut changes = vec![0.0; links];
    for (swap, &amount) in swaps.iter().zip(amounts).filter(|pair| *pair.1 != 0.0) {
        swap.spread(amount, &mut changes, |_| 1.0);
    }
    changes
}

/// Moves flow until little of the `excess` cost is left among the known paths.
pub(super) fn clear(swaps: &mut [Swap], roads: &mut Roads, gap: f64, excess: f64) {
    let far = gap > NEAR;
    let enough = excess * if far { 0.1 } else { 0.01 };
    let mut steep = Vec::new();
    for _ in 0..ROUNDS {
        let stepped = if far { None } else { newton_step(swaps, roads, &mut steep, enough) };
        if stepped.unwrap_or_else(|| take_turns(swaps, roads)) < enough {
            break;
        }
    }
}

/// Each swap in turn moves towards equal costs. Returns the excess that they found.
fn take_turns(swaps: &mut [Swap], roads: &mut Roads) -> f64 {
    let mut found = 0.0;
    for swap in swaps {
        let excess = swap.excess(swap.saving(&roads.costs));
        found += excess;
        if excess > 0.0 {
            let (least, most) = (-swap.room[1] - swap.moved, swap.room[0] - swap.moved);
            swap.moved = swap.after(roads.balance(swap.sides[0], swap.sides[1], least, most));
        }
    }
    found
}

/// Moves towards the equilibrium of linear costs, and returns the excess that it started with.
/// If the true costs rise much faster than the linear ones, it stops short and returns `None`.
/// The slopes that they showed then join `steep`, and count in later steps.
fn newton_step(
    swaps: &mut [Swap],
    roads: &mut Roads,
    steep: &mut Vec<(usize, f64)>,
    enough: f64,
) -> Option<f64> {
    let before: Vec<f64> = swaps.iter().map(|swap| swap.moved).collect();
    let mut slopes = roads.slopes.clone();
    steep.iter().for_each(|&(link, slope)| slopes[link] = slope.max(slopes[link]));
    let found = Linear { costs: roads.costs.clone(), slopes: &slopes }.solve(swaps, enough);
    let amounts: Vec<f64> = swaps.iter().zip(&before).map(|(swap, old)| swap.moved - old).collect();
    let changes = link_changes(swaps, &amounts, roads.costs.len());
    let changed: Vec<(usize, f64, f64)> = (changes.iter().zip(&roads.flows).enumerate())
        .filter_map(|(link, (&change, &flow))| (change != 0.0).then_some((link, flow, change)))
        .collect();
    // The slope of the objective along the step.
    let slope =
        |roads: &Roads| changed.iter().map(|&(link, _, by)| by * roads.costs[link]).sum::<f64>();
    let size: f64 = changed.iter().map(|&(link, _, by)| by.abs() * roads.costs[link]).sum();
    let steepest = 0.5 * slope(roads).abs() + 8.0 * f64::EPSILON * size;
    let mut length = 1.0;
    loop {
        changed.iter().for_each(|&(link, flow, by)| roads.set(link, flow + length * by));
        if slope(roads) <= steepest || length < f64::EPSILON {
            break;
        }
        length *= 0.5;
    }
    if length == 1.0 {
        return Some(found);
    }
    steep.extend(changed.iter().filter_map(|&(link, flow, by)| {
        let secant = (roads.costs[link] - roads.curves.0[link].cost(flow)) / (length * by);
        (secant.is_finite() && secant > 2.0 * slopes[link]).then_some((link, secant))
    }));
    for (swap, old) in swaps.iter_mut().zip(before) {
        swap.moved = old + length * (swap.moved - old);
    }
    None
}

/// Costs that keep their slopes.
struct Linear<'a> {
    costs: Vec<f64>,
    slopes: &'a [f64],
}

impl Linear<'_> {
    /// Projected Gauss–Seidel sweeps. Returns the excess that the first found.
    fn solve(&mut self, swaps: &mut [Swap], enough: f64) -> f64 {
        let stiffness =
            |swap: &Swap| total(swap.sides[0], self.slopes) + total(swap.sides[1], self.slopes);
        let gains: Vec<f64> = swaps.iter().map(|swap| 1.0 / stiffness(swap).max(1e-300)).collect();
        let mut anchors: Vec<f64> = swaps.iter().map(|swap| swap.moved).collect();
        let first = self.sweep(swaps, &gains);
        let (mut left, mut conjugate) = (first, Vec::new());
        for sweep in 1..SWEEPS {
            if left < enough {
                break;
            }
            if sweep % 3 == 0 {
                let since = |(swap, anchor): (&Swap, &mut f64)| {
                    swap.moved - std::mem::replace(anchor, swap.moved)
                };
                let mut way = swaps.iter().zip(&mut anchors).map(since).collect();
                if sweep >= SLOW {
                    way = self.best_mix(swaps, way, &mut conjugate);
                }
                self.carry_on(swaps, way);
            }
            left = self.sweep(swaps, &gains);
        }
        first
    }

    fn sweep(&mut self, swaps: &mut [Swap], gains: &[f64]) -> f64 {
        let mut found = 0.0;
        for (swap, gain) in swaps.iter_mut().zip(gains) {
            let saving = swap.saving(&self.costs);
            let excess = swap.excess(saving);
            if excess > 0.0 {
                found += excess;
                let moved = swap.after(saving * gain);
                swap.spread(moved - swap.moved, &mut self.costs, |link| self.slopes[link]);
                swap.moved = moved;
            }
        }
        found
    }

    /// The best multiple of these amounts up to `most`, whatever the limits.
    fn best_multiple(&self, swaps: &[Swap], amounts: Vec<f64>, most: f64) -> Line {
        let changes = link_changes(swaps, &amounts, self.costs.len());
        let links = changes.iter().zip(&self.costs).zip(self.slopes);
        let (slope, curvature) = links.fold((0.0, 0.0), |sums, ((change, cost), slope)| {
            (sums.0 + change * cost, sums.1 + change * change * slope)
        });
        let multiple = if slope < 0.0 { (-slope / curvature).min(most) } else { 0.0 };
        Line { amounts, changes, slope, curvature, multiple }
    }

    /// Adds `way` to the directions that are `conjugate` under the slopes, and returns their best
    /// combination. This finds the valleys in which swaps cancel each other on every steep link.
    fn best_mix(&self, swaps: &[Swap], way: Vec<f64>, conjugate: &mut Vec<Line>) -> Vec<f64> {
        let add = |to: &mut [f64], factor: f64, terms: &[f64]| {
            to.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        };
        let size = |amounts: &[f64]| amounts.iter().map(|amount| amount.abs()).sum::<f64>();
        let (changes, mut own) = (link_changes(swaps, &way, self.costs.len()), way.clone());
        for old in conjugate.iter().filter(|old| old.curvature > 0.0) {
            let links = changes.iter().zip(&old.changes).zip(self.slopes);
            let shared: f64 = links.map(|((new, old), slope)| new * old * slope).sum();
            add(&mut own, -shared / old.curvature, &old.amounts);
        }
        if size(&own) > 1e-7 * size(&way) {
            conjugate.push(self.best_multiple(swaps, own, 0.0));
        }
        let mut mix = vec![0.0; swaps.len()];
        for line in conjugate {
            let slope: f64 = line.changes.iter().zip(&self.costs).map(|(by, cost)| by * cost).sum();
            let multiple = -slope / line.curvature.max(1e-300);
            add(&mut mix, multiple.clamp(-FARTHEST, FARTHEST), &line.amounts);
        }
        mix
    }

    /// Goes on in a direction. If that is the way taken since this was last begun, it is the method
    /// of parallel tangents (Shah, Buehler and Kempthorne, 1964). At the first limit it stops or
    /// bends, whichever gains more.
    fn carry_on(&mut self, swaps: &mut [Swap], mut amounts: Vec<f64>) {
        let mut clear = f64::INFINITY;
        for (swap, way) in swaps.iter().zip(&mut amounts) {
            if swap.after(*way) == swap.moved {
                *way = 0.0;
            } else {
                clear = clear.min((swap.after(*way * f64::INFINITY) - swap.moved) / *way);
            }
        }
        let mut line = self.best_multiple(swaps, amounts, FARTHEST);
        if line.multiple > clear {
            let bend =
                |(swap, amount): (&Swap, &f64)| swap.after(line.multiple * amount) - swap.moved;
            let bent =
                self.best_multiple(swaps, swaps.iter().zip(&line.amounts).map(bend).collect(), 1.0);
            line.multiple = clear;
            if bent.gain() > line.gain() {
                line = bent;
            }
        }
        for (swap, amount) in swaps.iter_mut().zip(line.amounts) {
            swap.moved = swap.after(line.multiple * amount);
        }
        for ((cost, slope), change) in self.costs.iter_mut().zip(self.slopes).zip(line.changes) {
            *cost += line.multiple * change * slope;
        }
    }
}

/// A direction for the swaps and the links, the objective along it, and how far to go.
struct Line {
    amounts: Vec<f64>,
    changes: Vec<f64>,
    slope: f64,
    curvature: f64,
    multiple: f64,
}

impl Line {
    fn gain(&self) -> f64 {
        -self.multiple * (self.slope + 0.5 * self.multiple * self.curvature)
    }
}
