//! Resources, as processes see them.

use simprove_core::Error;
use simprove_core::random::StreamKey;

use super::readings::{Owner, Reading};
use super::{Phase, Simulation};
use crate::kernel::{WaitNeeds, Wake};
use crate::{Claim, ResourcePlan};

/// Units that processes queue for, with the metrics `resource.NAME.…` that a flowchart gives.
#[derive(Clone, Copy, Debug)]
pub struct Resource<'a> {
    sim: &'a Simulation,
    pool: u32,
}

/// Units of a resource, held until this is dropped.
#[derive(Debug)]
#[must_use = "the units are released when this is dropped"]
pub struct Grant<'a> {
    resource: Resource<'a>,
    units: u32,
}

impl Simulation {
    /// Adds a resource: a number of units, or a [`ResourcePlan`].
    pub fn resource(&self, name: &str, plan: impl Into<ResourcePlan>) -> Resource<'_> {
        let (name, mut plan) = (format!("resource.{name}"), plan.into());
        if let Err(error) = plan.check() {
            self.fail(error.context(&name));
            plan = ResourcePlan::new(0);
        }
        let mut needs = WaitNeeds::default();
        for reading in self.board.borrow().wanted(&name, Owner::Resource(0)) {
            if let Reading::Resource(metric) = reading {
                needs.add(metric);
            }
        }
        let key = StreamKey::new(&name).nth(self.seed);
        let pool = self.kernel.borrow_mut().open_pool(&plan, needs, key);
        self.register(name, Owner::Resource(pool));
        Resource { sim: self, pool }
    }
}

impl<'a> Resource<'a> {
    /// Waits for one unit.
    #[inline]
    pub async fn acquire(self) -> Grant<'a> {
        self.request(Claim::default()).await
    }

    /// Waits for the units of a claim.
    #[inline]
    pub async fn request(self, claim: Claim) -> Grant<'a> {
        let claim = self.checked(claim);
        if !self.sim.kernel.borrow_mut().try_acquire(self.pool, claim) {
            self.sim
                .wait(move |kernel, task| kernel.enqueue(task, self.pool, claim, None, None))
                .await;
        }
        Grant { resource: self, units: claim.units }
    }

    /// Waits for the units of a claim, or gives up after `patience`.
    pub async fn request_within(self, claim: Claim, patience: f64) -> Option<Grant<'a>> {
        let (claim, patience) =
            (self.checked(claim), self.sim.is_span(patience).then_some(patience));
        if !self.sim.kernel.borrow_mut().try_acquire(self.pool, claim) {
            let wait = self
                .sim
                .wait(|kernel, task| kernel.enqueue(task, self.pool, claim, patience, None));
            if wait.await == Wake::GaveUp {
                return None;
            }
        }
        Some(Grant { resource: self, units: claim.units })
    }

    /// Takes the units of a claim if that needs no waiting. A refusal counts in `balks`.
    pub fn try_request(self, claim: Claim) -> Option<Grant<'a>> {
        let (claim, mut kernel) = (self.checked(claim), self.sim.kernel.borrow_mut());
        if kernel.try_acquire(self.pool, claim) {
            return Some(Grant { resource: self, units: claim.units });
        }
        kernel.pool(self.pool).turn_away();
        None
    }

    #[inline]
    fn checked(self, claim: Claim) -> Claim {
        if claim.units > 0 && !claim.priority.is_nan() {
            return claim;
        }
        let cause = "a process claims no units, or has the priority NaN";
        self.sim
            .fail(Error::input(cause).fix("claim at least one unit, with a number as priority"));
        Claim::default()
    }

    /// Sets the number of units, until the next change of shift. Work in hand finishes.
    pub fn set_capacity(self, capacity: u32) {
        self.sim.kernel.borrow_mut().set_capacity(self.pool, capacity);
    }

    /// The units on duty, broken or not.
    pub fn capacity(self) -> u32 {
        self.sim.kernel.borrow_mut().pool(self.pool).capacity()
    }

    /// The units that are held.
    pub fn in_use(self) -> u32 {
        self.sim.kernel.borrow_mut().pool(self.pool).in_use()
    }

    /// The requests that are waiting.
    pub fn queue_length(self) -> u32 {
        self.sim.kernel.borrow_mut().pool(self.pool).queue_length()
    }
}

impl Grant<'_> {
    /// Works for `duration`. Unlike a hold, this pauses while a breakdown leaves no unit for it.
    #[inline]
    pub async fn work(&self, duration: f64) {
        let Resource { sim, pool } = self.resource;
        let duration = if sim.is_span(duration) { duration } else { f64::INFINITY };
        sim.wait(move |kernel, task| kernel.start_work(task, pool, self.units, duration)).await;
        sim.kernel.borrow_mut().end_work(sim.running.get(), pool);
    }
}

impl Drop for Grant<'_> {
    #[inline]
    fn drop(&mut self) {
        let Resource { sim, pool } = self.resource;
        if sim.phase.get() != Phase::Over {
            sim.kernel.borrow_mut().release(pool, self.units);
        }
    }
}
