//! The report of a benchmark: the ranking, the profiles, then each problem.

mod across;
mod problem;

use std::collections::BTreeSet;

use simprove::bench::BenchResult;
use simprove::bench::profiles::{Analysis, Band, StepCurve};
use simprove::core::text::{counted, readable};

use super::parts::{cut_short, whole};
use crate::figure::{Axis, Mark, Point, Scale, Series, Style, evenly};
use crate::page::{Block, Table, Tile, Tone};
use crate::{Report, number};

/// The most problems that get figures of their own.
const PROBLEMS: usize = 100;
/// The most knots of a drawn curve.
const KNOTS: usize = 600;

impl From<&BenchResult> for Report {
    fn from(result: &BenchResult) -> Self {
        let mut report = result.profile.as_ref().map(Self::from).unwrap_or_else(|| {
            let mut report = Self::new("Benchmark", "Solver runs", &[]);
            report.headline = format!("{}, not yet ranked.", counted(result.traces, "solver run"));
            report.answer = "Give the folders of all shards to simprove profile.".into();
            report
        });
        report.notes.splice(..0, result.notes.iter().cloned());
        report
    }
}

impl From<&Analysis> for Report {
    fn from(analysis: &Analysis) -> Self {
        let view = View::new(analysis);
        let problems = match analysis.problems.first() {
            Some((only, _)) if analysis.problems.len() == 1 => only.clone(),
            _ => counted(analysis.problems.len(), "problem"),
        };
        let title = format!("{} on {problems}", counted(view.solvers.len(), "solver"));
        let mut report = Self::new("Benchmark", &title, &analysis.notes);
        answer(&mut report, analysis);
        report.opening = vec![Block::Table(ranking(analysis))];
        report.highlights = vec!["cdf_solvability", "data_profile", "progress"];
        report.section("Profiles", across::profiles(&view));
        report.section("Speed and reliability", across::scatters(&view));
        let each = analysis.problems.iter().take(PROBLEMS).map(|(name, summary)| {
            let blocks = problem::blocks(&view, name, summary);
            if analysis.problems.len() > 1 {
                vec![Block::Folded(name.clone(), blocks)]
            } else {
                blocks
            }
        });
        let cut = Block::Text(cut_short(analysis.problems.len(), PROBLEMS, "problem"));
        let title = if analysis.problems.len() > 1 { "Each problem" } else { "The runs" };
        report.section(title, [cut].into_iter().chain(each.flatten()));
        report.section("Reproducing this", protocol(analysis));
        report
    }
}

/// An analysis, with what all its figures share.
struct View<'a> {
    analysis: &'a Analysis,
    /// By name, so that a solver looks the same whatever its rank.
    solvers: Vec<&'a str>,
    /// Whether the metric spans orders of magnitude.
    is_log: bool,
}

impl<'a> View<'a> {
    fn new(analysis: &'a Analysis) -> Self {
        let all = || analysis.problems.values().flat_map(|problem| &problem.solvers);
        let solvers: BTreeSet<&str> = all().map(|solver| solver.0.as_str()).collect();
        let values =
            || all().flat_map(|s| s.1.progress.mean.y()).copied().filter(|y| y.is_finite());
        let (least, most) = (values().fold(f64::MAX, f64::min), values().fold(0.0, f64::max));
        let alpha = analysis.protocol.alpha;
        let is_raw = analysis.problems.values().all(|problem| problem.normalisation.is_none());
        let is_wide = is_raw && least > 0.0 && most > 1e3 * least;
        let is_log = is_wide || (0.0 < alpha && alpha < 0.005 && least > -alpha);
        Self { analysis, solvers: solvers.into_iter().collect(), is_log }
    }

    fn style(&self, solver: &str) -> Style {
        Style::nth(self.solvers.binary_search(&solver).unwrap_or(0))
    }

    /// An axis for the metric, or for something measured in its units.
    fn axis(&self, label: String) -> Axis {
        Axis::new(label, if self.is_log { Scale::Log } else { Scale::Linear })
    }

    /// A solver's curve with its band, up to `end`.
    fn steps(&self, solver: &str, curve: &StepCurve, band: Option<&Band>, end: f64) -> Series {
        let others = band.into_iter().flat_map(|band| band.low.x().iter().chain(band.high.x()));
        let start = curve.x().first().copied().unwrap_or(f64::INFINITY);
        let mut knots: Vec<f64> = curve.x().iter().chain(others).chain([&end]).copied().collect();
        knots.retain(|x| (start..=end).contains(x));
        knots.sort_by(f64::total_cmp);
        knots.dedup();
        let point = |&x: &f64| {
            let [low, high] = band.map_or([f64::NAN; 2], |b| [b.low.lookup(x), b.high.lookup(x)]);
            Point::at(x, curve.lookup(x)).y_within(low, high)
        };
        Series::new(solver, Mark::Steps, self.style(solver), evenly(&knots, KNOTS).map(point))
    }

