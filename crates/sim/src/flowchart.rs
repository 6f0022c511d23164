//! Flowcharts: models that are data.
//!
//! The file's tree gets a design's values (`parameters`), is compiled into tables (`compile`,
//! `routing`, `plan`), and those are run on the kernel (`run`) and measured (`metrics`).
//! The other modules describe those tables without running them.

mod compile;
mod drawing;
mod load;
mod metrics;
mod parameters;
mod plan;
mod routing;
mod run;
mod schema;
mod warnings;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use simprove_core::distribution::Columns;
use simprove_core::document::{Fields, Node};
use simprove_core::{
    Metrics, Model, ModelInfo, Outcome, Parameters, Result, Review, Runner, Value, random,
};

use crate::lookup::find;
use metrics::Metric;
use plan::Plan;
use run::Run;

const KEYS: &[&str] = &[
    "name",
    "description",
    "version",
    "time_unit",
    "duration",
    "warmup",
    "starts_empty",
    "parameters",
    "resources",
    "sources",
    "stations",
    "sinks",
    "presets",
    "outputs",
];

/// A process of sources, stations and resources, read from YAML or JSON.
///
/// ```
/// use simprove_core::{Model, Place, document::Node};
/// let text = "flow: {duration: 100, sources: [{name: car, interarrival: 4, next: exit}]}";
/// let flowchart = simprove_sim::Flowchart::from_node(&Node::parse(text, &Place::default())?)?;
/// let metrics = flowchart.runner(&[], &["sink.exit".into()])?.run(&[], 7)?;
/// assert_eq!(metrics.values, [25.0]);
/// # Ok::<(), simprove_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Flowchart {
    flow: Node,
    columns: Columns,
    defaults: Parameters,
    /// The tables under the default values.
    plan: Arc<Plan>,
    metrics: IndexMap<String, Metric>,
    info: ModelInfo,
}

impl Flowchart {
    /// Reads and checks a flowchart file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_node(&Node::load(path.as_ref())?)
    }

    /// Checks a mapping that has `flow:`, or what stands under that key.
    pub fn from_node(node: &Node) -> Result<Self> {
        let bare = node.peek("flow").is_none() && node.peek("sources").is_some();
        let flow = if bare { node } else { node.fields(&["flow"])?.require("flow")? };
        let fields = flow.fields(KEYS)?;
        let declared = parameters::declared(&fields)?;
        let (columns, defaults) = (Columns::default(), parameters::defaults(&declared));
        let plan = Arc::new(compile::compile(flow, &defaults, &columns)?);
        let mut metrics = metrics::all(&plan);
        // A choice of words may lead to other routes, or read other files, than the default does.
        for parameter in &declared {
            for choice in parameter.choices.iter().filter(|choice| choice.number().is_none()) {
                let mut values = defaults.clone();
                values[&parameter.name] = choice.clone();
                let chosen = compile::compile(flow, &values, &columns)
                    .and_then(|chosen| chosen.named_like(&plan))
                    .map_err(|error| {
                        error.context(format!("with {} = {choice}", parameter.name))
                    })?;
                metrics.extend(metrics::all(&chosen));
            }
        }
        let info = ModelInfo { parameters: Some(declared), native: true, ..ModelInfo::default() };
        let mut flowchart = Self { flow: flow.clone(), columns, defaults, plan, metrics, info };
        flowchart.describe(&fields)?;
        Ok(flowchart)
    }

    /// The JSON schema (draft 7) from which editors complete and check flowchart files.
    pub fn schema() -> serde_json::Value {
        schema::schema()
    }

    fn describe(&mut self, fields: &Fields) -> Result<()> {
        let file = self.flow.place.file.as_deref().and_then(Path::file_stem);
        let unnamed = file.map_or("flowchart".into(), |stem| stem.to_string_lossy().into());
        self.info.name = fields.read("name", Node::text)?.unwrap_or(unnamed);
        self.info.description = fields.read("description", Node::text)?;
        self.info.metrics = Some(self.metrics.keys().cloned().collect());
        self.info.outputs = match fields.get("outputs") {
            None => metrics::shown_by_default(&self.plan),
            Some(outputs) => {
                let spelt = |output: &Node| match find("metric", &output.text()?, &self.metrics) {
                    Ok(found) => Ok(self.metrics.keys()[found].clone()),
                    Err(error) => Err(error.at(&output.place)),
                };
                outputs.one_or_many().iter().map(spelt).collect::<Result<_>>()?
            }
        };
        if let Some(time_unit) = fields.read("time_unit", Node::text)? {
            for (name, metric) in &self.metrics {
                self.info
                    .units
                    .extend(metric.dimension().unit(&time_unit).map(|u| (name.clone(), u)));
            }
        }
        self.info.companions = metrics::companions(&self.plan, &self.metrics);
        self.info.presets = parameters::presets(fields, &self.info)?;
        let content = format!("{}{}", self.flow.to_json(), self.columns.fingerprint());
        self.info.fingerprint = random::fingerprint(content.as_bytes());
        Ok(())
    }

    /// The tables under these values of all the parameters.
    fn plan(&self, values: &Parameters) -> Result<Arc<Plan>> {
        let changed = values.iter().filter(|(name, value)| self.defaults[*name] != **value);
        if changed.clone().next().is_none() {
            return Ok(self.plan.clone());
        }
        let plan = compile::compile(&self.flow, values, &self.columns);
        plan.and_then(|plan| plan.named_like(&self.plan)).map(Arc::new).map_err(|error| {
            let changed: Vec<_> =
                changed.map(|(name, value)| format!("{name} = {value}")).collect();
            error.context(format!("with {}", changed.join(", ")))
        })
    }
}

