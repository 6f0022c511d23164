//! The clock, the event list and the resources, on which both flowcharts and processes run.
//!
//! The kernel knows a customer or a process only as a task: a number that waits for a time or for
//! a resource. Its caller takes one woken task after another from [`Kernel::next`].

mod calendar;
mod capacity;

mod pool;
mod queue;

use calendar::Calendar;
use capacity::Control;
pub use pool::ResourcePlan;
pub(crate) use pool::{MAX_CAPACITY, Pool, PoolMetric, WaitNeeds};
pub use queue::Discipline;

use simprove_core::text::{counted, readable};
use simprove_core::{Error, Result};

/// The most events in one run.
pub const MAX_EVENTS: u64 = 200_000_000;
/// The most entities or processes in existence at one time.
pub const MAX_PRESENT: usize = 2_000_000;
/// The most observations that one run keeps for quantiles and deviations.
pub const MAX_OBSERVATIONS: usize = 32_000_000;

/// The limits are looked at once in this many events.
const CHECK_EVERY: u64 = 1 << 10;

pub(crate) type TaskId = u32;
pub(crate) const NONE: u32 = u32::MAX;

// An event's key is the bits of its time, which order as the times do, and a tag. From the top,
// the tag holds its rank, a serial number, and whom it wakes.
const RANK_SHIFT: u32 = 61;
const SERIAL_STEP: u64 = 1 << 24;
const CONTROL_FLAG: u32 = 1 << 23;

/// The order of events at one instant. Those of one rank happen in the order they were scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rank {
    /// A change of shift, or the end of a repair.
    Capacity,
    /// The end of a service or a delay.
    Hold,
    Failure,
    Arrival,
    /// The end of somebody's patience, or of the wait for a full batch.
    Timeout,
    WarmUp,
}

/// Why a task goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wake {
    /// Its time has come.
    Due(Rank),
    /// Another task woke it, or its request was granted.
    Called,
    /// It left a resource's queue unserved.
    GaveUp,
    /// No task: the caller should look at its limits.
    Checkpoint,
}

/// What a request asks of a resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Claim {
    /// How many units; they are granted all at once.
    pub units: u32,
    /// Under [`Discipline::Priority`], lower numbers are served first.
    pub priority: f64,
}

impl Default for Claim {
    fn default() -> Self {
        Self { units: 1, priority: 0.0 }
    }
}

#[derive(Clone, Copy, Debug)]
struct Task {
    /// The slot of the event that will wake it, or `NONE`.
    timer: u32,
    /// Who comes after it: in its queue, or among those who go on at this instant.
    next: TaskId,
    /// The resource that it is queueing for, or `NONE`. The other fields matter only then.
    pool: u32,
    /// Where it stands in the queue.
    place: u32,
    units: u32,
    since: f64,
    /// The work to start when it is served, or NaN if it is to be called.
    work: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Kernel {
    now: f64,
    horizon: f64,
    observed_from: f64,
    calendar: Calendar,
    serial: u64,
    /// The first and last of the tasks that go on at this instant, before the next event.
    first_ready: TaskId,
    last_ready: TaskId,
    tasks: Vec<Task>,
    vacant: Vec<TaskId>,
    /// Those beyond `open_pools` are kept only for their memory.
    pools: Vec<Pool>,
    open_pools: usize,
    /// Each with the slot of its next event.
    controls: Vec<(Control, u32)>,
    /// How many of the controls go on for ever.
    endless_controls: usize,
    events: u64,
    next_check: u64,
}

impl Kernel {
    /// Starts a run at time 0 that has no end yet, keeping the memory of the last.
    pub fn restart(&mut self) {
        (self.now, self.horizon, self.observed_from) = (0.0, f64::MAX, 0.0);
        (self.serial, self.first_ready, self.open_pools, self.endless_controls) = (0, NONE, 0, 0);
        (self.events, self.next_check) = (0, CHECK_EVERY);
        self.calendar.restart();
        self.tasks.clear();
        self.vacant.clear();
        self.controls.clear();
    }

    /// Ends the run after the events at `time`.
    pub fn stop_at(&mut self, time: f64) {
        self.horizon = time.clamp(self.now, f64::MAX);
    }

    #[inline]
    pub fn now(&self) -> f64 {
        self.now
    }

    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn observed_time(&self) -> f64 {
        self.now - self.observed_from
    }

    /// Makes a task, which reuses the number of an ended one or takes the next.
    #[inline]
    pub fn new_task(&mut self) -> TaskId {
        self.vacant.pop().unwrap_or_else(|| {
            self.tasks.push(Task {
                timer: NONE,
                next: NONE,
                pool: NONE,
                place: NONE,
                units: 0,
                since: 0.0,
                work: 0.0,
            });
            if self.is_crowded() {
                self.next_check = 0;
            }
            self.tasks.len() as TaskId - 1
        })
    }

