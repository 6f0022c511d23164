//! The line in front of a resource.

use std::collections::VecDeque;

use super::TaskId;
use super::ordered::Ordered;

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

#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub since: f64,
    pub task: TaskId,
    /// 0 once the request has left the queue.
    pub units: u32,
}

/// Requests in the order of service. One that gives up is only marked, and is dropped when it
/// reaches the head or the marked outnumber the rest, so giving up takes O(1) on average.
#[derive(Debug, Default)]
pub(super) struct Queue {
    discipline: Discipline,
    requests: Vec<Request>,
    vacant: Vec<u32>,
    /// Indices into `requests`, head first.
    line: VecDeque<u32>,
    /// The same under `Priority`, as keys of priority, arrival and index.
    ranked: Ordered,
    arrivals: u32,
    waiting: usize,
    marked: usize,
}

impl Queue {
    pub fn restart(&mut self, discipline: Discipline) {
        (self.discipline, self.arrivals, self.waiting, self.marked) = (discipline, 0, 0, 0);
        self.requests.clear();
        self.vacant.clear();
        self.line.clear();
        self.ranked.clear();
    }

    /// Whether a request made now would be at the head.
    #[inline]
    pub fn would_lead(&self, priority: f64) -> bool {
        self.waiting == 0
            || match self.discipline {
                Discipline::Fifo => false,
                Discipline::Lifo => true,
                Discipline::Priority => {
                    self.ranked.peek() > Some(rank(priority) | u128::from(u64::MAX))
                }
            }
    }

    /// Adds a request, and returns the index by which it can give up.
    #[inline]
    pub fn push(&mut self, request: Request, priority: f64) -> u32 {
        let index = super::store(&mut self.requests, &mut self.vacant, request);
        self.waiting += 1;
        match self.discipline {
            Discipline::Fifo => self.line.push_back(index),
            Discipline::Lifo => self.line.push_front(index),
            Discipline::Priority => {
                self.arrivals += 1;
                self.ranked
                    .push(rank(priority) | u128::from(self.arrivals) << 32 | u128::from(index));
            }
        }
        index
    }

    /// Removes the head if it asks for at most `free` units.
    #[inline]
    pub fn pop_within(&mut self, free: i64) -> Option<Request> {
        let index = self.head()?;
        let request = self.requests[index as usize];
        if i64::from(request.units) > free {
            return None;
        }
        self.requests[index as usize].units = 0;
        self.waiting -= 1;
        self.drop_head(index);
        if self.marked > 0 {
            self.drop_marked();
        }
        Some(request)
    }

    pub fn give_up(&mut self, index: u32) -> Request {
        let request = self.requests[index as usize];
        self.requests[index as usize].units = 0;
        self.waiting -= 1;
        self.marked += 1;
        self.drop_marked();
        request
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| request.units > 0)
    }

    #[inline]
    fn head(&self) -> Option<u32> {
        match self.discipline {
            Discipline::Priority => self.ranked.peek().map(|key| key as u32),
            _ => self.line.front().copied(),
        }
    }

    #[inline]
    fn drop_head(&mut self, index: u32) {
        match self.discipline {
            Discipline::Priority => drop(self.ranked.pop()),
            _ => drop(self.line.pop_front()),
        }
        self.vacant.push(index);
    }

    fn drop_marked(&mut self) {
        while let Some(index) = self.head().filter(|&i| self.requests[i as usize].units == 0) {
            self.drop_head(index);
            self.marked -= 1;
        }
        if self.marked > self.waiting + 32 {
            let mut keep = |index: u32| {
                let waits = self.requests[index as usize].units > 0;
                self.vacant.extend((!waits).then_some(index));
                waits
            };
            self.line.retain(|&index| keep(index));
            self.ranked.retain(|key| keep(key as u32));
            self.marked = 0;
        }
    }
}

/// A priority as the upper half of a key, ordered as the numbers are.
#[inline]
fn rank(priority: f64) -> u128 {
    // Adding 0 turns −0 into 0.
    let bits = (priority + 0.0).to_bits();
    u128::from(if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }) << 64
}
