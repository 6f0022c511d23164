//! The state of one resource, and its metrics.

use std::collections::VecDeque;
use std::sync::Arc;

use simprove_core::distribution::Distribution;
use simprove_core::random::StreamKey;
use simprove_core::{Error, Result};

use super::TaskId;
use super::queue::{Discipline, Queue};
use crate::Timetable;
use crate::statistics::{Dimension, Headcount, Level, Needs, Statistic, Summary, Tally};

/// The most units that a resource can have.
pub(crate) const MAX_CAPACITY: u32 = 1_000_000_000;
/// The most units that a resource with breakdowns can have: each is followed on its own.
pub(super) const MAX_BREAKING_UNITS: u32 = 10_000;

/// How many units a resource has, whom they serve first and how they break down.
#[derive(Clone, Debug)]
pub struct ResourcePlan {
    pub(crate) capacity: Arc<Timetable>,
    pub(crate) discipline: Discipline,
    pub(crate) breakdowns: Option<Breakdowns>,
}

#[derive(Clone, Debug)]
pub(crate) struct Breakdowns {
    pub time_to_failure: Distribution,
    pub repair: Distribution,
}

impl ResourcePlan {
    /// A fixed number of units.
    pub fn new(capacity: u32) -> Self {
        Self::scheduled(Timetable::constant(capacity.into()))
    }

    /// A number of units that follows a timetable. Work in hand finishes when it drops.
    pub fn scheduled(capacity: Timetable) -> Self {
        Self { capacity: Arc::new(capacity), discipline: Discipline::Fifo, breakdowns: None }
    }

    /// Sets the order of service, which is otherwise first in, first out.
    pub fn discipline(self, discipline: Discipline) -> Self {
        Self { discipline, ..self }
    }

    /// Makes each unit fail and be repaired again and again, whether busy or idle.
    pub fn breakdowns(self, time_to_failure: Distribution, repair: Distribution) -> Self {
        Self { breakdowns: Some(Breakdowns { time_to_failure, repair }), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let most = if self.breakdowns.is_some() { MAX_BREAKING_UNITS } else { MAX_CAPACITY };
        let bad = |row: &&(f64, f64)| row.1.fract() != 0.0 || row.1 > most.into();
        if let Some((_, capacity)) = self.capacity.rows().iter().find(bad) {
            return Err(Error::input(format!("this resource cannot have {capacity} units"))
                .fix(format!("use a whole number from 0 to {most}")));
        }
        if self.breakdowns.as_ref().is_some_and(|it| it.time_to_failure.mean_duration() == 0.0) {
            return Err(Error::input("`time_to_failure` is always 0").fix("make it longer than 0"));
        }
        Ok(())
    }
}

impl From<u32> for ResourcePlan {
    fn from(capacity: u32) -> Self {
        Self::new(capacity)
    }
}

/// A metric of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PoolMetric {
    Utilization,
    BusyTime,
    CapacityTime,
    Availability,
    MeanBusy,
    MeanQueueLength,
    MaxQueueLength,
    Requests,
    Grants,
    Releases,
    Reneges,
    Balks,
    LostShare,
    Failures,
    Throughput,
    WaitTotal,
    Wait(Statistic),
    WaitAll(Statistic),
}

impl PoolMetric {
    /// Every metric, with its name after `resource.R.`.
    pub fn all() -> impl Iterator<Item = (String, Self)> {
        let plain = [
            ("utilization", Self::Utilization),
            ("busy_time", Self::BusyTime),
            ("capacity_time", Self::CapacityTime),
            ("availability", Self::Availability),
            ("mean_busy", Self::MeanBusy),
            ("mean_queue_length", Self::MeanQueueLength),
            ("max_queue_length", Self::MaxQueueLength),
            ("requests", Self::Requests),
            ("grants", Self::Grants),
            ("releases", Self::Releases),
            ("reneges", Self::Reneges),
            ("balks", Self::Balks),
            ("lost_share", Self::LostShare),
            ("failures", Self::Failures),
            ("throughput", Self::Throughput),
            ("wait.total", Self::WaitTotal),
        ];
        let waits = |prefix: &'static str, metric: fn(Statistic) -> Self| {
            let guarded =
                Statistic::ALL.into_iter().filter(|it| Statistic::GUARDED.contains(&it.1));
            guarded.map(move |(name, statistic)| (format!("{prefix}.{name}"), metric(statistic)))
        };
        let plain = plain.into_iter().map(|(name, metric)| (name.into(), metric));
        plain.chain(waits("wait", Self::Wait)).chain(waits("wait_all", Self::WaitAll))
    }

    pub fn dimension(self) -> Dimension {
        match self {
            Self::Throughput => Dimension::PerTime,
            Self::BusyTime | Self::CapacityTime => Dimension::Time,
            _ if self.is_wait() => Dimension::Time,
            _ => Dimension::Plain,
        }
    }

    /// Whether losing customers would flatter it.
    pub fn is_wait(self) -> bool {
        matches!(self, Self::WaitTotal | Self::Wait(_) | Self::WaitAll(_))
    }
}

/// The statistics of a resource's waits that need every wait kept.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WaitNeeds {
    served: Needs,
    all: Needs,
}

impl WaitNeeds {
    pub fn add(&mut self, metric: PoolMetric) {
        match metric {
            PoolMetric::Wait(statistic) => self.served.add(statistic),
            PoolMetric::WaitAll(statistic) => self.all.add(statistic),
            _ => {}
        }
    }
}

/// Work that a breakdown can pause.
#[derive(Clone, Copy, Debug)]
pub(super) struct Work {
    pub task: TaskId,
    pub units: u32,
    /// When it ends; or, while it is paused, how much is left.
    pub time: f64,
}

