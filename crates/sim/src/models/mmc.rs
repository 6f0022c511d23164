//! The M/M/c queue, whose waits Erlang's C formula gives.

use simprove_core::distribution::standard_exponential;
use simprove_core::{Parameter, Parameters, Result};

use super::number;
use crate::engine::{ProcessModel, Simulation};

const DURATION: f64 = 10_000.0;
const WARM_UP: f64 = 1_000.0;

pub fn model() -> Result<ProcessModel> {
    let parameters = vec![
        Parameter::float("arrival_rate", 0.9).at_least(0.0).describe("arrivals per unit of time"),
        Parameter::float("service_rate", 1.0).at_least(0.0).describe("1 / the mean service time"),
        Parameter::int("servers", 1).at_least(1.0).describe("servers that share the queue"),
    ];
    ProcessModel::new("mmc", parameters, simulate)?
        .describe("One queue with Poisson arrivals, exponential services and several servers")
        .outputs(&[("resource.server.wait.mean", ""), ("resource.server.utilization", "")])
}

fn simulate(sim: &Simulation, values: &Parameters) -> Result<()> {
    let [gap, service] =
        ["arrival_rate", "service_rate"].map(|rate| 1.0 / number(values, rate).abs());
    let server = sim.resource("server", number(values, "servers") as u32);
    let customers = sim.entities("customer");
    let (mut arrivals, mut services) = (sim.stream("arrivals"), sim.stream("services"));
    sim.run(Some(DURATION), WARM_UP, |processes| {
        let newcomers = processes.clone();
        processes.spawn(async move {
            loop {
                sim.hold(gap * standard_exponential(arrivals.bits())).await;
                let service = service * standard_exponential(services.bits());
                newcomers.spawn(async move {
                    let _customer = customers.enter();
                    server.acquire().await.work(service).await;
                });
            }
        });
    })
}
