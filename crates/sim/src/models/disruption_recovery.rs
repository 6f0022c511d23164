//! One day at an airline's hub, whose runway a storm closes.

use std::cell::Cell;
use std::ops::Range;

use simprove_core::distribution::Distribution;
use simprove_core::{Parameter, Parameters, Result};

use super::number;
use crate::engine::{Counter, ProcessModel, Processes, Resource, Simulation, Tally};
use crate::{Claim, ResourcePlan, Timetable};

const DAY: f64 = 1440.0;
/// A leg that leaves at most this late is on time.
const GRACE: f64 = 15.0;

pub fn model() -> Result<ProcessModel> {
    let count = |name, default, what| Parameter::int(name, default).at_least(0.0).describe(what);
    let amount = |name, default, what| Parameter::float(name, default).at_least(0.0).describe(what);
    let minutes = |name, default, what| amount(name, default, what).unit("min");
    let parameters = vec![
        count("aircraft", 16, "aircraft with a schedule").at_least(1.0).at_most(5000.0),
        count("trips_per_aircraft", 4, "round trips of each").at_least(1.0).at_most(100.0),
        minutes("block_time", 70.0, "scheduled flight time"),
        minutes("turn_time", 50.0, "scheduled time on the ground"),
        minutes("min_turn", 30.0, "least time on the ground"),
        minutes("first_departure", 360.0, "when the first aircraft is due to leave"),
        minutes("departure_spacing", 5.0, "from one aircraft's schedule to the next one's"),
        amount("runway_rate", 30.0, "departures that the runway can take")
            .at_least(1.0)
            .unit("per hour"),
        minutes("closure_start", 540.0, "when the storm closes the runway"),
        minutes("closure_minutes", 150.0, "how long it stays closed"),
        Parameter::choice("policy", &["delay", "cancel", "spares"])
            .describe("what becomes of a trip that would leave too late"),
        minutes("cancel_threshold", 60.0, "the projected delay that is too late"),
        count("spares", 2, "spare aircraft"),
        minutes("spare_setup", 30.0, "time to make a spare ready"),
        count("passengers", 150, "passengers on a leg"),
        minutes("rebooking_delay", 360.0, "delay of a passenger whose leg is cancelled"),
        amount("cost_per_pax_hour", 40.0, "cost of delaying a passenger for an hour"),
        amount("cancel_cost_per_pax", 150.0, "further cost of cancelling a passenger's leg"),
    ];
    ProcessModel::new("disruption_recovery", parameters, simulate)?
        .describe("An airline hub after a storm: fly late, cancel, or call on spare aircraft")
        .time_unit("min")
        .outputs(&[
            ("otp", ""),
            ("passenger_delay_hours", "h"),
            ("legs.cancelled", ""),
            ("spare_trips", ""),
            ("recovery_minutes", "min"),
            ("departure_delay.mean", "min"),
            ("cost", ""),
        ])
}

struct Leg {
    due: f64,
    flight_time: f64,
    /// Whether it has left or been cancelled.
    settled: Cell<bool>,
}

/// The way out and the way back.
type Trip = [Leg; 2];

struct Hub<'a> {
    sim: &'a Simulation,
    runway: Resource<'a>,
    spares: Resource<'a>,
    closure: Range<f64>,
    policy: &'a str,
    threshold: f64,
    take_off: f64,
    min_turn: f64,
    spare_setup: f64,
    delays: Tally<'a>,
    on_time: Counter<'a>,
    cancelled: Counter<'a>,
    spare_trips: Counter<'a>,
    last_late: Cell<f64>,
}

impl<'a> Hub<'a> {
    async fn operate(&'a self, trips: &'a [Trip], processes: Processes<'a>) {
        for trip in trips {
            let due = trip[0].due;
            self.sim.hold_until(due).await;
            let too_late = self.projected_departure() - due > self.threshold;
            if too_late && self.policy == "cancel" {
                trip.iter().for_each(|leg| leg.settled.set(true));
                self.cancelled.add(2.0);
            } else if too_late
                && self.policy == "spares"
                && let Some(spare) = self.spares.try_request(Claim::default())
            {
                self.spare_trips.add(1.0);
                let postponement = self.sim.now() + self.spare_setup - due;
                processes.spawn(async move {
                    self.fly(trip, postponement).await;
                    drop(spare);
                });
            } else {
                self.fly(trip, 0.0).await;
            }
        }
    }

    fn projected_departure(&self) -> f64 {
        let now = self.sim.now();
        let open = if self.closure.contains(&now) { self.closure.end } else { now };
        open + f64::from(self.runway.queue_length() + self.runway.in_use()) * self.take_off
    }