    pub fn is_crowded(&self) -> bool {
        self.tasks.len() + self.controls.len() > MAX_PRESENT
    }

    /// Ends a task that is waiting for nothing.
    #[inline]
    pub fn end_task(&mut self, task: TaskId) {
        self.vacant.push(task);
    }

    /// Wakes `task` at `time`, which is not before now.
    #[inline(always)]
    pub fn wake_at(&mut self, task: TaskId, time: f64, rank: Rank) {
        self.tasks[task as usize].timer = self.schedule(task, time, rank);
    }

    /// Wakes `task` after `delay`. A negative one counts as 0.
    #[inline(always)]
    pub fn wake_after(&mut self, task: TaskId, delay: f64, rank: Rank) {
        self.wake_at(task, self.now + if delay > 0.0 { delay } else { 0.0 }, rank);
    }

    /// Wakes `task` at this instant, in place of its timer.
    #[inline(always)]
    pub fn call(&mut self, task: TaskId) {
        self.cancel_timer(task);
        self.tasks[task as usize].next = NONE;
        match self.first_ready {
            NONE => self.first_ready = task,
            _ => self.tasks[self.last_ready as usize].next = task,
        }
        self.last_ready = task;
    }

    #[inline(always)]
    fn schedule(&mut self, id: u32, time: f64, rank: Rank) -> u32 {
        debug_assert!(time >= self.now && time.is_sign_positive());
        self.serial += SERIAL_STEP;
        let tag = (rank as u64) << RANK_SHIFT | self.serial | u64::from(id);
        self.calendar.insert((time.to_bits(), tag))
    }

    #[inline(always)]
    pub fn cancel_timer(&mut self, task: TaskId) {
        let task = &mut self.tasks[task as usize];
        if task.timer != NONE {
            self.calendar.remove(std::mem::replace(&mut task.timer, NONE));
        }
    }

    /// Moves the clock to the next task that goes on, until the run is over.
    #[inline(always)]
    pub fn next(&mut self) -> Option<(TaskId, Wake)> {
        loop {
            if self.events >= self.next_check {
                self.next_check = self.events + CHECK_EVERY;
                return Some((NONE, Wake::Checkpoint));
            }
            if let id = self.first_ready
                && let Some(task) = self.tasks.get(id as usize)
            {
                self.first_ready = task.next;
                self.events += 1;
                return Some((id, Wake::Called));
            }
            let (time, tag) = self.calendar.least();
            let id = (tag % SERIAL_STEP) as u32;
            if time > self.horizon.to_bits() {
                return None;
            }
            let Some(task) = self.tasks.get_mut(id as usize) else {
                self.control(id - CONTROL_FLAG, f64::from_bits(time))?;
                continue;
            };
            self.calendar.remove(std::mem::replace(&mut task.timer, NONE));
            self.now = f64::from_bits(time);
            self.events += 1;
            let wake = match tag >> RANK_SHIFT {
                rank if rank == Rank::Arrival as u64 => Wake::Due(Rank::Arrival),
                rank if rank == Rank::Hold as u64 => Wake::Due(Rank::Hold),
                rank if rank == Rank::WarmUp as u64 => Wake::Due(Rank::WarmUp),
                _ if task.pool == NONE => Wake::Due(Rank::Timeout),
                _ => {
                    self.give_up(id);
                    Wake::GaveUp
                }
            };
            return Some((id, wake));
        }
    }

    /// Refuses a run that has outgrown a limit. `kept` counts the caller's own observations.
    pub fn check_limits(&self, kept: usize) -> Result<()> {
        let kept_by = |pool: &Pool| pool.waits.kept() + pool.waits_in_vain.kept();
        let kept = kept + self.pools[..self.open_pools].iter().map(kept_by).sum::<usize>();
        let (limit, fix) = if self.is_crowded() {
            let limit = format!("{} entities at once", readable(MAX_PRESENT as f64, 1));
            (limit, "look for arrivals that never pause, or a queue that is hardly served")
        } else if self.events > MAX_EVENTS {
            return Err(
                too_many_events("passed").context(format!("at time {}", readable(self.now, 6)))
            );
        } else if kept > MAX_OBSERVATIONS {
            let limit = format!("{} kept for quantiles", counted(MAX_OBSERVATIONS, "observation"));
            (limit, "shorten the run, or ask only for metrics such as means and totals")
        } else {
            return Ok(());
        };
        let time = readable(self.now, 6);
        Err(Error::input(format!("at time {time} the run passed the limit of {limit}")).fix(fix))
    }

