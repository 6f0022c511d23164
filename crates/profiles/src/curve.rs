//! Step curves and their pointwise arithmetic.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use simprove_core::json::Real;
use simprove_core::{Error, Result, names};

use crate::Quantile;

/// A right-continuous step function that is +∞ before its first knot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Knots", into = "Knots")]
pub struct StepCurve {
    x: Vec<f64>,
    y: Vec<f64>,
}

/// One curve for each solver.
pub type Profile = IndexMap<String, StepCurve>;

/// Pointwise confidence limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Band {
    /// The lower limit.
    pub low: StepCurve,
    /// The upper limit, on the same knots.
    pub high: StepCurve,
}

/// When a curve counts as having reached a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// The value to get below.
    pub threshold: f64,
    /// Whether a value equal to the threshold falls short.
    pub strict: bool,
    /// Whether the curve must also stay below until the budget ends.
    pub lasting: bool,
}

impl Crossing {
    /// The first value strictly below `threshold`.
    pub fn below(threshold: f64) -> Self {
        Self { threshold, strict: true, lasting: false }
    }

    pub(crate) fn is_met_by(self, value: f64) -> bool {
        value < self.threshold || (!self.strict && value == self.threshold && value < f64::INFINITY)
    }

    /// The time of the crossing, which may lie beyond `end`; +∞ if there is none.
    pub(crate) fn time(self, x: &[f64], y: &[f64], end: f64) -> f64 {
        let last_miss = || {
            let in_budget = &y[..x.partition_point(|&x| x <= end)];
            in_budget.iter().rposition(|&y| !self.is_met_by(y))
        };
        let from = if self.lasting { last_miss().map_or(0, |miss| miss + 1) } else { 0 };
        (from..x.len()).find(|&i| self.is_met_by(y[i])).map_or(f64::INFINITY, |i| x[i])
    }
}

impl StepCurve {
    /// A curve through finite, strictly increasing knots. Values may be infinite but not NaN.
    pub fn new(x: Vec<f64>, y: Vec<f64>) -> Result<Self> {
        let cause = if x.len() != y.len() {
            format!("a curve has {} knots x but {} values y", x.len(), y.len())
        } else if !x.iter().all(|x| x.is_finite()) {
            "a curve's knots x must be finite, not NaN or infinite".into()
        } else if !x.is_sorted_by(|a, b| a < b) {
            "a curve's knots x must be strictly increasing".into()
        } else if y.iter().any(|y| y.is_nan()) {
            "a curve's value y is NaN; a censored value is written as infinity".into()
        } else {
            return Ok(Self { x, y });
        };
        Err(Error::input(cause))
    }

    /// Knots in ascending order, of which the last wins among equal ones. NaN is censored.
    pub(crate) fn through(knots: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut curve = Self::default();
        for (x, y) in knots {
            if curve.x.last() == Some(&x) {
                curve.y.pop();
            } else {
                curve.x.push(x);
            }
            curve.y.push(censor_nan(y));
        }
        curve
    }

    pub(crate) fn on(mesh: &[f64], values: impl IntoIterator<Item = f64>) -> Self {
        Self::through(mesh.iter().copied().zip(values))
    }

    /// The knots.
    pub fn x(&self) -> &[f64] {
        &self.x
    }

    /// The value from each knot on.
    pub fn y(&self) -> &[f64] {
        &self.y
    }

    /// The value of the last knot at or before `at`.
    pub fn lookup(&self, at: f64) -> f64 {
        self.x.partition_point(|&x| x <= at).checked_sub(1).map_or(f64::INFINITY, |i| self.y[i])
    }

    /// The knot at which the curve crosses; +∞ if it never does.
    pub fn crossing_time(&self, crossing: Crossing) -> f64 {
        crossing.time(&self.x, &self.y, f64::INFINITY)
    }

    /// The integral from the first knot to the last.
    pub fn area(&self) -> f64 {
        let steps = self.x.windows(2).zip(&self.y);
        censor_nan(steps.fold(0.0, |area, (step, y)| area + y * (step[1] - step[0])))
    }

    /// The pointwise mean, on the union of the knots.
    pub fn mean(curves: &[Self]) -> Result<Self> {
        refuse_none(curves)?;
        let mut mean = Self::sum(curves);
        mean.y.iter_mut().for_each(|y| *y /= curves.len() as f64);
        Ok(mean)
    }

