//! A response for each output of some runs, and its file.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use simprove_core::space::{Decision, Domain};
use simprove_core::{Error, Parameters, Place, Result, Value, json, names, text};

use crate::response::Fit;
use crate::{Response, Runs, Sensitivity, sensitivity};

const FORMAT: &str = "simprove-surrogate";
const VERSION: u32 = 1;
const MAX_MEGABYTES: u64 = 512;

/// A cheap stand-in for a simulation, learnt from some of its runs.
///
/// ```
/// use simprove_core::space::Decision;
/// use simprove_surrogate::{Runs, Surrogate};
///
/// let mut runs = Runs::new(vec![Decision::real("x", 0.0, 1.0)], vec!["y".into()]);
/// for x in (0..12).map(|i| f64::from(i) / 11.0) {
///     runs.push([x].into_iter().collect(), None, &[(6.0 * x).sin()]);
/// }
/// let surrogate = Surrogate::fit(runs, 0)?;
/// let forecast = surrogate.response("y")?.predict(&[0.5], Default::default())?[0];
/// assert!((forecast.mean - 3.0_f64.sin()).abs() < 1e-3);
/// # Ok::<(), simprove_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Surrogate {
    runs: Runs,
    responses: Vec<Arc<Response>>,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    format: String,
    runs: Cow<'a, Runs>,
    fits: Vec<Fit>,
}

impl Surrogate {
    /// Learns every output. `seed` decides the starts of the search for hyperparameters.
    pub fn fit(runs: Runs, seed: u64) -> Result<Self> {
        Self::build(runs, Vec::new(), seed)
    }

    fn build(runs: Runs, fits: Vec<Fit>, seed: u64) -> Result<Self> {
        runs.check()?;
        let mut fits = fits.into_iter();
        let response = |output| Response::new(&runs, output, fits.next(), seed).map(Arc::new);
        let responses = (0..runs.outputs.len()).map(response).collect::<Result<_>>()?;
        Ok(Self { runs, responses })
    }

    /// Writes the runs and what was learnt from them as JSON.
    pub fn save(&self, path: &Path) -> Result<()> {
        let stored = Stored {
            format: format!("{FORMAT}-v{VERSION}"),
            runs: Cow::Borrowed(&self.runs),
            fits: self.responses.iter().map(|response| response.fit().clone()).collect(),
        };
        text::write_whole(path, |file| Ok(serde_json::to_writer(file, &stored)?))
    }

    /// Reads what [`save`](Self::save) wrote, without fitting again.
    pub fn load(path: &Path) -> Result<Self> {
        let (text, file) = (text::read(path, MAX_MEGABYTES)?, Place::file(path));
        let Stored { runs, fits, .. } = json::read_versioned(&text, FORMAT, VERSION, &file)?;
        Self::build(runs.into_owned(), fits, 0)
            .map_err(|error| error.context("the file is damaged").at(&file))
    }

    /// The inputs, with the ranges that were sampled.
    pub fn inputs(&self) -> &[Decision] {
        &self.runs.inputs
    }

    /// The names of the outputs.
    pub fn outputs(&self) -> &[String] {
        &self.runs.outputs
    }

    /// What it learnt from.
    pub fn runs(&self) -> &Runs {
        &self.runs
    }

    /// Whether its designs share seeds without the replications that would tell their error.
    pub fn misses_seed_error(&self) -> bool {
        self.runs.share_seeds()
            && !self.responses.iter().all(|response| response.knows_seed_error())
    }

    /// The surrogate of one output.
    pub fn response(&self, output: &str) -> Result<&Arc<Response>> {
        Ok(&self.responses[names::find("output", output, self.outputs())?])
    }

    /// The Sobol indices and main effects of one output.
    pub fn sensitivity(&self, output: &str) -> Result<Sensitivity> {
        let response = self.response(output)?;
        sensitivity(self.inputs(), &|points| response.predict_mean(points))
    }

    /// The coordinates of a point. Parameters that are not inputs are passed over.
    pub fn point(&self, parameters: &Parameters) -> Result<Vec<f64>> {
        let coordinate = |input: &Decision| {
            let missing = || Error::input(format!("`{}` has no value", input.name)).fix("add one");
            coordinate(input, parameters.get(&input.name).ok_or_else(missing)?)
        };
        self.inputs().iter().map(coordinate).collect()
    }

    /// The inputs in which a point lies beyond the sampled range, where predictions are guesses.
    pub fn outside(&self, point: &[f64]) -> Vec<String> {
        let inputs = self.inputs();
        let is_outside = |&i: &usize| match &inputs[i].domain {
            Domain::Range(range) => !(range.low..=range.high).contains(&point[i]),
            Domain::Choices { .. } => !self.runs.designs().any(|design| design[i] == point[i]),
        };
        (0..inputs.len()).filter(is_outside).map(|i| inputs[i].name.clone()).collect()
    }
}

/// Unlike a design, a point may lie between the steps of a range or beyond its ends.
fn coordinate(input: &Decision, value: &Value) -> Result<f64> {
    let Domain::Range(range) = &input.domain else {
        return input.coordinate(value).map_err(|_| {
            Error::input(format!("`{}` was never `{value}` in the runs", input.name))
                .fix(format!("use {input}"))
        });
    };
    let wanted = if range.log { "a positive number" } else { "a number" };
    value.number().filter(|&x| x.is_finite() && (x > 0.0 || !range.log)).ok_or_else(|| {
        Error::input(format!("`{}` cannot be `{value}`", input.name))
            .fix(format!("give it {wanted}"))
    })
}
