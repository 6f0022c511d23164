//! One product under an (s, S) policy, with random demand and lead times, and backorders.

use simprove_core::distribution::{Distribution, standard_exponential};
use simprove_core::{Parameter, Parameters, Result};

use super::number;
use crate::engine::{Level, ProcessModel, Simulation};

const WARM_UP: f64 = 100.0;
const DAYS: f64 = 730.0;

pub fn model() -> Result<ProcessModel> {
    let units = |name, default| Parameter::int(name, default).at_least(0.0).unit("units");
    let amount = |name, default, what| Parameter::float(name, default).at_least(0.0).describe(what);
    let parameters = vec![
        units("reorder_point", 60).describe("s: order when stock plus orders has fallen to this"),
        units("order_up_to", 160).describe("S: what an order raises stock plus orders to"),
        amount("customer_rate", 5.0, "customers a day"),
        amount("mean_demand", 2.0, "units that a customer wants").at_least(1.0).at_most(1e6),
        amount("lead_time", 5.0, "mean time from order to delivery").unit("days"),
        amount("lead_time_spread", 0.5, "its uniform spread either way, as a share").at_most(1.0),
        amount("order_cost", 100.0, "of one order"),
        amount("holding_cost", 0.25, "of a unit in stock for a day"),
        amount("backorder_cost", 5.0, "of a unit owed for a day"),
    ];
    ProcessModel::new("inventory", parameters, simulate)?
        .describe("Stock under an (s, S) policy with random demand and lead times, over two years")
        .time_unit("days")
        .outputs(&[
            ("cost", "per day"),
            ("fill_rate", ""),
            ("stock.mean", "units"),
            ("backorders.mean", "units"),
            ("orders", ""),
        ])
}

#[derive(Clone, Copy)]
struct Shelf<'a> {
    stock: Level<'a>,
    backorders: Level<'a>,
}

impl Shelf<'_> {
    fn add(self, units: f64) {
        let net = self.stock.value() - self.backorders.value() + units;
        self.stock.set(net.max(0.0));
        self.backorders.set((-net).max(0.0));
    }
}

fn simulate(sim: &Simulation, values: &Parameters) -> Result<()> {
    let value = |name| number(values, name);
    let (reorder_point, order_up_to) = (value("reorder_point"), value("order_up_to"));
    let spread = value("lead_time") * value("lead_time_spread");
    let lead_time =
        Distribution::uniform(value("lead_time") - spread, value("lead_time") + spread)?;
    let beyond_one = Distribution::poisson(value("mean_demand") - 1.0)?;
    let gap = 1.0 / value("customer_rate").abs();

    let shelf =
        Shelf { stock: sim.level("stock", order_up_to), backorders: sim.level("backorders", 0.0) };
    let [orders, demand, filled] = ["orders", "demand", "filled"].map(|name| sim.counter(name));
    let mut position = order_up_to;
    let mut chance = sim.stream("customers");
    sim.run(Some(WARM_UP + DAYS), WARM_UP, |processes| {
        let deliveries = processes.clone();
        processes.spawn(async move {
            loop {
                sim.hold(gap * standard_exponential(chance.bits())).await;
                // Every customer brings a lead time, so that all policies see the same demand.
                let (wanted, lead_time) =
                    (1.0 + beyond_one.sample(&mut chance), lead_time.sample(&mut chance));
                demand.add(wanted);
                filled.add(wanted.min(shelf.stock.value()));
                shelf.add(-wanted);
                position -= wanted;
                if position <= reorder_point {
                    let quantity = order_up_to - std::mem::replace(&mut position, order_up_to);
                    orders.add(1.0);
                    deliveries.spawn(async move {
                        sim.hold(lead_time).await;
                        shelf.add(quantity);
                    });
                }
            }
        });
    })?;
    let ordering = value("order_cost") * orders.total() / DAYS;
    let holding = value("holding_cost") * shelf.stock.mean();
    sim.record("cost", ordering + holding + value("backorder_cost") * shelf.backorders.mean());
    sim.record("fill_rate", filled.total() / demand.total());
    Ok(())
}
