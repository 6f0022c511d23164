//! Benchmarks: solvers × problems × macroreplications, scored by code that no solver can reach.
//!
//! ```
//! use simprove::bench::{Suite, Supplied, bench};
//! use simprove::{Options, json};
//!
//! let keys = json!({"problems": ["braess"], "solvers": ["msa", "fw", "bfw"], "sp_calls": 50});
//! let suite = Suite::from_node(&keys.into(), &Supplied::default())?;
//! let (result, _runs) = bench(&suite, None, &mut Options::default())?;
//! assert_eq!(result.profile.unwrap().ranking[0].solver, "bfw");
//! # Ok::<(), simprove::Error>(())
//! ```

mod assignment;
mod entrant;
mod journal;
mod outside;
mod pairs;
mod schedule;
mod simulation;
mod suite;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use simprove_core::{Error, Result};
pub use simprove_profiles as profiles;
use simprove_profiles::run::{Columns, Reading, Shard, gather};
use simprove_profiles::{Analysis, Run, analyse};

pub use assignment::Assignment;
pub use entrant::{Arena, Contestant, Entrant};
pub use outside::{SOLVER_WORKER, pickled_solver};
pub use simulation::Optimization;
pub use suite::{Outline, Suite, Supplied};

use crate::{Options, Stored, folder};
use journal::Journal;

/// The file that holds the profiles in TABenchmark's schema.
pub const PROFILES: &str = "profiles.json";

/// What a benchmark left behind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BenchResult {
    /// The kind and version of this result.
    pub format: String,
    /// The CSV file and the manifest of each problem.
    pub files: Vec<PathBuf>,
    /// The part of the suite that was run, unless it was all.
    pub shard: Option<Shard>,
    /// How many runs of a solver on a problem the files hold.
    pub traces: usize,
    /// How many of them were taken from the journal.
    pub resumed: usize,
    /// The profiles and the ranking. A shard has none.
    pub profile: Option<Analysis>,
    /// What else the reader should know.
    pub notes: Vec<String>,
}

impl Stored for BenchResult {
    const FORMAT: &str = "simprove-bench";
    const VERSION: u32 = 1;
}

impl Stored for Analysis {
    const FORMAT: &str = "simprove-profile";
    const VERSION: u32 = 1;
}

/// Reads `i/n`. Parts count from 1, and 0 is the same as n, so a job array may start at either.
pub fn parse_shard(typed: &str) -> Result<Shard> {
    let numbers = typed
        .split_once('/')
        .and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
    match numbers {
        Some((index, of @ 1..=100_000_u64)) if index <= of => {
            Ok(Shard { index: if index == 0 { of } else { index }, of })
        }
        _ => Err(Error::input(format!("`{typed}` is not a shard"))
            .fix("write i/n, such as 2/8, with i from 1 to n")),
    }
}

/// Runs a suite, or one shard of it, and returns the result with the certified rows.
///
/// With `options.out` it writes the run pairs, the journal and the results there. Apart from
/// wall times, the rows depend neither on the workers nor on shards and interruptions.
pub fn bench(
    suite: &Suite,
    shard: Option<Shard>,
    options: &mut Options,
) -> Result<(BenchResult, Vec<Run>)> {
    let shard = shard.filter(|shard| shard.of > 1);
    let plan = schedule::Plan::new(suite, shard.as_ref());
    let mut journal =
        Journal::open(options.out.as_deref(), shard.as_ref(), options.resume, &plan.keys())?;
    let resumed = plan.traces.iter().filter(|job| journal.get(&job.key).is_some()).count();
    schedule::carry_out(suite, &plan, &mut journal, options)
        .inspect_err(|_| journal.discard_if_empty())?;
    let runs = pairs::assemble(suite, &plan, &journal, shard.as_ref())?;
    let mut result = BenchResult {
        format: BenchResult::format(),
        files: Vec::new(),
        shard,
        traces: plan.traces.len(),
        resumed,
        profile: None,
        notes: suite.notes.clone(),
    };
    if let Some(out) = &options.out {
        result.files = pairs::write(&runs, out)?;
        journal.replace_files(&result.files)?;
    }
    if result.shard.is_none() {
        match on_threads(schedule::threads(options), || analyse(&runs, &suite.ranking)) {
            Ok(analysis) => result.profile = Some(analysis),
            Err(refusal) => result.notes.push(format!("The runs cannot be ranked: {refusal}")),
        }
    }
    if let (Some(out), None) = (&options.out, &result.shard) {
        result
            .profile
            .iter()
            .try_for_each(|analysis| analysis.artifact().write(&out.join(PROFILES)))?;
        folder::save_result(out, &result)?;
    }
    Ok((result, runs))
}

/// Reads run files and folders, and profiles them on `threads` threads.
pub fn profile(
    paths: &[PathBuf],
    columns: Option<Columns>,
    options: &profiles::Options,
    threads: usize,
) -> Result<Analysis> {
    let reading = Reading { columns, only: Some(options.measure.clone()) };
    on_threads(threads, || analyse(&gather(paths, &reading)?, options))
}

/// Writes `profiles.json` and `result.json` into a folder that holds no results yet.
pub fn save_profile(analysis: &Analysis, out: &Path) -> Result<()> {
    if out.join(PROFILES).exists() {
        return Err(folder::taken(out, PROFILES));
    }
    folder::claim(out)?;
    analysis.artifact().write(&out.join(PROFILES))?;
    folder::save_result(out, analysis)
}

/// Does `work`, such as [`analyse`], on this many threads; 0 stands for one on each core.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::failed(format!("cannot start the workers: {cause}")))?.install(work)
}
