//! The figures of one problem.

use simprove::bench::profiles::analysis::{Curves, ProblemSummary, SolverSummary};
use simprove::core::json::Real;
use simprove::core::stats::quantile_of_sorted;

use super::{View, or_censored};
use crate::Figure;
use crate::figure::{Axis, Mark, Point, Scale, Series, cloud, evenly};
use crate::page::Block;

/// The most single runs in one figure.
const RUNS: usize = 120;
const SCORE: &str = "feasibility score";

struct Problem<'a> {
    view: &'a View<'a>,
    name: &'a str,
    summary: &'a ProblemSummary,
}

#[derive(Clone, Copy)]
enum Summary {
    Mean,
    Quantile,
    EveryRun,
}

pub fn blocks(view: &View, name: &str, summary: &ProblemSummary) -> Vec<Block> {
    let problem = Problem { view, name, summary };
    let is_repeated = problem.solvers().any(|solver| solver.1.terminal.len() > 1);
    let kinds = [Summary::Quantile, Summary::EveryRun].into_iter().filter(|_| is_repeated);
    let mut figures: Vec<Figure> = kinds.clone().map(|kind| problem.progress(kind)).collect();
    figures.extend(problem.raw());
    figures.extend([problem.solved(), problem.terminal()]);
    if problem.solvers().any(|solver| solver.1.feasibility.is_some()) {
        figures.extend(problem.terminal_feasibility());
        figures.extend([Summary::Mean].into_iter().chain(kinds).map(|k| problem.feasibility(k)));
    }
    vec![problem.progress(Summary::Mean).into(), Block::Figures(figures)]
}

