//! `simprove bench`

use std::path::{Path, PathBuf};

use simprove::bench::{Suite, Supplied, bench, parse_shard};
use simprove::core::document::{Content, Node};
use simprove::{Result, json};
use simprove_report::save_report;

use crate::job::{Compute, Saving};
use crate::output::Output;

/// Run solvers on problems, score them independently and rank them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  simprove bench --problems SSCONT-1,MM1-1          every built-in optimiser
  simprove bench --problems braess --solvers msa,fw,bfw --iterations 50
  simprove bench --problems study.yaml --solvers cem,mine.py:solve --runs 500
  simprove bench suite.yaml --out runs --shard 3/16   then: simprove profile runs --out ranking")]
pub struct Arguments {
    /// A suite file; the flags below replace its keys
    #[arg(required_unless_present = "problems")]
    suite: Option<PathBuf>,
    /// `testbed`, built-in problems, study files, or TNTP net files or folders
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    problems: Vec<String>,
    /// Built-in solvers, `all`, or file.py:function [default: all]
    #[arg(long, value_name = "X,Y", value_delimiter = ',')]
    solvers: Vec<String>,
    /// The budget on a simulation [default: the problem's own]
    #[arg(long, value_name = "N", conflicts_with_all = ["iterations", "sp_calls"])]
    runs: Option<u64>,
    /// The budget on a road network, in passes over all origins [default: 200]
    #[arg(long, value_name = "N")]
    sp_calls: Option<u64>,
    /// The budget on a road network, in iterations
    #[arg(long, value_name = "N")]
    iterations: Option<u64>,
    /// How often to run each random solver [default: 10]
    #[arg(long, value_name = "M")]
    macroreps: Option<u64>,
    /// The fresh runs that score each recommendation [default: 200, or the problem's own]
    #[arg(long, value_name = "N")]
    post_replications: Option<u64>,
    /// The threshold of the ranking [default: 0.1 for progress, 1e-4 for a gap]
    #[arg(long, value_name = "A")]
    alpha: Option<f64>,
    /// Run only this part of the suite, as one task of a job array
    #[arg(long, value_name = "I/N")]
    shard: Option<String>,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    compute: Compute,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<()> {
        let shard = self.shard.as_deref().map(parse_shard).transpose()?;
        let suite = Suite::from_node(&self.keys()?, &Supplied::default())?;
        let source = self.suite.as_deref().unwrap_or(Path::new("bench"));
        self.saving.in_folder(source, &self.compute, output, |mut options| {
            let (result, _) = bench(&suite, shard, &mut options)?;
            save_report(&result, options.out.as_deref())?;
            output.print(&result, || simprove_report::text::bench(&result))
        })
    }

    fn keys(&self) -> Result<Node> {
        let names = |list: &[String]| {
            (!list.is_empty())
                .then(|| Vec::from_iter(list.iter().map(|name| name.trim().to_owned())))
        };
        let flags = Node::from(json!({
            "problems": names(&self.problems), "solvers": names(&self.solvers), "runs": self.runs,
            "sp_calls": self.sp_calls, "iterations": self.iterations, "macroreps": self.macroreps,
            "post_replications": self.post_replications, "alpha": self.alpha, "seed": self.compute.seed,
        }));
        let Some(file) = self.suite.as_deref().map(Node::load).transpose()? else {
            return Ok(flags);
        };
        let given =
            flags.entries()?.iter().filter(|flag| !matches!(flag.value.content, Content::Null));
        let is_replaced = |key: &str| given.clone().any(|flag| flag.key.eq_ignore_ascii_case(key));
        let kept = file.entries()?.iter().filter(|entry| !is_replaced(&entry.key));
        Ok(Node {
            content: Content::Map(kept.chain(given.clone()).cloned().collect()),
            place: file.place.clone(),
        })
    }
}