    /// Adding by halves takes n log n steps for n knots in all, however they are spread.
    fn sum(curves: &[Self]) -> Self {
        if let [only] = curves {
            return only.clone();
        }
        let (left, right) = curves.split_at(curves.len() / 2);
        Self::sum(left).combine(&Self::sum(right), |a, b| a + b)
    }

    /// The pointwise quantile, on the union of the knots.
    pub fn quantile(curves: &[Self], quantile: Quantile) -> Result<Self> {
        refuse_none(curves)?;
        let mesh = union_mesh(curves.iter().map(Self::x));
        let mut readers: Vec<_> = curves.iter().map(|curve| curve.along(&mesh)).collect();
        let mut values = Vec::new();
        let quantiles = mesh.iter().map(|_| {
            values.clear();
            values.extend(readers.iter_mut().filter_map(Iterator::next));
            quantile.of(&mut values)
        });
        Ok(Self::on(&mesh, quantiles))
    }

    /// This curve minus `other`, on the union of the knots. Equal infinities cancel.
    pub fn minus(&self, other: &Self) -> Self {
        self.combine(other, |a, b| if a == b { 0.0 } else { a - b })
    }

    fn combine(&self, other: &Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        let mesh = union_mesh([self.x(), other.x()]);
        Self::on(&mesh, self.along(&mesh).zip(other.along(&mesh)).map(|(a, b)| operation(a, b)))
    }

    /// The values at ascending points.
    pub(crate) fn along(&self, mesh: &[f64]) -> impl Iterator<Item = f64> {
        self.knots_along(mesh).map(|knot| knot.map_or(f64::INFINITY, |i| self.y[i]))
    }

    /// The knot in force at each of some ascending points.
    pub(crate) fn knots_along(&self, mesh: &[f64]) -> impl Iterator<Item = Option<usize>> {
        mesh.iter().scan(0, |passed, &at| {
            *passed += self.x[*passed..].iter().take_while(|&&x| x <= at).count();
            Some(passed.checked_sub(1))
        })
    }

    /// The same function, without the inner knots that repeat a value.
    pub(crate) fn without_repeats(&self) -> Self {
        let changes = |&i: &usize| i == 0 || i + 1 == self.x.len() || self.y[i] != self.y[i - 1];
        Self::through((0..self.x.len()).filter(changes).map(|i| (self.x[i], self.y[i])))
    }
}

/// Each solver's curve minus that of `reference`.
pub fn diff_profile(profile: &Profile, reference: &str) -> Result<Profile> {
    let solvers: Vec<&String> = profile.keys().collect();
    let reference = &profile[names::find("reference model", reference, &solvers)?];
    Ok(profile.iter().map(|(solver, curve)| (solver.clone(), curve.minus(reference))).collect())
}

/// The distinct points of ascending lists, in order.
pub(crate) fn union_mesh<'a>(lists: impl IntoIterator<Item = &'a [f64]>) -> Vec<f64> {
    let (mut mesh, mut previous) = (Vec::new(), &[][..]);
    for list in lists {
        if list != previous {
            mesh.extend_from_slice(list);
        }
        previous = list;
    }
    // The stable sort merges runs that are already in order.
    mesh.sort_by(f64::total_cmp);
    mesh.dedup();
    mesh
}

/// ∞ − ∞ and 0 · ∞ come only from censored values, and stay censored.
pub(crate) fn censor_nan(value: f64) -> f64 {
    if value.is_nan() { f64::INFINITY } else { value }
}

fn refuse_none(curves: &[StepCurve]) -> Result<()> {
    match curves {
        [] => Err(Error::input("the list of curves is empty").fix("give at least one curve")),
        _ => Ok(()),
    }
}

#[derive(Serialize, Deserialize)]
struct Knots {
    x: Vec<f64>,
    y: Vec<Real>,
}

impl From<StepCurve> for Knots {
    fn from(curve: StepCurve) -> Self {
        Self { x: curve.x, y: curve.y.into_iter().map(Real).collect() }
    }
}

impl TryFrom<Knots> for StepCurve {
    type Error = Error;

    fn try_from(knots: Knots) -> Result<Self> {
        Self::new(knots.x, knots.y.into_iter().map(|y| y.0).collect())
    }
}
