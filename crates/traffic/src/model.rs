//! A network as a model: tolls, capacities and demand in, the equilibrium's totals out.

mod read;

use std::sync::{Arc, OnceLock};

use simprove_core::random::Stream;
use simprove_core::{Error, Metrics, Model, ModelInfo, Outcome, Result, Runner, Value, names};

use crate::sum::{compensated, share};
use crate::{AssignOptions, Assignment, Scenario, Workers, assign};

/// The metrics that every network has; each named group of links adds its own.
const TOTALS: [&str; 6] =
    ["total_travel_time", "mean_travel_time", "total_distance", "tstt", "revenue", "relative_gap"];

/// Links that share a toll or a capacity.
struct Group {
    name: String,
    links: Vec<usize>,
}

/// A network whose named tolls and capacities are parameters. A run finds the user equilibrium.
pub struct TrafficModel {
    /// Its parameters are the tolls, the capacities, `demand_scale` and `demand_cv`, in this order.
    info: ModelInfo,
    scenario: Scenario,
    tolls: Vec<Group>,
    capacities: Vec<Group>,
    options: AssignOptions,
    /// Every run starts from this equilibrium, so none depends on the runs before it.
    base: OnceLock<Result<Assignment>>,
}

impl TrafficModel {
    fn solve(&self, scenario: &Scenario, start: Option<&Assignment>) -> Result<Assignment> {
        assign(scenario, &self.options, start, Workers::ONE, &mut |_| Ok(()))
    }

    /// Every metric, in the order of `info`.
    fn measure(&self, settings: &[f64], seed: u64) -> Result<Vec<f64>> {
        let (tolls, rest) = settings.split_at(self.tolls.len());
        let (capacities, demand) = rest.split_at(self.capacities.len());
        // A lognormal factor with mean 1.
        let variance = libm::log1p(demand[1] * demand[1]);
        let normal = Stream::new(seed, "traffic demand").normal();
        let scale = demand[0] * libm::exp(variance.sqrt() * normal - 0.5 * variance);
        let scenario =
            self.scenario.clone().with_demand_scaled(scale)?.with_roads(|_, links| {
                for (group, toll) in self.tolls.iter().zip(tolls) {
                    group.links.iter().for_each(|&link| links[link].toll += toll);
                }
                for (group, &capacity) in self.capacities.iter().zip(capacities) {
                    group.links.iter().for_each(|&link| links[link].capacity = capacity);
                }
            })?;
        let base = self.base.get_or_init(|| self.solve(&self.scenario, None));
        let found = self.solve(&scenario, Some(base.as_ref().map_err(Error::clone)?))?;
        let (result, flows) = (&found.result, found.flows());
        if !result.converged {
            return Err(Error::failed(result.notes[0].as_str()));
        }
        let links = || scenario.network().links().iter().zip(flows);
        let mut metrics = vec![
            result.total_travel_time,
            share(result.total_travel_time, scenario.demand().total()),
            compensated(links().map(|(link, flow)| link.length * flow)),
            result.certificate.tstt,
            compensated(links().map(|(link, flow)| link.toll * flow)),
            result.certificate.relative_gap,
        ];
        let flow = |group: &Group| group.links.iter().map(|&link| flows[link]).sum::<f64>();
        metrics.extend(self.tolls.iter().chain(&self.capacities).map(flow));
        metrics.extend(self.tolls.iter().zip(tolls).map(|(group, toll)| toll * flow(group)));
        Ok(metrics)
    }
}

impl Model for TrafficModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(&self, inputs: &[String], wanted: &[String]) -> Result<Box<dyn Runner + '_>> {
        let parameters = self.info.parameters.as_deref().unwrap_or_default();
        let known: Vec<&str> = parameters.iter().map(|parameter| &*parameter.name).collect();
        let metrics = self.info.metrics.as_deref().unwrap_or_default();
        let slots = inputs.iter().map(|name| names::find("parameter", name, &known));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        let picks = wanted.iter().map(|name| names::find("metric", name, metrics));
        let picks = picks.collect::<Result<Vec<_>>>()?;
        let mut settings = Vec::new();
        for (slot, parameter) in parameters.iter().enumerate() {
            let default = parameter.default.as_ref().and_then(Value::number);
            settings.push(default.or(slots.contains(&slot).then_some(0.0)).ok_or_else(|| {
                Error::input(format!("the links of `{}` differ in capacity", parameter.name))
                    .fix("give it a value, or make it a decision")
            })?);
        }
        let names: Arc<[String]> = wanted.into();
        Ok(Box::new(move |values: &[Value], seed| -> Outcome {
            for (&slot, value) in slots.iter().zip(values) {
                settings[slot] = value.number().unwrap_or(f64::NAN);
            }
            let all = self.measure(&settings, seed)?;
            Ok(Metrics { names: names.clone(), values: picks.iter().map(|&at| all[at]).collect() })
        }))
    }
}
