//! Progress on standard error: one line that is redrawn on a terminal, and plain lines elsewhere.

use std::io::{IsTerminal, Write, stderr};
use std::time::Duration;

use simprove::core::text::{readable, with_decimals};
use simprove::{Progress, describe};

/// A job that is over within this time shows no progress.
const QUIET: Duration = Duration::from_secs(1);
const COLUMNS: usize = 79;

/// Shows a job's progress, and wipes it when dropped.
pub struct Meter {
    terminal: bool,
    next: Duration,
    drawn: bool,
}

impl Meter {
    pub fn new() -> Self {
        Self { terminal: stderr().is_terminal(), next: QUIET, drawn: false }
    }

    /// Shows the line that `text` makes, if one is due `elapsed` into the job.
    pub fn show(&mut self, elapsed: Duration, text: impl FnOnce() -> String) {
        if elapsed < self.next {
            return;
        }
        let text = text().replace(char::is_control, " ");
        if self.terminal {
            (self.next, self.drawn) = (elapsed + Duration::from_millis(90), true);
            drop(write!(stderr(), "\r{:COLUMNS$.COLUMNS$}", text));
        } else {
            self.next = elapsed + (elapsed / 2).clamp(2 * QUIET, 60 * QUIET);
            drop(writeln!(stderr(), "{text}"));
        }
    }

    /// Shows how far a job's runs have come.
    pub fn show_runs(&mut self, progress: &Progress) {
        self.show(progress.elapsed, || {
            let count = |runs: usize| with_decimals(runs as f64, 0);
            let total =
                progress.total.map(|total| format!("/{}", count(total))).unwrap_or_default();
            let runs = format!("{} {}{total} runs", progress.phase, count(progress.done));
            let failed =
                (progress.failures > 0).then(|| format!("{} failed", count(progress.failures)));
            let left = progress.remaining.map(|left| format!("{} left", duration(left)));
            let best = progress.best.as_ref().map(|(design, value)| {
                let design = describe(design.iter().map(|(name, value)| (&**name, value)));
                format!("best {} at {design}", readable(*value, 4))
            });
            let parts = [Some(runs.trim().into()), failed, left, best];
            parts.into_iter().flatten().collect::<Vec<String>>().join(", ")
        });
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.drawn {
            drop(write!(stderr(), "\r{:COLUMNS$}\r", ""));
        }
    }
}

fn duration(time: Duration) -> String {
    match time.as_secs() {
        seconds @ 0..100 => format!("{} s", seconds + 1),
        seconds @ 100..6000 => format!("{} min", seconds.div_ceil(60)),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}
