//! How busy a flowchart will be, from the traffic equations alone.

use simprove_core::distribution::Distribution;
use simprove_core::random::GOLDEN_GAMMA;
use simprove_core::stats::Moments;

use super::plan::{Next, Plan, Station, Target};
use super::routing;

/// The expected flows over the time that is measured.
pub struct Loads {
    /// The length of that time; without a `duration`, up to the last arrival.
    pub span: f64,
    pub arrivals: f64,
    /// Of each station.
    pub visits: Vec<f64>,
    pub resources: Vec<Load>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    /// The mean number of units on duty and not broken.
    pub units: f64,
    /// The mean number of units that the work offered would keep busy.
    pub needed: f64,
    /// The mean time left of a service in progress, times `needed`.
    pub residual: f64,
}

impl Load {
    pub fn share(&self) -> f64 {
        if self.needed > 0.0 { self.needed / self.units } else { 0.0 }
    }
}

impl Loads {
    pub fn of(plan: &Plan) -> Self {
        let end = plan.duration.unwrap_or_else(|| last_arrival(plan));
        let span = end - plan.warmup;
        let mut loads = Self { span, arrivals: 0.0, visits: vec![], resources: vec![] };
        let mut entering = vec![0.0; plan.stations.len()];
        for source in plan.sources.iter().filter(|_| span > 0.0) {
            let before =
                if plan.warmup > 0.0 { source.expected_arrivals(plan.warmup) } else { 0.0 };
            let arrivals = source.expected_arrivals(end) - before;
            loads.arrivals += arrivals;
            send(plan, &source.next, arrivals, &mut entering);
        }
        for resource in &plan.resources {
            let capacity = &resource.plan.capacity;
            let available = resource.plan.breakdowns.as_ref().map_or(1.0, |it| {
                1.0 / (1.0 + it.repair.mean_duration() / it.time_to_failure.mean_duration())
            });
            let units =
                available * (capacity.integral(end) - capacity.integral(plan.warmup)) / span;
            loads.resources.push(Load { units, ..Load::default() });
        }
        loads.solve(plan, &entering);
        loads
    }

    /// Iterates the traffic equations, in which an overloaded resource passes on only what it can
    /// serve (Goodman and Massey, 1984). Half steps keep a loop through it from swinging.
    fn solve(&mut self, plan: &Plan, entering: &[f64]) {
        let order = routing::reachable(plan);
        let services: Vec<[f64; 2]> =
            plan.steps.iter().map(|it| moments(&it.duration.distribution)).collect();
        let (mut offered, mut passed) = (entering.to_vec(), vec![0.0; entering.len()]);
        for _ in 0..(20_000_000 / (plan.routes.len() + plan.steps.len())).min(20_000) {
            let mut moved = 0.0;
            for &i in &order {
                let requests =
                    plan.steps[plan.stations[i].steps.clone()].iter().flat_map(|it| &it.request);
                let worst = requests
                    .map(|it| self.resources[it.resource as usize].share())
                    .fold(1.0, f64::max);
                let change = (offered[i] / worst - passed[i]) / 2.0;
                passed[i] += change;
                moved += change.abs();
                send(plan, &plan.stations[i].next, change, &mut offered);
            }
            self.resources.iter_mut().for_each(|load| (load.needed, load.residual) = (0.0, 0.0));
            for (step, [mean, square]) in plan.steps.iter().zip(&services) {
                let Some(request) = &step.request else { continue };
                let (station, load) =
                    (step.station as usize, &mut self.resources[request.resource as usize]);
                let rate = offered[station] / self.span;
                let rate = rate / group_size(&plan.stations[station], rate)
                    * f64::from(request.claim.units);
                load.needed += rate * mean;
                load.residual += rate * square / 2.0;
            }
            if moved <= 1e-9 * self.arrivals {
                break;
            }
        }
        self.visits = offered;
    }
}

fn send(plan: &Plan, next: &Next, flow: f64, stations: &mut [f64]) {
    for route in plan.routes(next) {
        if let Target::Station(station) = route.to {
            stations[station as usize] += flow * route.share;
        }
    }
}

/// About how many take the station's step together, when they come at `rate`.
fn group_size(station: &Station, rate: f64) -> f64 {
    station.batch.as_ref().map_or(1.0, |batch| {
        let in_time = batch.timeout.as_ref().map(|it| 1.0 + rate * it.distribution.mean_duration());
        in_time.unwrap_or(f64::INFINITY).min(batch.size.into())
    })
}

/// The mean of a duration and, from evenly spread bits, about that of its square.
fn moments(duration: &Distribution) -> [f64; 2] {
    let mut draws = Moments::default();
    (1..=1024).for_each(|i| draws.push(duration.at(GOLDEN_GAMMA.wrapping_mul(i)).max(0.0)));
    let mean = duration.mean_duration();
    [mean, mean * mean + draws.variance()]
}

/// When all but a thousandth of the arrivals are expected to have come.
fn last_arrival(plan: &Plan) -> f64 {
    let by = |time| plan.sources.iter().map(|source| source.expected_arrivals(time)).sum::<f64>();
    let nearly_all = 0.999 * by(f64::INFINITY);
    let mut times = (-4000..4000).map(|step| 1.01_f64.powi(step));
    if by(1e-17) >= nearly_all {
        0.0
    } else {
        times.find(|&time| by(time) >= nearly_all).unwrap_or(0.0)
    }
}