    /// A postponed trip is still late by its original schedule: its passengers did wait.
    async fn fly(&self, trip: &Trip, postponement: f64) {
        for (leg, outbound) in trip.iter().zip([true, false]) {
            self.sim.hold_until(leg.due + postponement).await;
            if outbound {
                self.runway.acquire().await.work(self.take_off).await;
            }
            let now = self.sim.now();
            leg.settled.set(true);
            self.delays.observe(now - leg.due);
            if now - leg.due <= GRACE {
                self.on_time.add(1.0);
            } else {
                self.last_late.set(now);
            }
            self.sim.hold(leg.flight_time + self.min_turn).await;
        }
    }
}

/// The trips of each aircraft. Flight times are drawn here, so that every policy meets the same.
fn schedules(sim: &Simulation, value: impl Fn(&str) -> f64) -> Result<Vec<Vec<Trip>>> {
    let (block, leg_time) = (value("block_time"), value("block_time") + value("turn_time"));
    let flight_time = Distribution::triangular(0.9 * block, block, 1.1 * block)?;
    let (first, spacing) = (value("first_departure"), value("departure_spacing"));
    let (trips, mut weather) = (value("trips_per_aircraft") as u32, sim.stream("flight times"));
    let mut leg = |aircraft: u32, number: u32| Leg {
        due: first + f64::from(aircraft) * spacing + f64::from(number) * leg_time,
        flight_time: flight_time.sample(&mut weather),
        settled: Cell::new(false),
    };
    let schedule = |i| (0..trips).map(|trip| [leg(i, 2 * trip), leg(i, 2 * trip + 1)]).collect();
    Ok((0..value("aircraft") as u32).map(schedule).collect())
}

fn runway(closure: &Range<f64>) -> Result<ResourcePlan> {
    let mut changes = vec![0.0, closure.start.min(2.0 * DAY), closure.end.min(2.0 * DAY)];
    changes.dedup();
    let rows = changes.into_iter().map(|time| (time, f64::from(!closure.contains(&time))));
    Timetable::new(rows.collect(), None).map(ResourcePlan::scheduled)
}

fn simulate(sim: &Simulation, values: &Parameters) -> Result<()> {
    let value = |name: &str| number(values, name);
    let closure = value("closure_start")..value("closure_start") + value("closure_minutes");
    let schedules = schedules(sim, value)?;
    let hub = Hub {
        sim,
        runway: sim.resource("runway", runway(&closure)?),
        spares: sim.resource("spare", value("spares") as u32),
        closure,
        policy: values["policy"].text().unwrap_or_default(),
        threshold: value("cancel_threshold"),
        take_off: 60.0 / value("runway_rate"),
        min_turn: value("min_turn"),
        spare_setup: value("spare_setup"),
        delays: sim.tally("departure_delay"),
        on_time: sim.counter("legs.on_time"),
        cancelled: sim.counter("legs.cancelled"),
        spare_trips: sim.counter("spare_trips"),
        last_late: Cell::new(0.0),
    };
    sim.run(Some(DAY), 0.0, |processes| {
        schedules.iter().for_each(|trips| processes.spawn(hub.operate(trips, processes.clone())));
    })?;

    // Late legs that have not left by midnight count with their delay so far, or a storm that
    // outlasts the day would cost nothing.
    let legs = schedules.iter().flatten().flatten().filter(|leg| !leg.settled.get());
    let stranded: Vec<f64> = legs.map(|leg| DAY - leg.due).filter(|&late| late > GRACE).collect();
    let (flown, cancelled) = (hub.delays.count() as f64, hub.cancelled.total());
    let minutes =
        hub.delays.sum() + stranded.iter().sum::<f64>() + cancelled * value("rebooking_delay");
    let hours = minutes * value("passengers") / 60.0;
    let last_late = if stranded.is_empty() { hub.last_late.get() } else { DAY };
    let recovery =
        if hub.closure.is_empty() { 0.0 } else { (last_late - hub.closure.end).max(0.0) };
    let cancellations = cancelled * value("passengers") * value("cancel_cost_per_pax");
    sim.record("legs.flown", flown);
    sim.record("legs.stranded", stranded.len() as f64);
    sim.record("otp", hub.on_time.total() / (flown + cancelled));
    sim.record("recovery_minutes", recovery);
    sim.record("passenger_delay_hours", hours);
    sim.record("cost", hours * value("cost_per_pax_hour") + cancellations);
    Ok(())
}
