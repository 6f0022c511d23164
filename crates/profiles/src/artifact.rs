//! `profiles.json`, in TABenchmark's schema.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};
use simprove_core::{Place, Result, text};

use crate::{Profile, Run};

const SCHEMA: &str = "tabench-profiles-v1";

/// Profiles with the protocol and the runs behind them. It is strict JSON: a censored value is the
/// string `"Infinity"`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Artifact {
    schema: String,
    tabench_version: String,
    /// The constants of the computation.
    pub protocol: Map<String, Json>,
    /// One entry for each run, as [`provenance`] gives it.
    pub provenance: Vec<Json>,
    /// Each kind of profile.
    pub profiles: IndexMap<String, Profile>,
}

impl Artifact {
    /// A document in the current schema.
    pub fn new(
        profiles: IndexMap<String, Profile>,
        protocol: Map<String, Json>,
        provenance: Vec<Json>,
    ) -> Self {
        // The release of TABenchmark whose files this one matches.
        let tabench_version = "0.2.0".into();
        Self { schema: SCHEMA.into(), tabench_version, protocol, provenance, profiles }
    }

    /// Writes the file.
    pub fn write(&self, path: &Path) -> Result<()> {
        text::write_whole(path, |file| Ok(serde_json::to_writer_pretty(file, self)?))
    }

    /// Reads the file. Another schema, a NaN or a malformed curve is refused.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            schema: String,
        }
        let (text, place) = (text::read(path, 1024)?, Place::file(path));
        let damaged = |cause: serde_json::Error| {
            place
                .line(cause.line() as u64)
                .error(format!("this is not a whole profiles file: {cause}"))
        };
        let Head { schema } = serde_json::from_str(&text).map_err(damaged)?;
        if schema != SCHEMA {
            let cause = format!("its schema is `{schema}`, and this simprove reads `{SCHEMA}`");
            return Err(place.error(cause).fix("check the path, or upgrade simprove"));
        }
        serde_json::from_str(&text).map_err(damaged)
    }
}

/// What identifies a run: its scenario, budget and seed, and the code that made it.
pub fn provenance(run: &Run) -> Json {
    let keys = ["scenario", "scenario_hash", "scenario_family", "budget", "seed", "macroreps"];
    let mut entry: Json =
        keys.into_iter().map(|key| (key, run.manifest().get(key).clone())).collect();
    entry["git_commit"] = json!(run.manifest().get("environment")["git_commit"]);
    entry
}
