//! What the commands that run a model share: their flags, their folder and Ctrl-C.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::Args;
use simprove::{Error, ErrorKind, Interrupt, Options, Result, Study, Workers, folder};

use crate::output::Output;
use crate::progress::Meter;

const MAX_WORKERS: u64 = 4096;
static INTERRUPT: OnceLock<Interrupt> = OnceLock::new();

/// The first Ctrl-C asks a job that can stop cleanly to do so. Any other ends the program.
pub fn handle_ctrl_c() {
    drop(ctrlc::set_handler(|| {
        if INTERRUPT.get().is_none_or(Interrupt::raise) {
            std::process::exit(130);
        }
    }));
}

/// The flag that Ctrl-C raises from now on, instead of ending the program.
pub fn interrupt() -> Interrupt {
    INTERRUPT.get_or_init(Interrupt::default).clone()
}

/// The flags of every command that computes.
#[derive(Args)]
pub struct Compute {
    /// The seed of all random numbers [default: the study's, or 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How many things to do at once; the result is the same [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_WORKERS))]
    workers: Option<u64>,
}

impl Compute {
    pub fn workers(&self) -> NonZeroUsize {
        let given = self.workers.and_then(|count| NonZeroUsize::new(count as usize));
        given.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    /// The study with the seed that was asked for.
    pub fn seeded(&self, study: Study) -> Study {
        Study { seed: self.seed.unwrap_or(study.seed), ..study }
    }

    /// Options with these workers, progress and Ctrl-C, and no folder.
    pub fn options(&self) -> Options {
        let mut meter = Meter::new();
        Options {
            workers: Workers::Threads(self.workers()),
            interrupt: interrupt(),
            progress: Some(Box::new(move |progress| meter.show_runs(progress))),
            ..Options::default()
        }
    }
}

/// The flag that overrides a study's budget.
#[derive(Args)]
pub struct Runs {
    /// The most runs in all, confirmation and validation included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=simprove::MAX_RUNS as u64))]
    runs: Option<u64>,
}

impl Runs {
    pub fn apply(&self, study: &mut Study) {
        if let Some(runs) = self.runs {
            (study.runs, study.settings.budget) = (Some(runs as usize), None);
        }
    }
}

/// The flags of every command that leaves a folder of results.
#[derive(Args)]
pub struct Saving {
    /// The folder for the results [default: a new one under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Continue the job in that folder [default folder: this study's latest]
    #[arg(long)]
    resume: bool,
}

impl Saving {
    /// Does `job`, which prints its own result, in the folder for the input file `source`. Then
    /// it says where the results are, or how to continue.
    pub fn in_folder(
        &self,
        source: &Path,
        compute: &Compute,
        output: &Output,
        job: impl FnOnce(Options) -> Result<()>,
    ) -> Result<()> {
        let (parent, name) = (Path::new("results"), folder_name(source));
        let out = match &self.out {
            Some(out) => out.clone(),
            None if self.resume => folder::last_numbered(parent, &name).ok_or_else(|| {
                Error::input(format!("there is no folder results/{name}-N to resume"))
                    .fix("name the folder with --out DIR")
            })?,
            None => folder::create_numbered(parent, &name)?,
        };
        let is_ours = self.out.is_none() || !out.exists();
        let ended =
            job(Options { out: Some(out.clone()), resume: self.resume, ..compute.options() });
        match ended {
            Ok(()) => {
                output.remark(&format!("\nResults are in {}", out.display()));
                Ok(())
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                let command = self.resume_command(&out, output);
                Err(Error::new(error.kind(), format!("\nInterrupted. Continue with: {command}")))
            }
            Err(error) => {
                // Only an empty folder can be removed this way.
                drop(is_ours.then(|| std::fs::remove_dir(&out)));
                Err(error)
            }
        }
    }

    fn resume_command(&self, out: &Path, output: &Output) -> String {
        let typed = output.arguments.iter().skip(1).map(|word| word.to_string_lossy());
        let mut words: Vec<_> = ["simprove".into()].into_iter().chain(typed).collect();
        if self.out.is_none() {
            words.extend(["--out".into(), out.to_string_lossy()]);
        }
        words.extend((!self.resume).then(|| "--resume".into()));
        shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default()
    }
}

/// The file's name or, for a `study.yaml`, that of the folder it is in.
fn folder_name(source: &Path) -> String {
    let stem = source.file_stem().filter(|stem| !stem.eq_ignore_ascii_case("study"));
    let name = stem.or_else(|| source.parent()?.file_name());
    name.map_or("study".into(), |name| name.to_string_lossy().into_owned())
}
