//! The named things of a simulation, and the metrics that can be read from each.

use std::sync::Arc;

use indexmap::IndexMap;
use simprove_core::{Error, Metrics};

use super::Simulation;
use crate::kernel::{Kernel, PoolMetric};
use crate::statistics::{
    Dimension, Level, Needs, Population, PopulationMetric, Statistic, Summary, Tally,
};

/// Which metrics will be read after the run.
#[derive(Debug)]
pub enum Scope {
    Everything,
    Only(Arc<[Metric]>),
    /// None: the model is called only to learn their names, and no process is run.
    Names,
}

/// A named thing, by its kind and its index among those of that kind.
#[derive(Clone, Copy, Debug)]
pub enum Owner {
    Resource(u32),
    Entities(usize),
    Tally(usize),
    Level(usize),
    Counter(usize),
    Value(f64),
    Clock,
}

#[derive(Clone, Copy, Debug)]
pub enum Reading {
    Resource(PoolMetric),
    Entities(PopulationMetric),
    Tally(Statistic),
    TimeMean,
    Highest,
    Last,
    Itself,
    Events,
    ObservedTime,
}

/// One reading of the thing of this name.
#[derive(Clone, Debug)]
pub struct Metric {
    owner: String,
    pub reading: Reading,
}

impl Owner {
    /// Its readings, each with the end of the metric's name.
    fn readings(self) -> Vec<(String, Reading)> {
        let named = |readings: &[(&str, Reading)]| {
            readings.iter().map(|&(name, reading)| (name.into(), reading)).collect()
        };
        match self {
            Self::Resource(_) => {
                PoolMetric::all().map(|(n, m)| (n, Reading::Resource(m))).collect()
            }
            Self::Entities(_) => {
                PopulationMetric::all().map(|(n, m)| (n, Reading::Entities(m))).collect()
            }
            Self::Tally(_) => named(&Statistic::ALL.map(|(name, it)| (name, Reading::Tally(it)))),
            Self::Level(_) => named(&[
                ("mean", Reading::TimeMean),
                ("max", Reading::Highest),
                ("last", Reading::Last),
            ]),
            Self::Counter(_) | Self::Value(_) => named(&[("", Reading::Itself)]),
            Self::Clock => {
                named(&[("events", Reading::Events), ("observed_time", Reading::ObservedTime)])
            }
        }
    }
}

impl Reading {
    pub fn dimension(self) -> Dimension {
        match self {
            Self::Resource(metric) => metric.dimension(),
            Self::Entities(metric) => metric.dimension(),
            Self::ObservedTime => Dimension::Time,
            _ => Dimension::Plain,
        }
    }
}

#[derive(Debug, Default)]
pub struct Observations {
    pub tally: Tally,
    pub needs: Needs,
    pub summary: Summary,
}

/// Everything that a run measures, the kernel's resources aside.
#[derive(Debug)]
pub struct Board {
    scope: Scope,
    owners: IndexMap<String, Owner>,
    pub populations: Vec<Population>,
    pub tallies: Vec<Observations>,
    pub levels: Vec<Level>,
    pub counters: Vec<f64>,
}

impl Board {
    pub fn new(scope: Scope) -> Self {
        let owners = IndexMap::from([("sim".into(), Owner::Clock)]);
        Self {
            scope,
            owners,
            populations: vec![],
            tallies: vec![],
            levels: vec![],
            counters: vec![],
        }
    }

    pub fn only_names(&self) -> bool {
        matches!(self.scope, Scope::Names)
    }

    /// The readings that will be taken of `owner` under this name.
    pub fn wanted(&self, name: &str, owner: Owner) -> Vec<Reading> {
        match &self.scope {
            Scope::Only(wanted) => {
                wanted.iter().filter(|it| it.owner == name).map(|it| it.reading).collect()
            }
            _ => owner.readings().into_iter().map(|(_, reading)| reading).collect(),
        }
    }

    /// How many observations are held in memory.
    pub fn kept(&self) -> usize {
        let tallies = self.tallies.iter().map(|it| &it.tally);
        tallies.chain(self.populations.iter().map(|it| &it.times)).map(Tally::kept).sum()
    }

    pub fn restart(&mut self, now: f64) {
        self.populations.iter_mut().for_each(Population::restart);
        self.tallies.iter_mut().for_each(|it| it.tally.restart(it.needs));
        self.levels.iter_mut().for_each(|level| level.restart(now));
        self.counters.fill(0.0);
    }

    pub fn finish(&mut self) {
        self.populations.iter_mut().for_each(Population::finish);
        self.tallies.iter_mut().for_each(|it| it.summary = it.tally.summary(it.needs));
    }

    /// Every metric, by name.
    pub fn catalogue(&self) -> IndexMap<String, Metric> {
        let mut catalogue = IndexMap::new();
        for (name, owner) in self.owners.iter().skip(1).chain(self.owners.first()) {
            for (end, reading) in owner.readings() {
                let full = if end.is_empty() { name.clone() } else { format!("{name}.{end}") };
                catalogue.insert(full, Metric { owner: name.clone(), reading });
            }
        }
        catalogue
    }

    /// The metric's value, or NaN if this run has no such thing.
    pub fn read(&self, metric: &Metric, kernel: &Kernel) -> f64 {
        match (self.owners.get(&metric.owner).copied(), metric.reading) {
            (Some(Owner::Resource(i)), Reading::Resource(metric)) => kernel.pool_metric(i, metric),
            (Some(Owner::Entities(i)), Reading::Entities(metric)) => {
                self.populations[i].metric(metric)
            }
            (Some(Owner::Tally(i)), Reading::Tally(it)) => self.tallies[i].summary.get(it),
            (Some(Owner::Level(i)), Reading::TimeMean) => self.time_mean(i, kernel),
            (Some(Owner::Level(i)), Reading::Highest) => self.levels[i].max(),
            (Some(Owner::Level(i)), Reading::Last) => self.levels[i].value(),
            (Some(Owner::Counter(i)), Reading::Itself) => self.counters[i],
            (Some(Owner::Value(value)), Reading::Itself) => value,
            (_, Reading::Events) => kernel.events() as f64,
            (_, Reading::ObservedTime) => kernel.observed_time(),
            _ => f64::NAN,
        }
    }

    pub fn time_mean(&self, level: usize, kernel: &Kernel) -> f64 {
        self.levels[level].area(kernel.now()) / kernel.observed_time()
    }
}

impl Simulation {
    pub(super) fn register(&self, name: String, owner: Owner) {
        let mut board = self.board.borrow_mut();
        if let (index, Some(_)) = board.owners.insert_full(name, owner) {
            let cause = format!("two things are called `{}`", board.owners.keys()[index]);
            self.fail(Error::input(cause).fix("rename one of them"));
        }
    }

    /// Adds a metric that the model has worked out itself, usually after the run.
    pub fn record(&self, name: &str, value: f64) {
        self.register(name.into(), Owner::Value(value));
    }

    /// Everything that was measured, once the run is over.
    pub fn metrics(&self) -> Metrics {
        let (board, kernel) = (self.board.borrow(), self.kernel.borrow());
        board.catalogue().into_iter().map(|(name, it)| (name, board.read(&it, &kernel))).collect()
    }
}
