//! Solvers that hold only link flows, and move them towards a loading of the network.

use simprove_core::Result;
use simprove_core::random::StreamKey;

use super::{Meter, RunOptions, Solver};
use crate::RouteChoice;
use crate::cost::Curves;
use crate::loading::Loader;
use crate::network::numbered;
use crate::sum::{dot, share};

/// The relative gap of `flows`, given the all-or-nothing `load` at their costs.
pub(super) fn relative_gap(flows: &[f64], load: &[f64], costs: &[f64]) -> f64 {
    let total = dot(flows, costs);
    share(total - dot(load, costs), total)
}

fn move_towards(flows: &mut [f64], target: &[f64], step: f64) {
    flows.iter_mut().zip(target).for_each(|(flow, target)| *flow += step * (target - *flow));
}

pub(super) fn successive_averages(
    solver: Solver,
    loader: Loader,
    curves: &Curves,
    options: &RunOptions,
    meter: &mut Meter,
) -> Result<Vec<f64>> {
    let draws = numbered("the number of draws", f64::from(options.draws), 64)?;
    let choice = match solver {
        Solver::Averages => RouteChoice::Shortest,
        _ => loader.scenario.choice(),
    };
    let mut rng = StreamKey::new("probit solver").nth(options.macrorep).stream(options.seed);
    let mut load = |costs: &[f64], meter: &mut Meter| {
        meter.charge(if solver.is_deterministic() { 1 } else { draws });
        match choice {
            RouteChoice::Shortest => loader.all_or_nothing(costs),
            RouteChoice::Logit(theta) => loader.logit(costs, theta),
            RouteChoice::Probit(theta) => loader.mean_probit(costs, theta, draws, &mut rng),
        }
    };
    let mut flows = load(&curves.empty_costs(), meter);
    loop {
        let costs = curves.costs(&flows);
        let target = load(&costs, meter);
        let own_gap = match choice {
            RouteChoice::Shortest => Some(relative_gap(&flows, &target, &costs)),
            RouteChoice::Logit(_) => Some(loader.residual(&flows, target.iter().copied())),
            // The distance to a few draws says nothing about the distance to their mean.
            RouteChoice::Probit(_) => None,
        };
        if meter.record(&flows, own_gap)? {
            return Ok(flows);
        }
        move_towards(&mut flows, &target, 1.0 / meter.iterations as f64);
    }
}

/// Frank–Wolfe with each direction conjugate to the last `memory` (0, 1 or 2).
pub(super) fn frank_wolfe(
    memory: usize,
    loader: Loader,
    curves: &Curves,
    meter: &mut Meter,
) -> Result<Vec<f64>> {
    let mut flows = loader.all_or_nothing(&curves.empty_costs());
    meter.charge(1);
    // The points that the last steps went towards, the latest first.
    let (mut points, mut step): (Vec<Vec<f64>>, f64) = (Vec::new(), 0.0);
    loop {
        let (costs, slopes): (Vec<f64>, Vec<f64>) =
            curves.0.iter().zip(&flows).map(|(curve, &flow)| curve.cost_and_slope(flow)).unzip();
        let load = loader.all_or_nothing(&costs);
        meter.charge(1);
        if meter.record(&flows, Some(relative_gap(&flows, &load, &costs)))? {
            return Ok(flows);
        }
        let mut point = conjugate_point(&flows, &load, &slopes, &points, step);
        step = line_search(curves, &flows, &point);
        if step == 0.0 && !points.is_empty() {
            points.clear();
            point = load;
            step = line_search(curves, &flows, &point);
        }
        if step == 0.0 {
            return Ok(flows);
        }
        move_towards(&mut flows, &point, step);
        points.insert(0, point);
        points.truncate(if step >= 1.0 - 1e-6 { 0 } else { memory });
    }
}

/// The mix of `load` and earlier points whose direction is conjugate to the earlier directions.
fn conjugate_point(
    v: &[f64],
    load: &[f64],
    slopes: &[f64],
    points: &[Vec<f64>],
    step: f64,
) -> Vec<f64> {
    let inner = |left: &dyn Fn(usize) -> f64, right: &dyn Fn(usize) -> f64| -> f64 {
        slopes.iter().enumerate().map(|(i, slope)| left(i) * slope * right(i)).sum()
    };
    let quotient = |above: f64, below: f64| {
        let sound = above.is_finite() && below.is_finite() && below.abs() > 1e-30;
        if sound { above / below } else { 0.0 }
    };
    let Some(s1) = points.first() else { return load.to_vec() };
    let (e, d1) = (|i: usize| load[i] - v[i], |i: usize| s1[i] - v[i]);
    let Some(s2) = points.get(1) else {
        let gamma = quotient(inner(&d1, &e), inner(&d1, &|i| e(i) - d1(i))).clamp(0.0, 1.0 - 1e-4);
        return (0..v.len()).map(|i| gamma * s1[i] + (1.0 - gamma) * load[i]).collect();
    };
    let d2 = |i: usize| step * s1[i] + (1.0 - step) * s2[i] - v[i];
    let mu = (-quotient(inner(&d2, &e), inner(&d2, &|i| s2[i] - s1[i]))).max(0.0);
    let nu = (mu * step / (1.0 - step) - quotient(inner(&d1, &e), inner(&d1, &d1))).max(0.0);
    (0..v.len()).map(|i| (load[i] + nu * s1[i] + mu * s2[i]) / (1.0 + mu + nu)).collect()
}

/// The step from 0 to 1 towards `point` that minimises the objective: Newton's method on its
/// derivative, bisecting whenever that leaves the bracket.
fn line_search(curves: &Curves, flows: &[f64], point: &[f64]) -> f64 {
    let derivatives = |step: f64| {
        let (mut first, mut second) = (0.0, 0.0);
        for ((curve, &flow), &target) in curves.0.iter().zip(flows).zip(point) {
            let change = target - flow;
            if change != 0.0 {
                let (cost, slope) = curve.cost_and_slope(flow + step * change);
                first += cost * change;
                second += slope * change * change;
            }
        }
        (first, second)
    };
    let (mut first, mut second) = derivatives(0.0);
    if first >= 0.0 {
        return 0.0;
    }
    if derivatives(1.0).0 <= 0.0 {
        return 1.0;
    }
    let (mut low, mut high, mut step) = (0.0, 1.0, 0.0);
    for _ in 0..200 {
        let newton = step - first / second;
        // Once it has converged, Newton's step lands on an end of the bracket.
        let arrived = second.is_finite() && (newton - step).abs() <= 1e-13;
        let inside = low < newton && newton < high;
        let next = if inside || arrived { newton } else { 0.5 * (low + high) };
        if (next - step).abs() <= 1e-12 {
            return next;
        }
        step = next;
        (first, second) = derivatives(step);
        if first == 0.0 {
            break;
        }
        *(if first < 0.0 { &mut low } else { &mut high }) = step;
    }
    step
}
