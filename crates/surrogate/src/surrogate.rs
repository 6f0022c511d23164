//! A response for each output of some runs, and its file.

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use simprove_core::space::{Decision, Domain};
use simprove_core::{Place, Result, json, names, text};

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
/// let surrogate = Surrogate::fit(runs, 0, std::num::NonZeroUsize::MIN)?;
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
    /// Learns every output, at most `workers` at a time. `seed` decides the starts of the search
    /// for hyperparameters.
    pub fn fit(runs: Runs, seed: u64, workers: NonZeroUsize) -> Result<Self> {
        runs.check()?;
        let learn = |outputs: &[usize]| -> Vec<Result<Arc<Response>>> {
            outputs
                .iter()
                .map(|&output| Response::new(&runs, output, None, seed).map(Arc::new))
                .collect()
        };
        let outputs: Vec<usize> = (0..runs.outputs.len()).collect();
        let responses = std::thread::scope(|scope| {
            let shares = outputs.chunks(outputs.len().div_ceil(workers.get()).max(1));
            let threads: Vec<_> = shares.map(|share| scope.spawn(|| learn(share))).collect();
            let learnt =
                threads.into_iter().map(|thread| thread.join().expect("a fit does not panic"));
            learnt.flatten().collect::<Result<_>>()
        })?;
        Ok(Self { runs, responses })
    }

    fn rebuild(runs: Runs, fits: Vec<Fit>) -> Result<Self> {
        runs.check()?;
        let mut fits = fits.into_iter();
        let response = |output| Response::new(&runs, output, fits.next(), 0).map(Arc::new);
        let responses = (0..runs.outputs.len()).map(response).collect::<Result<_>>()?;
        Ok(Self { runs, responses })
    }

    /// The runs and what was learnt from them.
    pub fn to_json(&self) -> String {
        let stored = Stored {
            format: format!("{FORMAT}-v{VERSION}"),
            runs: Cow::Borrowed(&self.runs),
            fits: self.responses.iter().map(|response| response.fit().clone()).collect(),
        };
        serde_json::to_string(&stored).expect("memory takes any JSON")
    }

    /// Reads that JSON, which came from `place`, without fitting again.
    pub fn from_json(json: &str, place: &Place) -> Result<Self> {
        let Stored { runs, fits, .. } = json::read_versioned(json, FORMAT, VERSION, place)?;
        Self::rebuild(runs.into_owned(), fits)
            .map_err(|error| error.context("the file is damaged").at(place))
    }

    /// Writes it to a file.
    pub fn save(&self, path: &Path) -> Result<()> {
        text::write_whole(path, |file| writeln!(file, "{}", self.to_json()))
    }

    /// Reads it from a file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_json(&text::read(path, MAX_MEGABYTES)?, &Place::file(path))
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
