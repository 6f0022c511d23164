//! A buffer through which processes hand items to each other.

use std::cell::RefCell;
use std::collections::VecDeque;

use simprove_core::Error;
use simprove_core::text::counted;

use super::readings::Owner;
use super::{Level, Simulation};
use crate::MAX_PRESENT;
use crate::kernel::{Rank, TaskId, Wake};

/// Items, first in and first out. Their number is the level `store.NAME`.
#[derive(Debug)]
pub struct Store<'a, T> {
    sim: &'a Simulation,
    capacity: usize,
    /// Kept up only if it will be read.
    level: Option<Level<'a>>,
    state: RefCell<State<T>>,
}

#[derive(Debug)]
struct State<T> {
    /// First those promised to getters who are about to go on, then the stock, then one for each
    /// waiting putter.
    items: VecDeque<T>,
    promised: usize,
    getters: VecDeque<TaskId>,
    putters: VecDeque<TaskId>,
}

impl Simulation {
    /// Adds a store that holds at most `capacity` items, if that is given.
    pub fn store<T>(&self, name: &str, capacity: Option<usize>) -> Store<'_, T> {
        let (getters, putters) = Default::default();
        let name = format!("store.{name}");
        let is_read = !self.board.borrow().wanted(&name, Owner::Level(0)).is_empty();
        Store {
            sim: self,
            capacity: capacity.unwrap_or(usize::MAX),
            level: Some(self.level(&name, 0.0)).filter(|_| is_read),
            state: RefCell::new(State { items: VecDeque::new(), promised: 0, getters, putters }),
        }
    }
}

impl<T> Store<'_, T> {
    /// The number of items in stock.
    pub fn stock(&self) -> usize {
        let state = self.state.borrow();
        (state.items.len() - state.promised).min(self.capacity)
    }

    /// Adds an item, waiting for room if the store is full.
    #[inline]
    pub async fn put(&self, item: T) {
        if !self.add(item) {
            self.sim.wait(|_, task| self.state.borrow_mut().putters.push_back(task)).await;
        }
    }

    /// Takes the oldest item, waiting for one if there is none.
    #[inline]
    pub async fn get(&self) -> T {
        if let Some(item) = self.try_get() {
            return item;
        }
        self.sim.wait(|_, task| self.state.borrow_mut().getters.push_back(task)).await;
        self.take_promised()
    }

    /// Takes the oldest item, or gives up after `patience`.
    pub async fn get_within(&self, patience: f64) -> Option<T> {
        if let Some(item) = self.try_get() {
            return Some(item);
        }
        let wait = self.sim.wait(|kernel, task| {
            self.state.borrow_mut().getters.push_back(task);
            if self.sim.is_span(patience) {
                kernel.wake_after(task, patience, Rank::Timeout);
            }
        });
        if wait.await == Wake::Called {
            return Some(self.take_promised());
        }
        let getters = &mut self.state.borrow_mut().getters;
        getters.remove(getters.iter().position(|&task| task == self.sim.running.get())?);
        None
    }

    /// Takes the oldest item if there is one.
    #[inline(always)]
    pub fn try_get(&self) -> Option<T> {
        let state = &mut *self.state.borrow_mut();
        let item = match state.promised {
            0 => state.items.pop_front(),
            promised => state.items.remove(promised),
        }?;
        match state.putters.pop_front() {
            Some(putter) => self.sim.kernel.borrow_mut().call(putter),
            None => self.note(state.items.len() - state.promised),
        }
        Some(item)
    }

    /// Adds an item, and says whether the putter may go on.
    #[inline(always)]
    fn add(&self, item: T) -> bool {
        let state = &mut *self.state.borrow_mut();
        state.items.push_back(item);
        if let Some(getter) = state.getters.pop_front() {
            state.promised += 1;
            self.sim.kernel.borrow_mut().call(getter);
            return true;
        }
        let stock = state.items.len() - state.promised;
        if stock > MAX_PRESENT {
            self.overflow();
        }
        let fits = stock <= self.capacity.min(MAX_PRESENT);
        if fits {
            self.note(stock);
        }
        fits
    }

    #[inline(always)]
    fn note(&self, stock: usize) {
        if let Some(level) = self.level {
            level.set(stock as f64);
        }
    }

    #[cold]
    fn overflow(&self) {
        let cause = format!("a store passed the limit of {}", counted(MAX_PRESENT, "item"));
        self.sim.fail(Error::input(cause).fix("give it a capacity, or take items out faster"));
    }

    #[inline]
    fn take_promised(&self) -> T {
        let mut state = self.state.borrow_mut();
        state.promised -= 1;
        state.items.pop_front().expect("a getter is woken only when an item is promised to it")
    }
}