impl Model for Flowchart {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn review(&self, settings: &Parameters) -> Result<Option<Review>> {
        let mut values = self.defaults.clone();
        for (name, value) in settings {
            values.extend([self.info.accept(name, value)?]);
        }
        let plan = self.plan(&values)?;
        let loads = load::Loads::of(&plan);
        let warnings = warnings::warnings(&plan, &loads);
        Ok(Some(Review { drawing: drawing::drawing(&plan, &loads), warnings }))
    }

    fn runner(&self, inputs: &[String], wanted: &[String]) -> Result<Box<dyn Runner + '_>> {
        let inputs = inputs.iter().map(|name| find("parameter", name, &self.defaults));
        let inputs = inputs.collect::<Result<_>>()?;
        let metrics =
            wanted.iter().map(|name| Ok(self.metrics[find("metric", name, &self.metrics)?]));
        let metrics: Vec<Metric> = metrics.collect::<Result<_>>()?;
        Ok(Box::new(FlowchartRunner {
            flowchart: self,
            inputs,
            values: self.defaults.clone(),
            plan: None,
            run: Run::new(&self.plan, &metrics),
            names: wanted.into(),
            metrics,
        }))
    }
}

struct FlowchartRunner<'a> {
    flowchart: &'a Flowchart,
    /// The position of each input among `values`.
    inputs: Vec<usize>,
    values: Parameters,
    /// The tables under `values`, kept for as long as the design stays the same.
    plan: Option<Arc<Plan>>,
    run: Run,
    names: Arc<[String]>,
    metrics: Vec<Metric>,
}

impl Runner for FlowchartRunner<'_> {
    fn run(&mut self, values: &[Value], seed: u64) -> Outcome {
        for (&input, value) in self.inputs.iter().zip(values) {
            if self.values[input] != *value {
                (self.values[input], self.plan) = (value.clone(), None);
            }
        }
        let plan = match &self.plan {
            Some(plan) => plan,
            None => self.plan.insert(self.flowchart.plan(&self.values)?),
        };
        self.run.simulate(plan, seed).map_err(|error| error.at(&plan.place))?;
        let values = self.metrics.iter().map(|metric| metric.value(plan, &self.run)).collect();
        Ok(Metrics { names: self.names.clone(), values })
    }
}