    /// "the median", or "the 0.9 quantile".
    fn quantile(&self) -> String {
        let beta = self.analysis.protocol.beta;
        if beta == 0.5 { "median".into() } else { format!("{beta} quantile") }
    }

    fn about_bands(&self, has_bands: bool) -> String {
        match has_bands {
            true => format!(
                " Bands are {} bootstrap intervals, point by point.",
                self.analysis.protocol.confidence
            ),
            false => String::new(),
        }
    }
}

fn answer(report: &mut Report, analysis: &Analysis) {
    let protocol = &analysis.protocol;
    let (metric, axis, alpha) = (&protocol.metric, &protocol.axis, readable(protocol.alpha, 4));
    let Some(first) = analysis.ranking.first() else {
        report.headline = format!("{metric} against {axis}.");
        report.answer = "These curves rank nothing.".into();
        return;
    };
    let is_unbeaten = |solver: &&String| analysis.ranking.iter().all(|s| !s.beats.contains(solver));
    let leaders = analysis.ranking.iter().map(|standing| &standing.solver).filter(is_unbeaten);
    let leaders: Vec<&str> = leaders.map(String::as_str).collect();
    let solved = format!("{}%", readable(100.0 * first.solved, 3));
    (report.headline, report.tone) = match leaders[..] {
        _ if first.solved == 0.0 => (format!("No solver got {metric} below {alpha}."), Tone::Bad),
        [only] if analysis.ranking.len() == 1 => {
            (format!("{only} solved {solved} of its runs."), Tone::Plain)
        }
        [only] => (format!("{only} ranks first."), Tone::Good),
        _ => {
            (format!("The data do not separate the leaders: {}.", leaders.join(", ")), Tone::Unsure)
        }
    };
    let verb = if protocol.crossing.starts_with("lasting") { "stays" } else { "falls" };
    report.answer = format!(
        "A run is solved when {metric} {verb} below {alpha}. Its score is the share of the budget of \
         {axis} that is then left, or 0 if it never is. The claims under “Beats” hold together with {} \
         confidence, on these problems; any other difference may be chance.",
        protocol.confidence
    );
    let each = analysis.problems.values().flat_map(|problem| problem.solvers.values());
    let runs: usize = each.map(|solver| solver.terminal.len()).sum();
    let problems = format!("on {}", counted(analysis.problems.len(), "problem"));
    let by = format!("by {}", first.solver);
    if first.solved > 0.0 {
        report.tiles = vec![
            Tile::new("Highest score", format!("{:.3}", first.score), &by),
            Tile::new("Runs solved", solved, by),
            Tile::new("Solver runs", whole(runs), problems),
        ];
    }
}

fn ranking(analysis: &Analysis) -> Table {
    let interval = format!("{} interval", analysis.protocol.confidence);
    let header = ["Solver", "Rank", "Score", &interval, "Solved", "Median at the end", "Beats"];
    let mut table = Table::new(header);
    for (position, standing) in analysis.ranking.iter().enumerate() {
        let below = analysis.ranking.len() - position - 1;
        let beats_all = below > 2 && standing.beats.len() == below;
        table.row([
            standing.solver.clone(),
            standing.rank.to_string(),
            format!("{:.3}", standing.score),
            standing
                .interval
                .map(|(low, high)| format!("{low:.3} to {high:.3}"))
                .unwrap_or_default(),
            format!("{}%", readable(100.0 * standing.solved, 3)),
            or_censored(standing.median_terminal.0),
            if beats_all { "all below".into() } else { standing.beats.join(", ") },
        ]);
    }
    table
}

fn or_censored(value: f64) -> String {
    if value.is_infinite() { "censored".into() } else { number::plain(value) }
}

fn protocol(analysis: &Analysis) -> [Block; 2] {
    let protocol = &analysis.protocol;
    let word = |value: &serde_json::Value| match value {
        serde_json::Value::Null => String::new(),
        other => other.as_str().map_or_else(|| other.to_string(), Into::into),
    };
    let facts = vec![
        ("Metric", protocol.metric.clone()),
        ("Work", protocol.axis.clone()),
        ("Threshold α", readable(protocol.alpha, 6)),
        ("Threshold τ", readable(protocol.tau, 6)),
        (
            "Quantile β",
            format!("{} ({})", protocol.beta, word(&simprove::json!(protocol.quantile_method))),
        ),
        ("Crossing", protocol.crossing.clone()),
        ("Censoring", protocol.censoring.clone()),
        (
            "Bootstrap",
            format!("{}, seed {}", counted(protocol.resamples, "resample"), protocol.seed),
        ),
    ];
    let mut table = Table::new(["Problem", "Budget", "Macroreplications", "Seed", "Hash"]);
    for ((name, problem), run) in analysis.problems.iter().zip(&analysis.provenance).take(PROBLEMS)
    {
        let hash = word(&run["scenario_hash"]).chars().take(12).collect();
        let budget = number::plain(problem.budget);
        table.row([name.clone(), budget, word(&run["macroreps"]), word(&run["seed"]), hash]);
    }
    [Block::Facts(facts), Block::Table(table.of(analysis.problems.len()))]
}
