//! How good a surrogate is, what matters to it, and what it predicts.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use simprove_core::space::{Decision, Domain};
use simprove_core::text::{counted, readable};
use simprove_core::{Parameters, Result, Value, table};
use simprove_surrogate::{Accuracy, Forecast, Sensitivity, Surrogate};

use crate::{Stored, Tally};

/// The check of a surrogate, the ranking of its inputs, and its predictions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SurrogateResult {
    /// The name and version of this format.
    pub format: String,
    /// The inputs, with the ranges that were sampled.
    pub inputs: Vec<Decision>,
    /// For each output, how well each of `designs` is predicted from the others.
    pub accuracy: IndexMap<String, Accuracy>,
    /// For each output, how it depends on the inputs.
    pub sensitivity: IndexMap<String, Sensitivity>,
    /// The points that were asked about.
    pub predictions: Vec<PointForecast>,
    /// What a reader must know.
    pub notes: Vec<String>,
    /// The runs and failures, and what is needed to reproduce them.
    #[serde(flatten)]
    pub tally: Tally,
    /// The distinct designs that it learnt from.
    pub designs: Vec<Parameters>,
}

impl Stored for SurrogateResult {
    const FORMAT: &str = "simprove-surrogate-result";
    const VERSION: u32 = 1;
}

/// What a surrogate expects at one point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PointForecast {
    /// The point.
    pub parameters: Parameters,
    /// The true mean of each output, with its interval.
    pub outputs: IndexMap<String, Forecast>,
    /// The inputs in which the point lies outside the sampled range. If there are any, the
    /// prediction is a guess.
    pub outside: Vec<String>,
}

impl SurrogateResult {
    /// Below this leave-one-out R², predictions are not to be relied on.
    pub const LEAST_R2: f64 = 0.8;

    pub(super) fn new(
        surrogate: &Surrogate,
        points: Option<&[f64]>,
        tally: Tally,
        notes: Vec<String>,
    ) -> Result<Self> {
        let (inputs, points) = (surrogate.inputs(), points.unwrap_or_default());
        let unpredicted = |point: &[f64]| PointForecast {
            parameters: parameters(inputs, point),
            outputs: IndexMap::new(),
            outside: surrogate.outside(point),
        };
        let mut result = Self {
            format: Self::format(),
            inputs: inputs.to_vec(),
            accuracy: IndexMap::new(),
            sensitivity: IndexMap::new(),
            predictions: points.chunks(inputs.len()).map(unpredicted).collect(),
            designs: surrogate.runs().designs().map(|design| parameters(inputs, design)).collect(),
            notes,
            tally,
        };
        for output in surrogate.outputs() {
            let (response, confidence) = (surrogate.response(output)?, result.tally.confidence);
            result.accuracy.insert(output.clone(), response.accuracy(confidence));
            result.sensitivity.insert(output.clone(), surrogate.sensitivity(output)?);
            let forecasts = response.predict(points, confidence)?;
            for (point, forecast) in result.predictions.iter_mut().zip(forecasts) {
                point.outputs.insert(output.clone(), forecast);
            }
        }
        result.add_notes(surrogate);
        Ok(result)
    }

    fn add_notes(&mut self, surrogate: &Surrogate) {
        for (output, accuracy) in self.accuracy.iter().filter(|pair| pair.1.r2 < Self::LEAST_R2) {
            self.notes.push(format!(
                "`{output}` is predicted poorly (R² {}): add designs or replications before relying \
                 on it or on its ranking of inputs.",
                readable(accuracy.r2, 2)
            ));
        }
        if surrogate.misses_seed_error() {
            let note = "Designs share seeds but have no replications, so the error of those seeds \
                        is unknown and the intervals leave it out. Give each run its own seed.";
            self.notes.push(note.into());
        }
        let outside = self.predictions.iter().filter(|point| !point.outside.is_empty()).count();
        if outside > 0 {
            let points = counted(outside, "point");
            self.notes.push(format!("Outside the sampled ranges, and so only guessed: {points}."));
        }
    }

    pub(super) fn write_predictions(&self, path: &Path) -> Result<()> {
        let mut header: Vec<String> = self.inputs.iter().map(|input| input.name.clone()).collect();
        for output in self.accuracy.keys() {
            header.extend(["", ".low", ".high"].map(|end| format!("{output}{end}")));
        }
        header.push("outside".into());
        table::write(path, &header, |table| {
            self.predictions.iter().try_for_each(|point| {
                for value in point.parameters.values() {
                    table.value(value);
                }
                for forecast in point.outputs.values() {
                    table.number(forecast.mean).number(forecast.low).number(forecast.high);
                }
                table.text(&point.outside.join(" ")).end_row()
            })
        })
    }
}

/// A point may lie between two whole numbers, and is then not rounded.
fn parameters(inputs: &[Decision], point: &[f64]) -> Parameters {
    let value = |input: &Decision, x: f64| match input.domain {
        Domain::Range(_) if x.fract() != 0.0 || x.abs() > 9e15 => Value::Float(x),
        _ => input.value(x),
    };
    inputs.iter().zip(point).map(|(input, &x)| (input.name.clone(), value(input, x))).collect()
}