    /// Forgets what the resources have measured so far.
    pub fn restart_statistics(&mut self) {
        self.observed_from = self.now;
        self.pools[..self.open_pools].iter_mut().for_each(|pool| pool.restart_statistics(self.now));
    }

    /// Moves the clock to the end of the run, which it returns, and completes the statistics.
    pub fn finish(&mut self) -> f64 {
        if self.horizon < f64::MAX {
            self.now = self.horizon;
        }
        for task in self.tasks.iter().filter(|task| task.pool != NONE) {
            self.pools[task.pool as usize].waits_so_far.observe(self.now - task.since);
        }
        self.pools[..self.open_pools].iter_mut().for_each(Pool::finish);
        self.now
    }

    pub fn pool_metric(&self, pool: u32, metric: PoolMetric) -> f64 {
        self.pools[pool as usize].metric(metric, self.now, self.observed_time())
    }

    #[inline]
    pub fn pool(&mut self, pool: u32) -> &mut Pool {
        &mut self.pools[pool as usize]
    }

    /// Grants the claim if that can be done at once.
    #[inline(always)]
    pub fn try_acquire(&mut self, pool: u32, claim: Claim) -> bool {
        let pool = &mut self.pools[pool as usize];
        let granted = pool.can_start(claim.units, claim.priority);
        if granted {
            pool.counts.requests += 1;
            pool.occupy(self.now, claim.units.into());
            pool.waits.observe(0.0);
        }
        granted
    }

    /// Queues a claim that [`Self::try_acquire`] did not grant. Unless the task wakes as `GaveUp`,
    /// it starts any `work` when it is served, or else wakes as `Called`.
    #[inline(always)]
    pub fn enqueue(
        &mut self,
        task: TaskId,
        pool: u32,
        claim: Claim,
        patience: Option<f64>,
        work: Option<f64>,
    ) {
        let (state, request) = (&mut self.pools[pool as usize], &mut self.tasks[task as usize]);
        (request.pool, request.units, request.since) = (pool, claim.units, self.now);
        request.work = work.unwrap_or(f64::NAN);
        state.counts.requests += 1;
        state.lengthen_queue(self.now);
        state.queue.push(&mut self.tasks, task, claim.priority);
        if let Some(patience) = patience {
            self.wake_after(task, patience, Rank::Timeout);
        }
    }

    #[inline(never)]
    fn give_up(&mut self, task: TaskId) {
        let request = &mut self.tasks[task as usize];
        let pool = std::mem::replace(&mut request.pool, NONE);
        let state = &mut self.pools[pool as usize];
        state.waits_in_vain.observe(self.now - request.since);
        state.waiting.add(self.now, -1);
        state.queue.remove(&mut self.tasks, task);
        // A large request at the head may have held up smaller ones.
        self.serve_queue(pool);
    }

    #[inline(always)]
    pub fn release(&mut self, pool: u32, units: u32) {
        let state = &mut self.pools[pool as usize];
        state.counts.releases += 1;
        state.occupy(self.now, -i64::from(units));
        self.serve_queue(pool);
    }

    /// Hands free units to paused work first, then to the queue in its order.
    #[inline(always)]
    fn serve_queue(&mut self, pool: u32) {
        if !self.pools[pool as usize].paused.is_empty() && !self.resume_work(pool) {
            return;
        }
        loop {
            let state = &mut self.pools[pool as usize];
            let task = state.queue.head();
            let head = self.tasks.get_mut(task as usize);
            let Some(request) = head.filter(|it| i64::from(it.units) <= state.free) else { return };
            let Task { units, since, work, .. } = *request;
            request.pool = NONE;
            state.queue.remove(&mut self.tasks, task);
            state.waiting.add(self.now, -1);
            state.occupy(self.now, units.into());
            state.waits.observe(self.now - since);
            let exhausted = state.free == 0;
            if work.is_nan() {
                self.call(task);
            } else {
                self.cancel_timer(task);
                self.start_work(task, pool, units, work);
            }
            if exhausted {
                return;
            }
        }
    }
}

/// The error for a run that `passes` the limit on events, in the tense that suits.
pub(crate) fn too_many_events(passes: &str) -> Error {
    Error::input(format!("the run {passes} the limit of {}", counted(MAX_EVENTS as usize, "event")))
        .fix("shorten the run, or look for a loop that is hardly ever left or takes no time")
}

/// Puts `item` at `index`, which is at most one past the end.
#[inline]
pub(crate) fn put<T>(items: &mut Vec<T>, index: u32, item: T) {
    match items.get_mut(index as usize) {
        Some(place) => *place = item,
        None => items.push(item),
    }
}
