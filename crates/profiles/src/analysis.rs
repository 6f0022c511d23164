//! Every profile of some runs at once, with bands, a ranking and what the reader should know.

mod notes;
mod problem;
mod ranking;
mod resample;

use std::borrow::Borrow;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use simprove_core::json::Real;
use simprove_core::stats::Confidence;
use simprove_core::{Error, Result, names, text};

use crate::progress::{Series, source_column};
use crate::quantile::upper_median;
use crate::solvability::refuse_mixtures;
use crate::{
    Artifact, Band, Crossing, Measure, Profile, Quantile, QuantileMethod, Run, SolveTimes,
    WorkUnit, diff_profile, provenance,
};
pub use problem::{Curves, ProblemSummary, SolverSummary};
pub use ranking::{Comparison, Standing};
use resample::Resampler;

/// What to compute. The defaults suit the kind of run.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Options {
    /// The metric and the axis.
    pub measure: Measure,
    /// The threshold below which a run is solved: by default 1e-4 for a gap and 0.1 for progress.
    pub alpha: Option<f64>,
    /// The threshold of the data profile; by default `alpha`.
    pub tau: Option<f64>,
    /// The level of the quantiles; by default 0.5.
    pub beta: Option<f64>,
    /// How quantiles are estimated.
    pub quantile_method: QuantileMethod,
    /// Counts only a crossing that lasts to the end of the budget.
    pub lasting: bool,
    /// The solver that the difference profiles subtract; by default the first in the ranking.
    pub reference: Option<String>,
    /// The unit of the data profile.
    pub work_unit: WorkUnit,
    /// The level of the bands and of the ranking.
    pub confidence: Confidence,
    /// The number of bootstrap resamples, 0 for no bands; by default 1,000, and fewer for runs
    /// of over 100 macroreplications or solvers.
    pub resamples: Option<usize>,
    /// The seed of the bootstrap.
    pub seed: u64,
    /// Leaves out everything that ranks, which allows `wall_ms` and an incomplete design.
    pub curves_only: bool,
}

/// The constants with which an analysis was really computed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Protocol {
    /// What the curves show.
    pub metric: String,
    /// What counts as work.
    pub axis: String,
    /// The threshold of the solve times.
    pub alpha: f64,
    /// The threshold of the data profile, which a value may equal.
    pub tau: f64,
    /// The level of the quantiles.
    pub beta: f64,
    /// How they are estimated.
    pub quantile_method: QuantileMethod,
    /// The solver that the difference profiles subtract.
    pub reference_model: Option<String>,
    /// `strict-<`, or `lasting-strict-<`.
    pub crossing: String,
    /// How unsolved runs count.
    pub censoring: String,
    /// The unit of the data profile.
    pub aon_work_unit: WorkUnit,
    /// Where the profiles have their knots.
    pub mesh: String,
    /// The end of each problem's budget on the axis.
    pub budget_end: IndexMap<String, f64>,
    /// The size of the certificate's sample, for each probit scenario.
    pub r_cert: IndexMap<String, u64>,
    /// The level of the bands and of the ranking.
    pub confidence: Confidence,
    /// The number of bootstrap resamples.
    pub resamples: usize,
    /// Their seed.
    pub seed: u64,
}

/// The result of `simprove profile`. Every plot can be drawn from it alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
    /// The kind and version of this result.
    pub format: String,
    /// The constants.
    pub protocol: Protocol,
    /// The runs.
    pub provenance: Vec<Json>,
    /// The solvers, best first.
    pub ranking: Vec<Standing>,
    /// Every pair of solvers, the better first.
    pub comparisons: Vec<Comparison>,
    /// By problem, solver and macroreplication, in the axis's units, also beyond the budget.
    pub solve_times: IndexMap<String, IndexMap<String, Vec<Real>>>,
    /// `cdf_solvability`, `quantile_solvability`, `diff_profile` and `quantile_diff_profile` over
    /// the fraction of the budget, `data_profile` over work, and `performance_profile` over the
    /// ratio to the fastest solver.
    pub profiles: IndexMap<String, Profile>,
    /// Bands for the first four kinds, for the solvers that were run repeatedly.
    pub bands: IndexMap<String, IndexMap<String, Band>>,
    /// Each problem's curves and final values.
    pub problems: IndexMap<String, ProblemSummary>,
    /// What could mislead.
    pub notes: Vec<String>,
}

