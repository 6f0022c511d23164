//! The designs that the search tried.

use simprove::core::space::{Decision, Domain};
use simprove::core::stats::quantile_of_sorted;
use simprove::{Assessment, Baseline, Evaluation, LimitEstimate, OptimizationResult};
use simprove::{Parameters, Value, Verdict};

use crate::figure::{Axis, BLUE, INK, Mark, Marker, Point, RED, Scale, Series, Style};
use crate::figure::{evenly, thin};
use crate::jobs::parts::{self, ROWS, labelled};
use crate::page::Block;
use crate::{Figure, number};

/// The most designs in the figure of progress, and in all those of the decisions together.
const DOTS: [usize; 2] = [600, 2000];
const WINNER: Style = Style::of(INK).marker(Marker::Diamond).radius(5.5);

/// 1 if less is better, otherwise −1.
fn sign(result: &OptimizationResult) -> f64 {
    if result.minimize { 1.0 } else { -1.0 }
}

/// The least of the designs' signed means, their median, their upper quartile and the greatest.
fn quartiles(result: &OptimizationResult) -> Option<[f64; 4]> {
    let values = result.history.iter().map(|design| sign(result) * design.value);
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    (values.len() >= 12).then(|| [0.0, 0.5, 0.75, 1.0].map(|p| quantile_of_sorted(&values, p)))
}

/// The objective's axis. It stops short of the very worst designs, which would squash the rest.
fn objective(result: &OptimizationResult) -> Axis {
    let axis = Axis::linear(labelled(&result.metric, &result.tally));
    let Some([least, _, upper, most]) = quartiles(result) else { return axis };
    let upper = upper.max(sign(result) * result.assessment.best_value);
    let fence = upper + 2.5 * (upper - least);
    match upper > least && most > fence + (fence - least) / 2.0 {
        true if result.minimize => axis.to(fence),
        true => axis.from(-fence),
        false => axis,
    }
}

/// The designs as dots by their feasibility. `point` places one, given its objective, or leaves
/// it out with a NaN.
fn designs(
    result: &OptimizationResult,
    most: usize,
    point: impl Fn(&Evaluation, f64) -> Point,
) -> [Series; 3] {
    let has_limits = !result.assessment.constraints.is_empty();
    let radius = if result.history.len() > 60 { 3.0 } else { 4.0 };
    let dots = |colour| Style::of(colour).radius(radius).opacity(0.65);
    let kinds = [
        (if has_limits { "broke a limit" } else { "often failed" }, dots(RED).hollow(), most / 2),
        (if has_limits { "kept the limits" } else { "a design's mean" }, dots(BLUE), most / 2),
        ("every run failed", dots(INK).marker(Marker::Cross), most / 10),
    ];
    let worst = if result.minimize { f64::INFINITY } else { f64::NEG_INFINITY };
    let height = |design: &Evaluation| if design.value.is_finite() { design.value } else { worst };
    let kind = |d: &Evaluation| if d.value.is_finite() { usize::from(d.feasible) } else { 2 };
    std::array::from_fn(|i| {
        let (label, style, most) = kinds[i];
        let all = result.history.iter().filter(|design| kind(design) == i);
        let all = all.filter(|design| !point(design, height(design)).x.is_nan()).collect();
        let drawn = thin(all, most, |design| {
            let point = point(design, height(design));
            [point.x, point.y]
        });
        let named = |d: &Evaluation| point(d, height(d)).named(parts::design(d.parameters.iter()));
        Series::dots(label, style, drawn.into_iter().map(named))
    })
}

fn thinned(result: &OptimizationResult, series: &[Series]) -> String {
    let drawn: usize = series.iter().map(|series| series.points.len()).sum();
    match drawn < result.history.len() {
        true => format!(" Crowds are thinned: {drawn} of {} are drawn.", super::designs(result)),
        false => String::new(),
    }
}

