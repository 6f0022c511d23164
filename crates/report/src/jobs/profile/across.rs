//! The figures that pool all problems.

use simprove::bench::profiles::analysis::SolverSummary;
use simprove::core::json::Real;
use simprove::core::stats::Moments;
use simprove::core::text::readable;

use super::View;
use crate::Figure;
use crate::figure::{Axis, Point, Scale, Series, thin};
use crate::page::Block;

pub fn profiles(view: &View) -> [Block; 1] {
    let (protocol, quantile) = (&view.analysis.protocol, view.quantile());
    let reference = protocol.reference_model.as_deref().unwrap_or_default();
    let budget = || Axis::share(format!("share of the budget of {}", protocol.axis));
    let difference = |what| Axis::new(format!("{what}, less those of {reference}"), Scale::Percent);
    let figures = [
        (
            ["cdf_solvability", "Solvability profile"],
            [budget(), Axis::share("runs solved")],
            "Higher is better. A run that is never solved still counts.".into(),
        ),
        (
            ["quantile_solvability", "Quantile solvability profile"],
            [budget(), Axis::share("problems solved")],
            format!("A problem counts from the {quantile} of its solve times on."),
        ),
        (
            ["diff_profile", "Difference profile"],
            [budget(), difference("runs solved")],
            format!("Above zero, a solver is ahead of {reference}."),
        ),
        (
            ["quantile_diff_profile", "Quantile difference profile"],
            [budget(), difference("problems solved")],
            format!("The same for the {quantile}."),
        ),
        (
            ["data_profile", "Data profile"],
            [Axis::new(work(view), Scale::Log), Axis::share("runs solved")],
            format!("The runs that reach {} with so much work.", readable(protocol.tau, 4)),
        ),
        (
            ["performance_profile", "Performance profile"],
            [
                Axis::new("work over that of the fastest solver", Scale::Log),
                Axis::share("runs solved"),
            ],
            "On the left, who is fastest most often; on the right, who solves most.".into(),
        ),
    ];
    let figures =
        figures.into_iter().filter_map(|([kind, title], [x, y], caption): (_, _, String)| {
            let (profile, bands) =
                (view.analysis.profiles.get(kind)?, view.analysis.bands.get(kind));
            let knots =
                || profile.values().flat_map(|curve| curve.x()).copied().filter(|&x| x > 0.0);
            let (first, last) =
                (knots().reduce(f64::min).unwrap_or(1.0), knots().fold(1.0, f64::max));
            let (x, end) = match x.scale {
                // The room at the end shows the level at which each curve stays.
                Scale::Log if kind == "data_profile" => (x.from(0.8 * first), 1.25 * last),
                Scale::Log => (x.from(1.0), (1.25 * last).max(2.0)),
                _ => (x, 1.0),
            };
            let curves = view.solvers.iter().filter_map(|&solver| {
                let band = bands.and_then(|bands| bands.get(solver));
                Some(view.steps(solver, profile.get(solver)?, band, end))
            });
            let has_bands = bands.is_some_and(|bands| !bands.is_empty());
            let about_bands = view.about_bands(has_bands && kind == "cdf_solvability");
            Some(Figure::new(kind, title, x, y).with(curves).caption(caption + &about_bands))
        });
    [Block::Figures(figures.collect())]
}

fn work(view: &View) -> String {
    let protocol = &view.analysis.protocol;
    match simprove::json!(protocol.aon_work_unit).as_f64() {
        Some(1.0) => protocol.axis.clone(),
        _ => format!("{}, in units of work", protocol.axis),
    }
}

pub fn scatters(view: &View) -> [Block; 1] {
    let metric = &view.analysis.protocol.metric;
    let areas = scatter(view, ["area_scatter", "Area under the curve", "area"], |s| &s.areas);
    let last = format!("final {metric}");
    let ends = scatter(view, ["terminal_scatter", "The end of the budget", &last], |s| &s.terminal);
    [Block::Figures(vec![
        areas.caption("A point for each solver and problem. To the left is faster."),
        ends.caption("To the left is nearer the best."),
    ])]
}

/// The mean against the standard deviation of what `values` gives for each run.
fn scatter(view: &View, names: [&str; 3], values: fn(&SolverSummary) -> &[Real]) -> Figure {
    let [name, title, what] = names;
    let series = view.solvers.iter().map(|&solver| {
        let points = view.analysis.problems.iter().filter_map(|(problem, summary)| {
            let values = values(summary.solvers.get(solver)?);
            let moments: Moments = values.iter().map(|value| value.0).collect();
            let point = match moments.mean().is_finite() {
                true => Point::at(moments.mean(), moments.std().max(0.0)),
                false => Point::at(f64::INFINITY, f64::INFINITY),
            };
            Some(point.named(problem))
        });
        let points = thin(points.collect(), 600 / view.solvers.len(), |point| [point.x, point.y]);
        Series::dots(solver, view.style(solver).opacity(0.8), points)
    });
    let mut series: Vec<Series> = series.collect();
    let varies = series.iter().flat_map(|s| &s.points).any(|p| p.y > 0.0 && p.y.is_finite());
    let mut y = view.axis("standard deviation over runs, less is steadier".into());
    if !varies {
        // With no deviation to show, the points would hide one another on one line.
        y = Axis::rows(view.solvers.iter().map(|&solver| (solver.into(), String::new())));
        for (row, series) in series.iter_mut().enumerate() {
            series.label.clear();
            series.points.iter_mut().for_each(|point| point.y = row as f64);
        }
    }
    Figure::new(name, title, view.axis(format!("mean {what}")), y).with(series)
}