impl Analysis {
    /// The content of `profiles.json`. Without ranked profiles it holds the mean progress curves.
    pub fn artifact(&self) -> Artifact {
        let mut profiles = self.profiles.clone();
        for (name, problem) in self.problems.iter().filter(|_| self.profiles.is_empty()) {
            let means =
                problem.solvers.iter().map(|(solver, s)| (solver.clone(), s.progress.mean.clone()));
            profiles.insert(format!("mean_progress/{name}"), means.collect());
        }
        let protocol = json!(self.protocol).as_object().cloned().unwrap_or_default();
        Artifact::new(profiles, protocol, self.provenance.clone())
    }
}

/// The settings that the parts of an analysis share.
#[derive(Clone, Copy)]
struct Settings {
    crossing: Crossing,
    quantile: Quantile,
    confidence: Confidence,
    resamples: usize,
    seed: u64,
}

/// Profiles `runs`, on the threads of the current rayon pool. The result does not depend on their
/// number.
pub fn analyse<R: Borrow<Run>>(runs: &[R], options: &Options) -> Result<Analysis> {
    let series = runs.iter().map(|run| Series::new(run.borrow(), &options.measure));
    let all = series.collect::<Result<Vec<_>>>()?;
    let first = all.first().ok_or_else(|| Error::input("there are no runs to profile"))?;
    let mut notes = Vec::new();
    let alpha = options.alpha.unwrap_or_else(|| default_alpha(&all, &mut notes));
    let (tau, beta) = (options.tau.unwrap_or(alpha), options.beta.unwrap_or(0.5));
    if let Some((name, value)) = [("alpha", alpha), ("tau", tau)].iter().find(|t| !t.1.is_finite())
    {
        return Err(Error::input(format!("{name} must be a finite number, not {value}")));
    }
    let settings = Settings {
        crossing: Crossing { lasting: options.lasting, ..Crossing::below(alpha) },
        quantile: Quantile::new(beta, options.quantile_method)?,
        confidence: options.confidence,
        resamples: resamples(&all, options.resamples)?,
        seed: options.seed,
    };
    let times = match options.curves_only {
        true => refuse_mixtures(&all).map(|()| None)?,
        false => Some(SolveTimes::of(&all, settings.crossing)?),
    };
    let labels = labels(&all);
    let labelled = || labels.iter().cloned().zip(&all);
    let r_cert = |series: &Series| series.run.manifest().get("certificate_r_cert").as_u64();
    let mut analysis = Analysis {
        format: "simprove-profile-v1".into(),
        protocol: Protocol {
            metric: first.metric.clone(),
            axis: first.axis.clone(),
            alpha,
            tau,
            beta,
            quantile_method: options.quantile_method,
            reference_model: None,
            crossing: if options.lasting { "lasting-strict-<" } else { "strict-<" }.into(),
            censoring: "in-denominator".into(),
            aon_work_unit: options.work_unit.clone(),
            mesh: "union of the solve times".into(),
            budget_end: labelled().map(|(label, series)| (label, series.end)).collect(),
            r_cert: labelled()
                .filter_map(|(label, series)| Some((label, r_cert(series)?)))
                .collect(),
            confidence: options.confidence,
            resamples: settings.resamples,
            seed: options.seed,
        },
        provenance: all.iter().map(|series| provenance(series.run)).collect(),
        ranking: Vec::new(),
        comparisons: Vec::new(),
        solve_times: IndexMap::new(),
        profiles: IndexMap::new(),
        bands: IndexMap::new(),
        problems: IndexMap::new(),
        notes: Vec::new(),
    };
    let mut remarks = notes::Notes::default();
    let mut resampler = Resampler::new(times.as_ref(), settings);
    for (position, (label, series)) in labelled().enumerate() {
        let (summary, solve_times) = problem::summarise(series, position, settings, &mut resampler);
        remarks.about_problem(&label, series, settings.crossing);
        analysis.solve_times.insert(label.clone(), solve_times);
        analysis.problems.insert(label, summary);
    }
    if let Some(times) = &times {
        rank(&mut analysis, &all, times, &resampler, options, settings)?;
        remarks.about_design(&all, &analysis);
    }
    analysis.notes = notes.into_iter().chain(remarks.into_sentences()).collect();
    Ok(analysis)
}

