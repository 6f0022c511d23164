//! One problem's checkpoints: in memory, and as a CSV file with its manifest.

mod builder;
mod columns;
mod gather;
mod manifest;
mod read;
mod verify;
mod write;

use std::borrow::Cow;
use std::ops::Range;

use indexmap::IndexMap;
use simprove_core::{Error, Place, Result, names};

pub use builder::Builder;
pub use columns::Columns;
pub use gather::gather;
pub use manifest::{Anchors, Candidate, Manifest, Normalisation, Shard};
pub use read::Reading;

/// A cell that does not apply. It is a NaN, so it censors like one, but it is written as a blank.
pub const BLANK: f64 = f64::from_bits(0x7ff8_0000_0000_b1a2);

/// Whether a cell is [`BLANK`].
pub fn is_blank(cell: f64) -> bool {
    cell.to_bits() == BLANK.to_bits()
}

/// The numeric columns of a traffic run, in TABenchmark's order.
pub const TRAFFIC_COLUMNS: [&str; 25] = [
    "iterations",
    "sp_calls",
    "wall_ms",
    "tstt",
    "sptt",
    "relative_gap",
    "average_excess_cost",
    "beckmann_objective",
    "node_balance_residual",
    "feasible",
    "sue_fixed_point_residual",
    "sue_residual_se",
    "sue_residual_floor",
    "so_relative_gap",
    "so_average_excess_cost",
    "tstt_mc",
    "sptt_mc",
    "realized_demand",
    "flow_rmse_vs_reference",
    "self_relative_gap",
    "self_sue_residual",
    "self_so_relative_gap",
    "self_realized_demand",
    "proportionality_residual",
    "pas_proportionality_max",
];

/// The means of equal parts of a recommendation's post-replications, which the bootstrap redraws.
pub const BATCH_COLUMNS: [&str; 10] = [
    "batch_1", "batch_2", "batch_3", "batch_4", "batch_5", "batch_6", "batch_7", "batch_8",
    "batch_9", "batch_10",
];

/// The checkpoints of several solvers on one problem.
#[derive(Clone, Debug)]
pub struct Run {
    manifest: Manifest,
    place: Place,
    solvers: Vec<String>,
    traces: Vec<Trace>,
    /// An empty column is all blank. One that cannot be used holds the reason.
    columns: IndexMap<String, Result<Vec<f64>>>,
    checksum: u64,
}

/// The rows of one solver in one macroreplication.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The solver's position in [`Run::solvers`].
    pub solver: usize,
    /// The macroreplication.
    pub macrorep: u64,
    /// Its rows, of which there is at least one.
    pub rows: Range<usize>,
}

impl Run {
    /// What the run says about itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The solvers that have rows, in order of first appearance.
    pub fn solvers(&self) -> &[String] {
        &self.solvers
    }

    /// The traces, by solver and then by macroreplication.
    pub fn traces(&self) -> &[Trace] {
        &self.traces
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.traces.last().map_or(0, |trace| trace.rows.end)
    }

    /// The numeric columns that can be used. Those that are all blank are empty.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.columns.iter().filter_map(|(name, cells)| Some((&**name, &**cells.as_ref().ok()?)))
    }

    /// The cells of a column. `what` says what it is wanted as: "metric".
    pub fn column(&self, what: &str, name: &str) -> Result<Cow<'_, [f64]>> {
        let known: Vec<&String> = self.columns.keys().collect();
        let found = names::find(what, name, &known).map_err(|error| error.at(&self.place))?;
        Ok(match self.columns[found].as_ref().map_err(Error::clone)? {
            cells if cells.is_empty() => vec![BLANK; self.rows()].into(),
            cells => cells.into(),
        })
    }

    /// A column that is there and not all blank.
    pub(crate) fn filled(&self, name: &str) -> Option<&[f64]> {
        self.columns.get(name)?.as_deref().ok().filter(|cells| !cells.is_empty())
    }

    pub(crate) fn traces_of(&self, solver: &str) -> &[Trace] {
        let Some(solver) = self.solvers.iter().position(|name| name == solver) else { return &[] };
        let from = self.traces.partition_point(|trace| trace.solver < solver);
        &self.traces[from..self.traces.partition_point(|trace| trace.solver <= solver)]
    }

    /// A bad-input error that names the file, or else the scenario.
    pub(crate) fn error(&self, cause: impl Into<String>) -> Error {
        let error = self.place.error(cause);
        match self.place.file {
            Some(_) => error,
            None => error.context(format!("scenario `{}`", self.manifest.scenario())),
        }
    }

    /// Whether counting both would count the same evidence twice.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let same = |key| self.manifest.get(key) == other.manifest.get(key);
        let seed_is_idle = || self.solvers.iter().all(|name| self.manifest.is_deterministic(name));
        let identified = self.manifest.get("scenario_hash").is_string();
        same("scenario")
            && same("scenario_hash")
            && (self.checksum == other.checksum || (identified && (same("seed") || seed_is_idle())))
    }
}
