//! What a process reports to: tallies, levels, counters and kinds of entities.

use super::readings::{Observations, Owner, Reading};
use super::{Phase, Simulation};
use crate::statistics::{self, Population, PopulationMetric};

/// Observations, such as delays. Its metrics are `NAME.` and `mean`, `std`, `min`, `max`, `p50`,
/// `p90`, `p95`, `p99`, `count` or `sum`.
#[derive(Clone, Copy, Debug)]
pub struct Tally<'a>(&'a Simulation, usize);

/// A quantity that holds its value between changes, such as a stock. Its metrics are `NAME.mean`
/// (over time), `NAME.max` and `NAME.last`.
#[derive(Clone, Copy, Debug)]
pub struct Level<'a>(&'a Simulation, usize);

/// A running total, whose metric has its name.
#[derive(Clone, Copy, Debug)]
pub struct Counter<'a>(&'a Simulation, usize);

/// A kind of entity, with the metrics `entity.NAME.…` that a flowchart gives.
#[derive(Clone, Copy, Debug)]
pub struct Entities<'a>(&'a Simulation, usize);

/// An entity that is in the system until this is dropped.
#[derive(Debug)]
#[must_use = "the entity leaves when this is dropped"]
pub struct Entity<'a> {
    kind: Entities<'a>,
    born: f64,
}

impl Simulation {
    /// Adds a tally.
    pub fn tally(&self, name: &str) -> Tally<'_> {
        let (index, mut observations) =
            (self.board.borrow().tallies.len(), Observations::default());
        for reading in self.board.borrow().wanted(name, Owner::Tally(index)) {
            if let Reading::Tally(statistic) = reading {
                observations.needs.add(statistic);
            }
        }
        observations.tally.restart(observations.needs);
        self.board.borrow_mut().tallies.push(observations);
        self.register(name.into(), Owner::Tally(index));
        Tally(self, index)
    }

    /// Adds a level that starts at `value`.
    pub fn level(&self, name: &str, value: f64) -> Level<'_> {
        let index = self.board.borrow().levels.len();
        self.board.borrow_mut().levels.push(statistics::Level::starting(self.now(), value));
        self.register(name.into(), Owner::Level(index));
        Level(self, index)
    }

    /// Adds a counter.
    pub fn counter(&self, name: &str) -> Counter<'_> {
        let index = self.board.borrow().counters.len();
        self.board.borrow_mut().counters.push(0.0);
        self.register(name.into(), Owner::Counter(index));
        Counter(self, index)
    }

    /// Adds a kind of entity.
    pub fn entities(&self, name: &str) -> Entities<'_> {
        let (name, index) = (format!("entity.{name}"), self.board.borrow().populations.len());
        let mut population = Population::default();
        for reading in self.board.borrow().wanted(&name, Owner::Entities(index)) {
            if let Reading::Entities(PopulationMetric::TimeInSystem(statistic)) = reading {
                population.needs.add(statistic);
            }
        }
        population.restart();
        self.board.borrow_mut().populations.push(population);
        self.register(name, Owner::Entities(index));
        Entities(self, index)
    }
}

impl Tally<'_> {
    /// Adds an observation.
    #[inline]
    pub fn observe(self, value: f64) {
        self.0.board.borrow_mut().tallies[self.1].tally.observe(value);
    }

    /// How many observations there have been since the warm-up.
    pub fn count(self) -> u64 {
        self.0.board.borrow().tallies[self.1].tally.count()
    }

    /// Their sum.
    pub fn sum(self) -> f64 {
        self.0.board.borrow().tallies[self.1].tally.sum()
    }
}

impl Level<'_> {
    /// Sets the value from now on.
    #[inline]
    pub fn set(self, value: f64) {
        self.0.board.borrow_mut().levels[self.1].set(self.0.now(), value);
    }

    /// Changes the value by `change`.
    #[inline]
    pub fn add(self, change: f64) {
        self.set(self.value() + change);
    }

    /// The value now.
    #[inline]
    pub fn value(self) -> f64 {
        self.0.board.borrow().levels[self.1].value()
    }

    /// The mean over the time since the warm-up.
    pub fn mean(self) -> f64 {
        self.0.board.borrow().time_mean(self.1, &self.0.kernel.borrow())
    }
}

impl Counter<'_> {
    /// Adds to the total.
    #[inline]
    pub fn add(self, amount: f64) {
        self.0.board.borrow_mut().counters[self.1] += amount;
    }

    /// The total since the warm-up.
    pub fn total(self) -> f64 {
        self.0.board.borrow().counters[self.1]
    }
}

impl<'a> Entities<'a> {
    /// One of them arrives now.
    #[inline]
    pub fn enter(self) -> Entity<'a> {
        self.0.board.borrow_mut().populations[self.1].created += 1;
        Entity { kind: self, born: self.0.now() }
    }
}

impl Entity<'_> {
    /// Leaves unserved, which counts in `lost` and `lost_share`.
    pub fn abandon(self) {
        self.kind.0.board.borrow_mut().populations[self.kind.1].lost += 1;
    }
}

impl Drop for Entity<'_> {
    #[inline]
    fn drop(&mut self) {
        let Entities(sim, index) = self.kind;
        let Population { times, unfinished, .. } = &mut sim.board.borrow_mut().populations[index];
        let tally = if sim.phase.get() == Phase::Over { unfinished } else { times };
        tally.observe(sim.now() - self.born);
    }
}