impl Problem<'_> {
    fn solvers(&self) -> impl Iterator<Item = (&str, &SolverSummary)> {
        let of = |&solver| Some((solver, self.summary.solvers.get(solver)?));
        self.view.solvers.iter().filter_map(of)
    }

    fn figure(&self, kind: &str, title: &str, x: Axis, y: Axis) -> Figure {
        Figure::new(&format!("{kind}-{}", self.name), format!("{}: {title}", self.name), x, y)
    }

    fn work(&self) -> Axis {
        Axis::linear(&self.view.analysis.protocol.axis).from(0.0).to(self.summary.budget)
    }

    fn threshold(&self) -> (&'static str, f64) {
        ("threshold", self.view.analysis.protocol.alpha)
    }

    /// Each solver's curves of one kind. `curves` picks the quantity.
    fn curves(&self, kind: Summary, curves: fn(&SolverSummary) -> Option<&Curves>) -> Vec<Series> {
        let (view, end) = (self.view, self.summary.budget);
        let mut series = Vec::new();
        for (solver, curves) in self.solvers().filter_map(|s| Some((s.0, curves(s.1)?))) {
            let Curves { runs, mean, mean_band, quantile, quantile_band } = curves;
            match kind {
                Summary::Mean => series.push(view.steps(solver, mean, mean_band.as_ref(), end)),
                Summary::Quantile => {
                    series.push(view.steps(solver, quantile, quantile_band.as_ref(), end));
                }
                Summary::EveryRun => {
                    let runs = &runs[..runs.len().min((RUNS / view.solvers.len()).max(1))];
                    let style = view.style(solver).faint();
                    let line = |run| Series { style, ..view.steps(solver, run, None, end).guide() };
                    series.extend(
                        runs.iter().map(|run| Series { label: String::new(), ..line(run) }),
                    );
                    let ends = runs.iter().enumerate();
                    let ends = ends.map(|(i, run)| {
                        Point::at(end, run.lookup(end)).named(format!("run {}", i + 1))
                    });
                    series.push(Series::dots(solver, style.opacity(0.8), ends));
                }
            }
        }
        series
    }

    /// The ending of a figure's name, the start of its title, and its caption.
    fn words(&self, kind: Summary) -> (&'static str, String, String) {
        let most = self.solvers().map(|solver| solver.1.terminal.len()).max().unwrap_or(0);
        let has_bands = self.solvers().any(|solver| solver.1.progress.mean_band.is_some());
        let censored = "One censored run censors the mean.";
        match kind {
            Summary::Mean if most < 2 => ("", String::new(), String::new()),
            Summary::Mean => {
                ("", "mean ".into(), format!("{censored}{}", self.view.about_bands(has_bands)))
            }
            Summary::Quantile => ("_quantile", self.view.quantile() + " ", String::new()),
            Summary::EveryRun => {
                let kept = self.solvers().map(|s| s.1.progress.runs.len()).max().unwrap_or(0);
                let shown = kept.min((RUNS / self.view.solvers.len()).max(1));
                ("_runs", "each run's ".into(), crate::jobs::parts::cut_short(most, shown, "run"))
            }
        }
    }

    fn progress(&self, kind: Summary) -> Figure {
        let (ending, start, mut caption) = self.words(kind);
        let series = self.curves(kind, |solver| Some(&solver.progress));
        let mut y = self.view.axis(self.view.analysis.protocol.metric.clone());
        if self.summary.normalisation.is_some() {
            y.label += " (1 at the start, 0 at the best)";
            let is_wild = |point: &Point| point.y > 3.0 && point.y.is_finite();
            if !self.view.is_log && series.iter().flat_map(|s| &s.points).any(is_wild) {
                y = y.to(2.0);
                caption += " Values above 2 are drawn at the top.";
            }
        }
        let (label, alpha) = self.threshold();
        self.figure(&format!("progress{ending}"), &format!("{start}progress"), self.work(), y)
            .with(series)
            .with([Series::level(label, alpha)])
            .caption(caption)
    }

    /// The mean curves in the objective's own units.
    fn raw(&self) -> Option<Figure> {
        let anchors = self.summary.normalisation.as_ref()?;
        let best = anchors.best.0;
        let raw = |progress: f64| match progress.is_finite() {
            true => {
                best + progress / anchors.progress(best + best.abs().max(1.0)) * best.abs().max(1.0)
            }
            false => progress,
        };
        let mut series = self.curves(Summary::Mean, |solver| Some(&solver.progress));
        for point in series.iter_mut().flat_map(|series| &mut series.points) {
            let span = point.y_span.filter(|span| span[1].is_finite()).map(|span| span.map(raw));
            point.y_span = span.map(|[a, b]| [a.min(b), a.max(b)]);
            point.y = raw(point.y);
        }
        let label = if anchors.best_is_empirical { "best found" } else { "best known" };
        let y =
            Axis::linear(if anchors.maximize { "objective (more is better)" } else { "objective" });
        let figure = self.figure("raw_progress", "the objective itself", self.work(), y);
        Some(figure.with(series).with([Series::level(label, best)]))
    }

    fn solved(&self) -> Figure {
        let x = Axis::share(format!("share of the budget of {}", self.view.analysis.protocol.axis));
        let curve = |(solver, s): (&str, &SolverSummary)| {
            self.view.steps(solver, &s.solved, s.solved_band.as_ref(), 1.0)
        };
        let figure = self.figure("solve_times", "solve times", x, Axis::share("runs solved"));
        figure.with(self.solvers().map(curve))
    }

    /// A row for each solver, with a dot for each run and a box for their middle half.
    fn rows(&self, values: fn(&SolverSummary) -> &[Real]) -> (Axis, Vec<Series>) {
        let (mut rows, mut series) = (Vec::new(), Vec::new());
        for (row, (solver, summary)) in self.solvers().enumerate() {
            let mut values: Vec<f64> = values(summary).iter().map(|value| value.0).collect();
            values.sort_by(f64::total_cmp);
            let quantile = |p| Some(quantile_of_sorted(&values, p)).filter(|q| !q.is_nan());
            let [low, median, high] =
                [0.25, 0.5, 0.75].map(|p| quantile(p).unwrap_or(f64::INFINITY));
            let style = self.view.style(solver);
            if values.len() > 3 && median.is_finite() {
                let middle = Point::at(median, row as f64).x_within(low, high);
                series.push(Series::new("", Mark::Boxes, style, [middle]));
            }
            let dots = cloud(&values, row as f64, 0.26, RUNS / 3);
            series.push(Series::new("", Mark::Cloud, style.radius(3.2).opacity(0.75), dots));
            rows.push((solver.into(), or_censored(median)));
        }
        (Axis::rows(rows), series)
    }

    fn terminal(&self) -> Figure {
        let (rows, series) = self.rows(|solver| &solver.terminal);
        let x = self.view.axis(format!("final {}", self.view.analysis.protocol.metric));
        let (label, alpha) = self.threshold();
        self.figure("terminal", "the end of the budget", x, rows)
            .with([Series::upright(label, alpha)])
            .with(series)
            .caption("A dot for each run, and the median in figures.")
    }

    fn terminal_feasibility(&self) -> [Figure; 2] {
        let dots = self.solvers().map(|(solver, summary)| {
            let runs = summary.terminal_raw.iter().zip(&summary.terminal_feasibility).enumerate();
            let runs: Vec<_> = runs.collect();
            let points = evenly(&runs, RUNS / 3).map(|(i, (value, score))| {
                Point::at(value.0, score.0).named(format!("run {}", i + 1))
            });
            Series::dots(solver, self.view.style(solver).radius(3.5).opacity(0.75), points)
        });
        let (x, y) = (Axis::linear("final objective"), Axis::linear(SCORE));
        let (rows, series) = self.rows(|solver| &solver.terminal_feasibility);
        [
            self.figure("terminal_feasibility", "objective and feasibility", x, y.clone())
                .with([Series::level("", 0.0)])
                .with(dots)
                .caption("Below zero, the score is the largest violation; above, the least slack."),
            self.figure("feasibility_scores", "feasibility at the end", y, rows)
                .with([Series::upright("", 0.0)])
                .with(series),
        ]
    }

    fn feasibility(&self, kind: Summary) -> Figure {
        let (ending, start, _) = self.words(kind);
        let y = Axis::new(SCORE, Scale::Linear).to(0.0);
        self.figure(&format!("feasibility{ending}"), &format!("{start}feasibility"), self.work(), y)
            .with(self.curves(kind, |solver| solver.feasibility.as_ref()))
            .caption("Minus the largest violation, and 0 when there is none.")
    }
}