fn rank(
    analysis: &mut Analysis,
    all: &[Series],
    times: &SolveTimes,
    resampler: &Resampler,
    options: &Options,
    settings: Settings,
) -> Result<()> {
    (analysis.ranking, analysis.comparisons) =
        ranking::rank(all, times, &analysis.problems, resampler, settings.confidence);
    let wanted = options.reference.as_ref().unwrap_or(&analysis.ranking[0].solver);
    let reference = names::find("reference solver", wanted, &times.solvers)?;
    let name = &times.solvers[reference];
    let (cdf, quantile) = (times.cdf_solvability(), times.quantile_solvability(settings.quantile));
    let reaching_tau =
        Crossing { threshold: analysis.protocol.tau, strict: false, ..settings.crossing };
    let profiles = [
        ("cdf_solvability", cdf.clone()),
        ("quantile_solvability", quantile.clone()),
        ("data_profile", SolveTimes::of(all, reaching_tau)?.data_profile(&options.work_unit)?),
        ("performance_profile", times.performance_profile()),
        ("diff_profile", diff_profile(&cdf, name)?),
        ("quantile_diff_profile", diff_profile(&quantile, name)?),
    ];
    analysis.profiles =
        profiles.into_iter().map(|(kind, profile)| (kind.into(), profile)).collect();
    analysis.bands = resampler.profile_bands(&analysis.profiles, reference);
    analysis.protocol.reference_model = Some(name.clone());
    Ok(())
}

fn default_alpha(all: &[Series], notes: &mut Vec<String>) -> f64 {
    let metric = &all[0].metric;
    if all[0].normalisation.is_some() {
        return 0.1;
    } else if ["gap", "residual"].iter().any(|word| source_column(metric).ends_with(word)) {
        return 1e-4;
    }
    let finals = all.iter().flat_map(|s| s.run.traces().iter().map(|t| s.curve(t).lookup(s.end)));
    let median = upper_median(finals.filter(|value| value.is_finite()).collect());
    let alpha = if median.is_finite() { median } else { 0.0 };
    let shown = text::readable(alpha, 4);
    notes.push(format!(
        "`{metric}` has no usual threshold, so the median final value, {shown}, was taken. \
         Choose one with `--alpha`."
    ));
    alpha
}

fn resamples(all: &[Series], asked: Option<usize>) -> Result<usize> {
    const MOST: usize = 20_000;
    let counts =
        all.iter().flat_map(|s| s.run.solvers().iter().map(|name| s.run.traces_of(name).len()));
    match (asked, counts.max().unwrap_or(0)) {
        (Some(asked), _) if asked != 0 && !(100..=MOST).contains(&asked) => {
            Err(Error::input(format!("{asked} resamples are not between 100 and {MOST}"))
                .fix("1000 is usual, and 0 leaves the bands out"))
        }
        (_, 0 | 1) => Ok(0),
        (asked, macroreps) => {
            let size = macroreps.max(all[0].run.solvers().len());
            Ok(asked.unwrap_or((100_000 / size).clamp(200, 1000)))
        }
    }
}

/// Scenario names, with the start of the hash and then the seed added where they are shared.
fn labels(all: &[Series]) -> Vec<String> {
    let mut labels: Vec<String> = all.iter().map(|s| s.run.manifest().scenario().into()).collect();
    for step in 0..3 {
        let mut uses: IndexMap<String, usize> = IndexMap::new();
        labels.iter().for_each(|label| *uses.entry(label.clone()).or_default() += 1);
        for (index, label) in labels.iter_mut().enumerate().filter(|label| uses[&*label.1] > 1) {
            let manifest = all[index].run.manifest();
            let hash = manifest.get("scenario_hash").as_str().and_then(|hash| hash.get(..8));
            label.push_str(&match step {
                0 => hash.map(|hash| format!("-{hash}")).unwrap_or_default(),
                1 => manifest
                    .get("seed")
                    .as_u64()
                    .map(|seed| format!("_seed-{seed}"))
                    .unwrap_or_default(),
                _ => format!("#{}", index + 1),
            });
        }
    }
    labels
}