fn is_chosen(result: &OptimizationResult, design: &Evaluation) -> bool {
    design.parameters.iter().all(|(name, value)| result.best_parameters.get(name) == Some(value))
}

/// The axis of the search. Runs would crowd the designs at its start, since the later ones go to
/// designs that are already known.
fn order() -> Axis {
    Axis::new("design, in the order tried", Scale::Whole)
}

fn in_time(result: &OptimizationResult, design: &Evaluation, value: f64) -> Point {
    let before = result.history.partition_point(|other| other.first_run < design.first_run);
    Point::at(before as f64 + 1.0, value)
}

/// The best mean so far among the designs that kept the limits, and the chosen design.
fn records(result: &OptimizationResult, is_shown: impl Fn(f64) -> bool) -> [Series; 2] {
    let mut records: Vec<Point> = Vec::new();
    for design in result.history.iter().filter(|d| d.feasible && is_shown(d.value)) {
        if records.last().is_none_or(|best| sign(result) * (design.value - best.y) < 0.0) {
            records.push(in_time(result, design, design.value));
        }
    }
    let last = records.last().map(|best| Point::at(result.history.len() as f64, best.y));
    let records = evenly(&records, 400).cloned().chain(last);
    let best = Series::new("best so far", Mark::Steps, Style::of(BLUE).width(1.5), records).guide();
    let chosen = result.history.iter().find(|design| is_chosen(result, design));
    let chosen =
        chosen.map(|d| in_time(result, d, d.value).named(parts::design(d.parameters.iter())));
    [best, Series::dots("chosen", WINNER, chosen)]
}

pub fn progress(result: &OptimizationResult) -> Figure {
    let (dots, y) =
        (designs(result, DOTS[0], |d, value| in_time(result, d, value)), objective(result));
    let beyond = y.ends.iter().any(Option::is_some).then_some(" Arrowheads lie beyond the axis.");
    let caption = format!(
        "Each design's mean in the search. The best of many means is partly \
         luck, so the answer rests on fresh runs instead.{}{}",
        beyond.unwrap_or_default(),
        thinned(result, &dots)
    );
    Figure::new("progress", "Every design that was tried", order(), y)
        .with(dots)
        .with(records(result, f64::is_finite))
        .caption(caption)
}

