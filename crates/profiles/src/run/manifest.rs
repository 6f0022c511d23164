//! What a run says about itself. TABenchmark's manifests and ours share their keys.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use simprove_core::json::{self, Real};
use simprove_core::{Error, Place, Result, text};

/// A manifest. Keys that are absent read as null.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Manifest(Json);

/// The `anchors` of a simulation problem, between which progress is measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchors {
    /// Whether larger values are better.
    pub maximize: bool,
    /// Batch means of the objective at the start.
    pub start: Vec<f64>,
    /// The best value, if it is known beforehand.
    pub known_best: Option<f64>,
}

/// The `best` feasible recommendation of one trace, which stands in for an unknown optimum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// Its post-replicated mean, by which it is chosen.
    pub objective: f64,
    /// Its batch means on the seeds of the start, which took no part in that choice.
    pub fresh: Vec<f64>,
}

/// The `shard` key of a pair that holds only some of a run's traces.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part this is, from 1.
    pub index: u64,
    /// How many parts there are.
    pub of: u64,
}

/// The values that become 1 and 0 on a progress curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normalisation {
    /// f(x0).
    pub start: Real,
    /// f*.
    pub best: Real,
    /// Whether larger values are better.
    pub maximize: bool,
    /// Whether f* is only the best that these solvers found, and so moves when others are added.
    pub best_is_empirical: bool,
}

impl Normalisation {
    /// (f − f*) / (f(x0) − f*). Worse is always higher, also if the start beats f* by being
    /// infeasible.
    pub fn progress(&self, value: f64) -> f64 {
        let (start, best) = (self.start.0, self.best.0);
        let shortfall = if self.maximize { best - value } else { value - best };
        shortfall / (start - best).abs().max(1e-12 * best.abs()).max(1e-100)
    }
}

impl Manifest {
    /// The name and version of our manifests, which TABenchmark's lack.
    pub const FORMAT: &str = "simprove-run-v1";

    /// The manifest that a JSON object spells.
    pub fn new(json: Json) -> Result<Self> {
        let manifest = Self(json);
        let is_object = |json: &Json| json.is_object() || json.is_null();
        let limits = manifest.get("budget").as_object().into_iter().flat_map(Map::values);
        let wrong = [
            ("it", manifest.0.is_object()),
            ("`budget`", is_object(manifest.get("budget"))),
            ("`budget`", limits.into_iter().all(|limit| limit.is_number() || limit.is_null())),
            ("`models`", is_object(manifest.get("models"))),
            ("`anchors`", manifest.get("anchors").is_null() || manifest.anchors().is_some()),
            ("`shard`", manifest.get("shard").is_null() || manifest.shard().is_some()),
        ];
        match wrong.iter().find(|check| !check.1) {
            Some((part, _)) => {
                Err(Error::input(format!("the manifest is garbled: {part} has the wrong form")))
            }
            None => Ok(manifest),
        }
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let (text, place) = (text::read(path, 256)?, Place::file(path));
        let json: Json = serde_json::from_str(&text).map_err(|cause| {
            let line = place.line(cause.line() as u64);
            line.error(format!("the manifest is cut off or garbled: {cause}")).fix("copy it again")
        })?;
        if json.get("format").is_some() {
            json::read_versioned::<serde::de::IgnoredAny>(&text, "simprove-run", 1, &place)?;
        }
        Self::new(json).map_err(|error| error.at(&place))
    }

    /// The value of a key.
    pub fn get(&self, key: &str) -> &Json {
        &self.0[key]
    }

    pub(super) fn set(&mut self, key: &str, value: impl Into<Json>) {
        self.0[key] = value.into();
    }

    /// The problem's name.
    pub fn scenario(&self) -> &str {
        self.get("scenario").as_str().unwrap_or("unnamed")
    }

    /// The declared limit on an axis.
    pub fn budget(&self, axis: &str) -> Option<f64> {
        self.get("budget")[axis].as_f64().filter(|&limit| limit > 0.0)
    }

    /// The solvers that it declares, with their descriptions.
    pub(crate) fn solvers(&self) -> impl Iterator<Item = (&String, &Json)> {
        ["models", "estimators"].into_iter().filter_map(|key| self.get(key).as_object()).flatten()
    }

    /// The entries of `runs`: one for each trace.
    pub(crate) fn traces(&self) -> &[Json] {
        self.get("runs").as_array().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn capability(&self, solver: &str, name: &str) -> &Json {
        &self.get("models")[solver]["capabilities"][name]
    }

    /// Whether one macroreplication says all there is to know about this solver.
    pub(crate) fn is_deterministic(&self, solver: &str) -> bool {
        self.capability(solver, "deterministic") == true
    }

    /// The column on which this kind of run is ranked.
    pub fn default_metric(&self) -> &str {
        let optimises_system =
            |(name, _): (&String, _)| self.capability(name, "paradigm") == "static_so";
        if let Some(metric) = self.get("metric").as_str() {
            metric
        } else if !self.get("scenario_sue_theta").is_null() {
            "sue_fixed_point_residual"
        } else if self.solvers().next().is_some() && self.solvers().all(optimises_system) {
            "so_relative_gap"
        } else {
            "relative_gap"
        }
    }

    /// Whether a column mapping has said that larger values of this column are better.
    pub(crate) fn maximizes(&self, column: &str) -> bool {
        self.get("maximize") == true && column.eq_ignore_ascii_case(self.default_metric())
    }

    /// The column in which this kind of run counts work.
    pub fn default_axis(&self) -> &str {
        self.get("axis").as_str().unwrap_or("sp_calls")
    }

    pub(crate) fn anchors(&self) -> Option<Anchors> {
        let usable = |anchors: &Anchors| !anchors.start.is_empty();
        Anchors::deserialize(self.get("anchors")).ok().filter(usable)
    }

    pub(crate) fn shard(&self) -> Option<Shard> {
        let usable = |shard: &Shard| (1..=shard.of).contains(&shard.index);
        Shard::deserialize(self.get("shard")).ok().filter(usable)
    }

    /// The anchors, with batch means for f*: one if it is known, else those of the best candidate.
    pub(crate) fn anchor_batches(&self) -> Option<(Anchors, Vec<f64>)> {
        let anchors = self.anchors()?;
        let sign = if anchors.maximize { -1.0 } else { 1.0 };
        let found = || {
            let candidates =
                self.traces().iter().filter_map(|t| Candidate::deserialize(&t["best"]).ok());
            candidates
                .filter(|candidate| candidate.fresh.len() == anchors.start.len())
                .min_by(|a, b| (sign * a.objective).total_cmp(&(sign * b.objective)))
                .map_or_else(|| anchors.start.clone(), |candidate| candidate.fresh)
        };
        let best = anchors.known_best.map_or_else(found, |known| vec![known]);
        Some((anchors, best))
    }

    /// How a simulation problem's objective becomes progress.
    pub fn normalisation(&self) -> Option<Normalisation> {
        let (anchors, best) = self.anchor_batches()?;
        let mean = |batches: &[f64]| Real(batches.iter().sum::<f64>() / batches.len() as f64);
        Some(Normalisation {
            start: mean(&anchors.start),
            best: mean(&best),
            maximize: anchors.maximize,
            best_is_empirical: anchors.known_best.is_none(),
        })
    }
}

/// The solver and macroreplication of an entry of `runs`.
pub(crate) fn trace_of(entry: &Json) -> Option<(&str, u64)> {
    let written = || entry["macrorep"].as_str()?.trim_start_matches('m').parse().ok();
    Some((entry["model"].as_str()?, entry["macrorep"].as_u64().or_else(written)?))
}
