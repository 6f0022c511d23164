//! The line in front of a resource.

use super::calendar::Calendar;
use super::{NONE, SERIAL_STEP, Task, TaskId};

/// Who in a queue is served next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Discipline {
    /// Whoever came first.
    #[default]
    Fifo,
    /// Whoever came last.
    Lifo,
    /// The lowest priority number, and among equals whoever came first.
    Priority,
}

/// Tasks in the order of service, any of which can leave. They are linked to each other through
/// `next` and `place`; under `Priority` they are in a tree, and `place` is their slot.
#[derive(Debug, Default)]
pub(super) struct Queue {
    discipline: Discipline,
    /// `NONE` if the queue is empty.
    head: TaskId,
    tail: TaskId,
    ranked: Calendar,
    serial: u64,
}

impl Queue {
    pub fn restart(&mut self, discipline: Discipline) {
        (self.discipline, self.head, self.tail, self.serial) = (discipline, NONE, NONE, 0);
        self.ranked.restart();
    }

    #[inline(always)]
    pub fn head(&self) -> TaskId {
        self.head
    }

    /// Whether a request made now would be at the head.
    #[inline(always)]
    pub fn would_lead(&mut self, priority: f64) -> bool {
        self.head == NONE
            || match self.discipline {
                Discipline::Fifo => false,
                Discipline::Lifo => true,
                Discipline::Priority => rank(priority) < self.ranked.least().0,
            }
    }

    #[inline(always)]
    pub fn push(&mut self, tasks: &mut [Task], task: TaskId, priority: f64) {
        let (before, after) = match self.discipline {
            Discipline::Fifo => (self.tail, NONE),
            Discipline::Lifo => (NONE, self.head),
            Discipline::Priority => {
                self.serial += SERIAL_STEP;
                tasks[task as usize].place =
                    self.ranked.insert((rank(priority), self.serial | u64::from(task)));
                return self.find_head();
            }
        };
        self.link(tasks, before, task);
        self.link(tasks, task, after);
    }

    #[inline(always)]
    pub fn remove(&mut self, tasks: &mut [Task], task: TaskId) {
        let Task { place, next, .. } = tasks[task as usize];
        if self.discipline == Discipline::Priority {
            self.ranked.remove(place);
            self.find_head();
        } else {
            self.link(tasks, place, next);
        }
    }

    /// Makes two tasks neighbours; `NONE` stands for an end of the line.
    #[inline(always)]
    fn link(&mut self, tasks: &mut [Task], before: TaskId, after: TaskId) {
        match before {
            NONE => self.head = after,
            _ => tasks[before as usize].next = after,
        }
        match after {
            NONE => self.tail = before,
            _ => tasks[after as usize].place = before,
        }
    }

    #[inline(always)]
    fn find_head(&mut self) {
        let tag = self.ranked.least().1;
        self.head = if tag == u64::MAX { NONE } else { (tag % SERIAL_STEP) as TaskId };
    }
}

/// A priority as the first half of a key, ordered as the numbers are.
#[inline]
fn rank(priority: f64) -> u64 {
    // Adding 0 turns −0 into 0.
    let bits = (priority + 0.0).to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}