/// The better half of the designs, enlarged: over time, and against what each limit bounds.
pub fn near_the_answer(result: &OptimizationResult) -> Vec<Figure> {
    let (best, tally) = (&result.assessment, &result.tally);
    let Some([least, median, _, most]) = quartiles(result) else { return Vec::new() };
    let worst = median.max(2.0 * sign(result) * best.best_value - least);
    let today = super::today(result);
    let reach = today.map_or(worst, |today| sign(result) * today.assessment.best_value);
    let worst = worst.max(reach.min(2.0 * worst - least));
    let is_near = |value: f64| sign(result) * value <= worst;
    let near = |x: f64, value: f64| Point::at(if is_near(value) { x } else { f64::NAN }, value);
    let y = Axis::linear(labelled(&result.metric, tally));
    let tradeoff = |(i, limit): (usize, &LimitEstimate)| {
        let quantity = &limit.quantity;
        result.history.iter().find_map(|design| design.metrics.get(quantity))?;
        let place = |design: &Evaluation, value| {
            near(design.metrics.get(quantity).map_or(f64::NAN, |mean| mean.0), value)
        };
        let marked = |tag: &str, assessment: &Assessment, parameters: &Parameters| {
            let (x, y) = (assessment.constraints.get(i)?.estimate, assessment.value());
            let point = Point::at(x.mean, y.mean).x_within(x.low, x.high).y_within(y.low, y.high);
            Some(point.named(super::design(parameters)).tagged(tag))
        };
        let chosen = marked("chosen", best, &result.best_parameters);
        let today = today.and_then(|Baseline { assessment, parameters, .. }| {
            let elsewhere = assessment.verdict == Verdict::Infeasible
                && assessment.constraints.get(i)?.verdict != Verdict::Infeasible;
            let label = if elsewhere { "today's design breaks another limit" } else { "" };
            let square = WINNER.marker(Marker::Square).radius(5.0);
            Some(Series::dots(label, square, marked("today", assessment, parameters)))
        });
        let mut dots = designs(result, DOTS[0] / 3, place);
        if best.constraints.len() > 1 {
            dots[0].label = "broke some limit".into();
        }
        let (name, x) = (format!("tradeoff-{quantity}"), Axis::linear(labelled(quantity, tally)));
        let figure = Figure::new(&name, "The better designs against a limit", x, y.clone())
            .with(dots)
            .with([Series::upright("limit", limit.bound), Series::dots("", WINNER, chosen)])
            .with(today);
        Some(
            figure.caption(
                "The dots are means from the search; the named ones come from fresh runs.",
            ),
        )
    };
    let enlarged = (least < worst && 3.0 * (worst - least) < most - least).then(|| {
        let (x, value) = (order(), best.value());
        let mut fresh = Series::level("the chosen on fresh runs", value.mean);
        fresh.points[0].y_span = (value.low < value.high).then_some([value.low, value.high]);
        Figure::new("close_up", "The better designs over time", x, y.clone())
            .with(designs(result, DOTS[0] / 2, |d, value| near(in_time(result, d, value).x, value)))
            .with(best.validated.then_some(fresh))
            .with(records(result, is_near))
            .caption("The same search, enlarged near the answer.")
    });
    let tradeoffs = best.constraints.iter().enumerate().filter_map(tradeoff).take(3);
    enlarged.into_iter().chain(tradeoffs).collect()
}

pub fn responses(result: &OptimizationResult) -> Vec<Block> {
    let varied: Vec<_> = result.decisions.iter().filter(|d| d.count() != Some(1)).collect();
    if varied.is_empty() || result.history.is_empty() {
        return Vec::new();
    }
    let (most, y) = ((DOTS[1] / varied.len().min(ROWS)).min(DOTS[0]), objective(result));
    let figures = varied.iter().take(ROWS).map(|decision| response(result, decision, most, &y));
    let text = format!(
        "The designs of the search, by one decision at a time. The others vary too, so the best \
         that a value allows is the {} edge of its dots.{}",
        if result.minimize { "lowest" } else { "highest" },
        parts::cut_short(varied.len(), ROWS, "decision")
    );
    vec![Block::Text(text), Block::Figures(figures.collect())]
}

fn response(result: &OptimizationResult, decision: &Decision, most: usize, y: &Axis) -> Figure {
    let name = &decision.name;
    let (x, choices) = match &decision.domain {
        Domain::Range(range) => (parts::range_axis(decision, range), &[][..]),
        Domain::Choices { choices } => {
            let shown = &choices[..choices.len().min(ROWS)];
            (Axis::rows(shown.iter().map(|choice| (number::value(choice), String::new()))), shown)
        }
    };
    let place = |value: Option<&Value>, objective: f64| match choices {
        [] => Point::at(value.and_then(Value::number).unwrap_or(f64::NAN), objective),
        _ => {
            let row = choices.iter().position(|choice| Some(choice) == value);
            Point::at(objective, row.map_or(f64::NAN, |row| row as f64))
        }
    };
    let dots = designs(result, most, |design, value| place(design.parameters.get(name), value));
    let chosen = place(result.best_parameters.get(name), result.assessment.best_value);
    let chosen =
        Series::dots("chosen", WINNER, [chosen.named(super::design(&result.best_parameters))]);
    let (x, y) = if choices.is_empty() { (x, y.clone()) } else { (y.clone(), x) };
    let caption = thinned(result, &dots);
    Figure::new(&format!("response-{name}"), name, x, y).with(dots).with([chosen]).caption(caption)
}
