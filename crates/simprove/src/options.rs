//! How a job is carried out. Nothing here changes its result.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use simprove_core::{Parameters, Result};

use crate::Evaluator;

/// Where runs go, where results go, and who is watching.
#[derive(Default)]
pub struct Options {
    /// Where runs are carried out.
    pub workers: Workers,
    /// The folder for the journal and the results. Without one, nothing is written.
    pub out: Option<PathBuf>,
    /// Whether to continue from the journal in that folder.
    pub resume: bool,
    /// Ends the job early when it is raised.
    pub interrupt: Interrupt,
    /// Called about ten times a second, on the calling thread.
    pub progress: Option<Watcher>,
}

/// Is shown how far a job has come.
pub type Watcher = Box<dyn FnMut(&Progress) + Send>;

/// Makes an evaluator whose runs measure the metrics that it is given.
pub type MakeEvaluator = Box<dyn FnMut(&[String]) -> Result<Box<dyn Evaluator>> + Send>;

/// Where runs are carried out.
pub enum Workers {
    /// On this many threads.
    Threads(NonZeroUsize),
    /// One at a time on the calling thread, as a function of an embedding language may need.
    Inline,
    /// Somewhere else, such as on a cluster.
    Custom(MakeEvaluator),
}

/// One thread for each core.
impl Default for Workers {
    fn default() -> Self {
        Self::Threads(std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN))
    }
}

/// A flag that any thread or signal handler may raise to stop a job.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Asks the job to stop. Returns whether that had been asked before.
    pub fn raise(&self) -> bool {
        self.0.swap(true, Ordering::SeqCst)
    }

    /// Whether the job has been asked to stop.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// How far a job has come.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// What it is doing, such as "search".
    pub phase: &'static str,
    /// The runs finished.
    pub done: usize,
    /// The runs planned, if that is known.
    pub total: Option<usize>,
    /// The runs that failed.
    pub failures: usize,
    /// The time since it began.
    pub elapsed: Duration,
    /// The time it may still take, at the pace so far.
    pub remaining: Option<Duration>,
    /// The design that leads, with the mean of its runs so far.
    pub best: Option<(Parameters, f64)>,
}
