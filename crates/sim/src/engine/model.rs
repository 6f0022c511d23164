//! A function that runs processes, as a [`Model`].

use std::sync::Arc;

use indexmap::IndexMap;
use simprove_core::{
    Error, Metrics, Model, ModelInfo, Parameter, Parameters, Result, Runner, Value, random,
};

use super::Simulation;
use super::readings::{Metric, Scope};
use crate::kernel::Kernel;
use crate::lookup::find;

type Body = dyn Fn(&Simulation, &Parameters) -> Result<()> + Send + Sync;

/// A model whose every run is one call of a function that sets up a [`Simulation`] and runs it.
///
/// ```
/// use simprove_core::{Model, Parameter};
/// use simprove_sim::engine::ProcessModel;
///
/// let model = ProcessModel::new("clock", vec![Parameter::float("step", 1.0)], |sim, values| {
///     let (step, ticks) = (values["step"].number().unwrap_or(1.0), sim.counter("ticks"));
///     sim.run(Some(10.0), 0.0, |processes| {
///         processes.spawn(async move {
///             loop {
///                 sim.hold(step).await;
///                 ticks.add(1.0);
///             }
///         });
///     })
/// })?;
/// let mut runner = model.runner(&["step".into()], &["ticks".into()])?;
/// assert_eq!(runner.run(&[2.5.into()], 0)?.values, [4.0]);
/// # Ok::<(), simprove_core::Error>(())
/// ```
pub struct ProcessModel {
    info: ModelInfo,
    defaults: Parameters,
    metrics: IndexMap<String, Metric>,
    body: Box<Body>,
}

impl ProcessModel {
    /// Calls `body` once with the defaults, running no process, to learn the names of its metrics.
    /// So it should make its resources and instruments outside its processes.
    pub fn new(
        name: &str,
        parameters: Vec<Parameter>,
        body: impl Fn(&Simulation, &Parameters) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        let default = |it: &Parameter| match &it.default {
            Some(default) => Ok((it.name.clone(), default.clone())),
            None => Err(Error::input(format!("`{}` has no default", it.name)).fix("give it one")),
        };
        let defaults = parameters.iter().map(default).collect::<Result<Parameters>>()?;
        let sim = Simulation::measuring(0, Scope::Names, Kernel::default());
        body(&sim, &defaults)?;
        let metrics = sim.board.borrow().catalogue();
        let info = ModelInfo {
            name: name.into(),
            fingerprint: random::fingerprint(
                format!("{name}{}", serde_json::json!(defaults)).as_bytes(),
            ),
            parameters: Some(parameters),
            metrics: Some(metrics.keys().cloned().collect()),
            native: true,
            ..ModelInfo::default()
        };
        Ok(Self { info, defaults, metrics, body: Box::new(body) })
    }

    /// Says what it simulates.
    pub fn describe(mut self, description: &str) -> Self {
        self.info.description = Some(description.into());
        self
    }

    /// Names the metrics to show by default, each with its unit or "".
    pub fn outputs(mut self, outputs: &[(&str, &str)]) -> Result<Self> {
        for &(name, unit) in outputs {
            let name = self.metrics.keys()[find("metric", name, &self.metrics)?].clone();
            self.info.units.extend((!unit.is_empty()).then(|| (name.clone(), unit.into())));
            self.info.outputs.push(name);
        }
        Ok(self)
    }

    /// Names the unit of time, for the metrics of resources and entities.
    pub fn time_unit(mut self, unit: &str) -> Self {
        for (name, metric) in &self.metrics {
            self.info
                .units
                .extend(metric.reading.dimension().unit(unit).map(|it| (name.clone(), it)));
        }
        self
    }
}

impl Model for ProcessModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn runner(&self, inputs: &[String], wanted: &[String]) -> Result<Box<dyn Runner + '_>> {
        let inputs = inputs.iter().map(|name| find("parameter", name, &self.defaults));
        let inputs: Vec<usize> = inputs.collect::<Result<_>>()?;
        let metric = |name: &String| Ok(self.metrics[find("metric", name, &self.metrics)?].clone());
        let metrics: Arc<[Metric]> = wanted.iter().map(metric).collect::<Result<_>>()?;
        let (mut parameters, mut kernel) = (self.defaults.clone(), Kernel::default());
        let names: Arc<[String]> = wanted.into();
        Ok(Box::new(move |values: &[Value], seed| {
            inputs
                .iter()
                .zip(values)
                .for_each(|(&input, value)| parameters[input].clone_from(value));
            let scope = Scope::Only(metrics.clone());
            let sim = Simulation::measuring(seed, scope, std::mem::take(&mut kernel));
            (self.body)(&sim, &parameters)?;
            sim.failure.take().map_or(Ok(()), Err)?;
            let board = sim.board.into_inner();
            kernel = sim.kernel.into_inner();
            let values = metrics.iter().map(|metric| board.read(metric, &kernel)).collect();
            Ok(Metrics { names: names.clone(), values })
        }))
    }
}
