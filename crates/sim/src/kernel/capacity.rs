//! What changes a resource's capacity: shifts, breakdowns and repairs.
//!
//! Units are numbered, and those below the capacity are on duty. Each fails by the clock, from
//! random numbers of its own, so a design with one unit more sees the same failures of the others.
//! Work is paused only if no other unit is free for it, and resumes where it stopped.

use std::sync::Arc;

use simprove_core::random::{Stream, StreamKey};

use super::pool::{MAX_BREAKING_UNITS, Work};
use super::{CONTROL_FLAG, Kernel, Rank, ResourcePlan, TaskId, WaitNeeds};
use crate::Timetable;
use crate::timetable::Position;

/// Something that happens to a resource again and again.
#[derive(Debug)]
pub(super) enum Control {
    Shifts { pool: u32, table: Arc<Timetable>, next: Position },
    Unit { pool: u32, unit: u32, stream: Stream },
}

impl Kernel {
    /// Adds a resource whose plan has been checked. `key` decides its breakdowns.
    pub fn open_pool(&mut self, plan: &ResourcePlan, needs: WaitNeeds, key: StreamKey) -> u32 {
        let pool = self.open_pools as u32;
        self.open_pools += 1;
        if self.pools.len() < self.open_pools {
            self.pools.push(Default::default());
        }
        self.pools[pool as usize].open(plan, needs, key, self.now);
        let mut position = Position::default();
        while let Some((time, next)) = plan.capacity.after(position) {
            if time > self.now {
                self.endless_controls += usize::from(plan.capacity.period().is_some());
                let shifts = Control::Shifts { pool, table: plan.capacity.clone(), next };
                self.add_control(shifts, time, Rank::Capacity);
                break;
            }
            position = next;
        }
        self.set_capacity(pool, plan.capacity.value(position) as u32);
        pool
    }

    fn add_control(&mut self, control: Control, time: f64, rank: Rank) {
        let slot = self.schedule(CONTROL_FLAG + self.controls.len() as u32, time, rank);
        self.controls.push((control, slot));
        if self.is_crowded() {
            self.next_check = 0;
        }
    }

    pub fn set_capacity(&mut self, pool: u32, capacity: u32) {
        while !self.is_crowded()
            && let state = &mut self.pools[pool as usize]
            && let Some((breakdowns, key)) = &state.breakdowns
            && (state.broken.len() as u32) < capacity.min(MAX_BREAKING_UNITS)
        {
            let unit = state.broken.len() as u32;
            let mut stream = key.stream(unit.into());
            let time = self.now + breakdowns.time_to_failure.sample(&mut stream).max(0.0);
            state.broken.push(false);
            self.endless_controls += 1;
            self.add_control(Control::Unit { pool, unit, stream }, time, Rank::Failure);
        }
        let state = &mut self.pools[pool as usize];
        let down = state.broken.iter().take(capacity as usize).filter(|&&broken| broken).count();
        state.capacity.set(self.now, capacity.into());
        state.down.set(self.now, down as f64);
        state.free = i64::from(capacity) - down as i64 - i64::from(state.in_use());
        self.serve_queue(pool);
    }

    /// Carries out a control's event, or returns `None` if such events are all that is left.
    #[inline(never)]
    pub(super) fn control(&mut self, index: u32, time: f64) -> Option<()> {
        let (control, slot) = &mut self.controls[index as usize];
        self.calendar.remove(*slot);
        let endless = !matches!(control, Control::Shifts { table, .. } if table.period().is_none());
        if endless
            && self.horizon == f64::MAX
            && self.calendar.len() < self.endless_controls
            && self.pools[..self.open_pools].iter().all(|pool| pool.queue_length() == 0)
        {
            return None;
        }
        self.now = time;
        self.events += 1;
        match control {
            Control::Shifts { pool, table, next } => {
                let (pool, capacity) = (*pool, table.value(*next) as u32);
                if let Some((then, after)) = table.after(*next) {
                    *next = after;
                    self.controls[index as usize].1 =
                        self.schedule(CONTROL_FLAG + index, then.max(time), Rank::Capacity);
                }
                self.set_capacity(pool, capacity);
            }
            Control::Unit { pool, unit, stream } => {
                let (pool, state) = (*pool, &mut self.pools[*pool as usize]);
                let (breakdowns, _) = state.breakdowns.as_ref()?;
                let (fails, on_duty) = (!state.broken[*unit as usize], *unit < state.capacity());
                state.broken[*unit as usize] = fails;
                let (spell, rank) = match fails {
                    true => (&breakdowns.repair, Rank::Capacity),
                    false => (&breakdowns.time_to_failure, Rank::Failure),
                };
                let then = time + spell.sample(stream).max(0.0);
                self.controls[index as usize].1 = self.schedule(CONTROL_FLAG + index, then, rank);
                if on_duty {
                    self.break_or_mend(pool, fails);
                }
            }
        }
        Some(())
    }

    fn break_or_mend(&mut self, pool: u32, fails: bool) {
        let state = &mut self.pools[pool as usize];
        let change = if fails { 1 } else { -1 };
        state.free -= change;
        state.down.set(self.now, state.down.value() + change as f64);
        state.counts.failures += u64::from(fails);
        if fails && state.free < 0 {
            self.pause_latest_work(pool);
        }
        self.serve_queue(pool);
    }

    fn pause_latest_work(&mut self, pool: u32) {
        let state = &mut self.pools[pool as usize];
        let Some(work) = state.working.pop() else { return };
        state.paused.push_front(Work { time: work.time - self.now, ..work });
        state.occupy(self.now, -i64::from(work.units));
        state.lengthen_queue(self.now);
        self.cancel_timer(work.task);
    }

    /// Resumes paused work as far as units are free, and says whether that was all of it.
    #[cold]
    pub(super) fn resume_work(&mut self, pool: u32) -> bool {
        loop {
            let state = &mut self.pools[pool as usize];
            let Some(&work) = state.paused.front() else { return true };
            if i64::from(work.units) > state.free {
                return false;
            }
            state.paused.pop_front();
            state.occupy(self.now, work.units.into());
            state.waiting.add(self.now, -1);
            self.start_work(work.task, pool, work.units, work.time);
        }
    }

    /// Wakes `task`, which holds `units`, after `duration` plus any pauses for breakdowns.
    /// The caller then calls [`Self::end_work`].
    #[inline(always)]
    pub fn start_work(&mut self, task: TaskId, pool: u32, units: u32, duration: f64) {
        self.wake_after(task, duration, Rank::Hold);
        if self.pools[pool as usize].breakdowns.is_some() {
            self.follow_work(pool, Work { task, units, time: self.now + duration.max(0.0) });
        }
    }

    #[cold]
    fn follow_work(&mut self, pool: u32, work: Work) {
        let state = &mut self.pools[pool as usize];
        state.working.push(work);
        // A process may have held its unit idle while it broke.
        if state.free < 0 && state.down.value() > 0.0 {
            self.pause_latest_work(pool);
        }
    }

    #[inline(always)]
    pub fn end_work(&mut self, task: TaskId, pool: u32) {
        let working = &mut self.pools[pool as usize].working;
        if let Some(index) = working.iter().position(|work| work.task == task) {
            working.remove(index);
        }
    }
}