#[derive(Debug, Default)]
pub(super) struct Counts {
    pub requests: u64,
    pub releases: u64,
    pub balks: u64,
    pub failures: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Pool {
    /// Units on duty, not broken and not in use; below 0 while work outlasts a shift.
    pub(super) free: i64,
    pub(super) queue: Queue,
    pub(super) capacity: Level,
    pub(super) down: Level,
    pub(super) busy: Headcount,
    /// The queue and the paused work together.
    pub(super) waiting: Headcount,
    longest_queue: i64,
    pub(super) counts: Counts,
    pub(super) waits: Tally,
    pub(super) waits_in_vain: Tally,
    /// Of those who are still waiting at the end.
    pub(super) waits_so_far: Tally,
    /// The distributions of breakdowns, and the key of their random numbers.
    pub(super) breakdowns: Option<(Breakdowns, StreamKey)>,
    /// Whether each unit that has ever been on duty is broken.
    pub(super) broken: Vec<bool>,
    /// In the order in which it started; followed only where there are breakdowns.
    pub(super) working: Vec<Work>,
    pub(super) paused: VecDeque<Work>,
    needs: WaitNeeds,
    wait: Summary,
    wait_all: Summary,
}

impl Pool {
    /// Empties the pool for a new run, keeping its memory.
    pub(super) fn open(&mut self, plan: &ResourcePlan, needs: WaitNeeds, key: StreamKey, now: f64) {
        (self.free, self.needs) = (0, needs);
        (self.capacity, self.down, self.busy, self.waiting) = Default::default();
        self.breakdowns = plan.breakdowns.clone().map(|breakdowns| (breakdowns, key));
        self.queue.restart(plan.discipline);
        self.broken.clear();
        self.working.clear();
        self.paused.clear();
        self.restart_statistics(now);
    }

    pub(super) fn restart_statistics(&mut self, now: f64) {
        [&mut self.capacity, &mut self.down].into_iter().for_each(|level| level.restart(now));
        [&mut self.busy, &mut self.waiting].into_iter().for_each(|count| count.restart(now));
        self.longest_queue = self.waiting.value();
        self.counts = Counts::default();
        self.waits.restart(self.needs.served.union(self.needs.all));
        self.waits_in_vain.restart(self.needs.all);
        self.waits_so_far.restart(self.needs.served.union(self.needs.all));
    }

    /// Takes `units` into use, or gives them back if negative.
    #[inline]
    pub(super) fn occupy(&mut self, now: f64, units: i64) {
        self.free -= units;
        self.busy.add(now, units);
    }

    #[inline]
    pub(super) fn lengthen_queue(&mut self, now: f64) {
        self.waiting.add(now, 1);
        self.longest_queue = self.longest_queue.max(self.waiting.value());
    }

    pub fn capacity(&self) -> u32 {
        self.capacity.value() as u32
    }

    pub fn in_use(&self) -> u32 {
        self.busy.value() as u32
    }

    pub fn queue_length(&self) -> u32 {
        self.waiting.value() as u32
    }

    /// Whether such a request would be granted at once.
    #[inline(always)]
    pub fn can_start(&mut self, units: u32, priority: f64) -> bool {
        self.free >= units.into() && self.queue.would_lead(priority) && self.paused.is_empty()
    }

    /// Counts a request that did not join the queue.
    pub fn turn_away(&mut self) {
        self.counts.requests += 1;
        self.counts.balks += 1;
    }

    pub(super) fn finish(&mut self) {
        let WaitNeeds { served, all } = self.needs;
        if self.waits_in_vain.count() == 0 {
            self.wait = self.waits.guarded_summary(served.union(all), &self.waits_so_far);
            self.wait_all = self.wait;
        } else {
            self.waits_in_vain.absorb(&self.waits);
            self.wait_all = self.waits_in_vain.guarded_summary(all, &self.waits_so_far);
            self.wait = self.waits.guarded_summary(served, &self.waits_so_far);
        }
    }

    pub(super) fn metric(&self, metric: PoolMetric, now: f64, observed: f64) -> f64 {
        let ratio = |above: f64, below: f64| if below > 0.0 { above / below } else { f64::NAN };
        let grants = self.wait.get(Statistic::Count);
        let reneges = self.wait_all.get(Statistic::Count) - grants;
        match metric {
            PoolMetric::Utilization => ratio(self.busy.area(now), self.capacity.area(now)),
            PoolMetric::BusyTime => self.busy.area(now),
            PoolMetric::CapacityTime => self.capacity.area(now),
            PoolMetric::Availability => 1.0 - ratio(self.down.area(now), self.capacity.area(now)),
            PoolMetric::MeanBusy => ratio(self.busy.area(now), observed),
            PoolMetric::MeanQueueLength => ratio(self.waiting.area(now), observed),
            PoolMetric::MaxQueueLength => self.longest_queue as f64,
            PoolMetric::Requests => self.counts.requests as f64,
            PoolMetric::Grants => grants,
            PoolMetric::Releases => self.counts.releases as f64,
            PoolMetric::Reneges => reneges,
            PoolMetric::Balks => self.counts.balks as f64,
            PoolMetric::LostShare => {
                let lost = reneges + self.counts.balks as f64;
                ratio(lost, lost + grants)
            }
            PoolMetric::Failures => self.counts.failures as f64,
            PoolMetric::Throughput => ratio(self.counts.releases as f64, observed),
            PoolMetric::WaitTotal => self.waiting.area(now),
            PoolMetric::Wait(statistic) => self.wait.get(statistic),
            PoolMetric::WaitAll(statistic) => self.wait_all.get(statistic),
        }
    }
}
