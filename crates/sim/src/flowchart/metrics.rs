//! What a flowchart measures, and under which names.

use indexmap::IndexMap;

use super::plan::{ABANDONED, BALKED, Next, Plan, Request, Target};
use super::run::{Run, Visits};
use crate::kernel::PoolMetric;
use crate::statistics::{Dimension, Needs, PopulationMetric, Statistic};

const LOST_SHARE: &str = "sim.lost_share";

#[derive(Clone, Copy, Debug)]
pub enum Metric {
    Resource(u32, PoolMetric),
    Entity(u32, PopulationMetric),
    Station(usize, Counted),
    Branch(usize, Counted),
    BatchSize(usize, Statistic),
    Route(Origin, Target),
    Sink(usize),
    SinkRate(usize),
    LostShare,
    Events,
    ObservedTime,
}

#[derive(Clone, Copy, Debug)]
pub enum Counted {
    Visits,
    Abandoned,
    Balked,
}

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Source(usize),
    Station(usize),
}

impl Counted {
    fn all(can_balk: bool) -> impl Iterator<Item = (&'static str, Self)> {
        let always = [("visits", Self::Visits), ("abandoned", Self::Abandoned)];
        always.into_iter().chain(can_balk.then_some(("balked", Self::Balked)))
    }

    fn of(self, visits: &Visits) -> f64 {
        (match self {
            Self::Visits => visits.all,
            Self::Abandoned => visits.abandoned,
            Self::Balked => visits.balked,
        }) as f64
    }
}

impl Origin {
    fn next(self, plan: &Plan) -> &Next {
        match self {
            Self::Source(source) => &plan.sources[source].next,
            Self::Station(station) => &plan.stations[station].next,
        }
    }
}

impl Metric {
    pub fn dimension(self) -> Dimension {
        match self {
            Self::Resource(_, metric) => metric.dimension(),
            Self::Entity(_, metric) => metric.dimension(),
            Self::SinkRate(_) => Dimension::PerTime,
            Self::ObservedTime => Dimension::Time,
            _ => Dimension::Plain,
        }
    }

    pub fn value(self, plan: &Plan, run: &Run) -> f64 {
        match self {
            Self::Resource(resource, metric) => run.kernel.pool_metric(resource, metric),
            Self::Entity(entity, metric) => run.populations[entity as usize].metric(metric),
            Self::Station(station, counted) => counted.of(&run.stations[station]),
            Self::Branch(step, counted) => counted.of(&run.branches[step]),
            Self::BatchSize(station, statistic) => {
                run.batch_sizes[station].clone().summary(Needs::default()).get(statistic)
            }
            Self::Route(origin, to) => {
                let routes = origin.next(plan).routes.clone().filter(|&i| plan.routes[i].to == to);
                routes.map(|i| run.routes[i]).sum::<u64>() as f64
            }
            Self::Sink(sink) => run.sinks[sink] as f64,
            Self::SinkRate(sink) => run.sinks[sink] as f64 / run.kernel.observed_time(),
            Self::LostShare => {
                let lost = run.sinks[ABANDONED as usize] + run.sinks[BALKED as usize];
                lost as f64 / run.sinks.iter().sum::<u64>() as f64
            }
            Self::Events => run.kernel.events() as f64,
            Self::ObservedTime => run.kernel.observed_time(),
        }
    }
}

/// Every metric of a plan, by name.
pub fn all(plan: &Plan) -> IndexMap<String, Metric> {
    let mut all = IndexMap::new();
    let mut add = |name: String, metric| all.extend([(name, metric)]);
    for (i, entity) in (0..).zip(&plan.entities) {
        for (name, metric) in PopulationMetric::all() {
            add(format!("entity.{entity}.{name}"), Metric::Entity(i, metric));
        }
    }
    for (i, resource) in (0..).zip(&plan.resources) {
        for (name, metric) in PoolMetric::all() {
            add(format!("resource.{}.{name}", resource.name), Metric::Resource(i, metric));
        }
    }
    let can_balk =
        |step: usize| plan.steps[step].request.as_ref().is_some_and(|r| r.queue_limit.is_some());
    for (i, station) in plan.stations.iter().enumerate() {
        for (name, counted) in Counted::all(station.steps.clone().any(can_balk)) {
            add(format!("station.{}.{name}", station.name), Metric::Station(i, counted));
        }
        for step in station.steps.clone().filter(|_| station.parallel) {
            for (name, counted) in Counted::all(can_balk(step)) {
                add(
                    format!("station.{}.{name}", plan.steps[step].name),
                    Metric::Branch(step, counted),
                );
            }
        }
        for (name, statistic) in Statistic::ALL {
            if station.batch.is_some() && !statistic.needs_values() {
                add(
                    format!("station.{}.batch_size.{name}", station.name),
                    Metric::BatchSize(i, statistic),
                );
            }
        }
    }
    let sources =
        plan.sources.iter().enumerate().filter(|(_, source)| source.next.routes.len() > 1);
    let sources = sources.map(|(i, source)| (format!("source:{}", source.name), Origin::Source(i)));
    let stations =
        plan.stations.iter().enumerate().map(|(i, it)| (it.name.clone(), Origin::Station(i)));
    for (name, origin) in sources.chain(stations) {
        for route in plan.routes(origin.next(plan)) {
            add(format!("route.{name}.{}", plan.name(route.to)), Metric::Route(origin, route.to));
        }
    }
    for (i, sink) in plan.sinks.iter().enumerate() {
        add(format!("sink.{sink}"), Metric::Sink(i));
        add(format!("sink.{sink}.rate"), Metric::SinkRate(i));
    }
    add(LOST_SHARE.into(), Metric::LostShare);
    add("sim.events".into(), Metric::Events);
    add("sim.observed_time".into(), Metric::ObservedTime);
    all
}

pub fn shown_by_default(plan: &Plan) -> Vec<String> {
    let times = plan.entities.iter().map(|entity| format!("entity.{entity}.time_in_system.mean"));
    let resources = plan.resources.iter().flat_map(|resource| {
        ["utilization", "wait.mean"].map(|metric| format!("resource.{}.{metric}", resource.name))
    });
    let lost = plan.requests().any(Request::can_lose).then(|| LOST_SHARE.into());
    times.chain(resources).chain(lost).collect()
}

/// For each wait, in a flowchart that can lose customers, the nearest share of those lost.
pub fn companions(plan: &Plan, metrics: &IndexMap<String, Metric>) -> IndexMap<String, String> {
    let mut loses = vec![false; plan.resources.len()];
    plan.requests().for_each(|request| loses[request.resource as usize] |= request.can_lose());
    if !loses.contains(&true) {
        return IndexMap::new();
    }
    let companion = |metric| match metric {
        Metric::Resource(i, metric) if metric.is_wait() => Some(match loses[i as usize] {
            true => format!("resource.{}.lost_share", plan.resources[i as usize].name),
            false => LOST_SHARE.into(),
        }),
        Metric::Entity(i, metric) if metric.is_wait() => {
            Some(format!("entity.{}.lost_share", plan.entities[i as usize]))
        }
        _ => None,
    };
    metrics.iter().filter_map(|(name, &metric)| Some((name.clone(), companion(metric)?))).collect()
}
