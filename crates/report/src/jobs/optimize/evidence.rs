//! What the fresh runs of the chosen design and its neighbours showed.

use simprove::core::stats::quantile_of_sorted;
use simprove::core::text::readable;
use simprove::{Assessment, Estimate, LimitEstimate, OptimizationResult, Step, Verdict};

use super::{design, today};
use crate::figure::{Axis, BLUE, INK, Mark, Marker, Point, RED, Series, Style, cloud};
use crate::jobs::parts::{self, CHOSEN, Entry, ROWS, USUAL, forest, labelled};
use crate::page::{Block, Table};
use crate::{Figure, number};

/// The chosen design, then today's if that is another.
fn designs(result: &OptimizationResult) -> Vec<(&'static str, Style, &Assessment)> {
    let today = today(result).map(|today| ("today's design", USUAL, &today.assessment));
    [("chosen design", CHOSEN, &result.assessment)].into_iter().chain(today).collect()
}

pub fn costs(result: &OptimizationResult) -> Option<Figure> {
    let [terms @ .., total, revenue, _] = &result.cost_metrics[..] else { return None };
    let (designs, ours) = (designs(result), &result.assessment.metrics);
    let earns = ours.get(revenue).is_some_and(|revenue| revenue.mean != 0.0);
    let mut terms: Vec<_> = terms.iter().filter_map(|term| ours.get_key_value(term)).collect();
    terms.sort_by(|a, b| b.1.mean.abs().total_cmp(&a.1.mean.abs()));
    let (largest, sum) = (*terms.first()?, ours.get(total)?.mean);
    let short = |name: &str| name.split_once('.').map_or(name, |parts| parts.1).to_owned();
    let share = 100.0 * largest.1.mean / sum;
    let title = match earns {
        false if terms.len() > 1 && (0.0..=100.0).contains(&share) => {
            format!("The largest cost is {}, at {}%", short(largest.0), readable(share, 2))
        }
        false => "What the cost is made of".into(),
        true => "Costs and revenues".into(),
    };
    terms.truncate(ROWS);
    let sums = &result.cost_metrics[result.cost_metrics.len() - 3..];
    terms.extend(sums.iter().filter(|_| earns).filter_map(|sum| ours.get_key_value(sum)));
    let rows = terms.iter().map(|(name, _)| {
        let means = designs.iter().rev().filter_map(|design| design.2.metrics.get(*name));
        (short(name), means.map(number::mean).collect::<Vec<_>>().join(" → "))
    });
    let thickness = 0.72 / designs.len() as f64;
    let bars = designs.iter().enumerate().map(|(i, &(label, style, assessment))| {
        let shift = thickness * (i as f64 + 0.5) - 0.36;
        let bar = |(row, term): (usize, &(&String, _))| {
            Some(Point::in_row(assessment.metrics.get(term.0)?, row as f64 + shift))
        };
        let label = if designs.len() > 1 { label } else { "" };
        let bars = terms.iter().enumerate().filter_map(bar);
        Series::new(label, Mark::Bars(0.92 * thickness), style, bars)
    });
    let x = Axis::linear(parts::with_unit(
        "mean of a run",
        result.tally.units.get(total).map(|u| &**u),
    ));
    let arrow =
        if designs.len() > 1 { " The numbers go from today's design to the chosen." } else { "" };
    let caption = format!("Each term with its {} interval.{arrow}", result.tally.confidence);
    Some(Figure::new("costs", title, x, Axis::rows(rows)).with(bars).caption(caption))
}

pub fn outcomes(result: &OptimizationResult) -> Option<Figure> {
    let (best, tally, designs) = (&result.assessment, &result.tally, designs(result));
    let mut sorted = best.outcomes.clone();
    sorted.sort_by(f64::total_cmp);
    let (least, most, value) = (*sorted.first()?, *sorted.last()?, best.value());
    let [low, high] = match sorted.len() {
        ..20 => [least, most],
        _ => [0.05, 0.95].map(|p| quantile_of_sorted(&sorted, p)),
    };
    let [low, high] = [low, high].map(|end| number::within(end, value.std));
    let spread = match sorted.len() {
        _ if least == most => format!("Every run of the chosen design gave {low}."),
        ..20 => format!("Single runs of the chosen design fell between {low} and {high}."),
        _ => format!("Nine in ten runs of the chosen design fell between {low} and {high}."),
    };
    let error = match value.margin() > 0.0 {
        true => format!(
            " More runs would not narrow that. They would narrow only the error of the mean, now ± {}.",
            number::within(value.margin(), value.margin())
        ),
        false => String::new(),
    };
    let rows =
        designs.iter().map(|design| (design.0.into(), number::with_margin(&design.2.value())));
    let runs = designs.iter().enumerate().map(|(row, &(_, style, assessment))| {
        let points = cloud(&assessment.outcomes, row as f64 - 0.14, 0.28, 250);
        Series::new("single runs", Mark::Cloud, style.faint(), points)
    });
    let means = designs.iter().enumerate();
    let means = means.map(|(row, design)| Point::in_row(&design.2.value(), row as f64 + 0.31));
    let label = match best.validated {
        true => format!("mean, with its {} interval", tally.confidence),
        false => "mean".into(),
    };
    let x = Axis::linear(labelled(&result.metric, tally));
    let figure = Figure::new("outcomes", "Single runs, and their mean", x, Axis::rows(rows));
    let means = Series::dots(label, Style::of(INK).marker(Marker::Diamond).radius(3.5), means);
    Some(figure.with(runs).with([means]).caption(spread + &error))
}

pub fn limits(result: &OptimizationResult) -> Vec<Figure> {
    let designs = designs(result);
    let figure = |i: usize| {
        let limits = designs.iter().filter_map(|d| Some((d.0, d.2.constraints.get(i)?)));
        parts::limit(&limits.collect::<Vec<_>>(), &result.tally)
    };
    (0..result.assessment.constraints.len().min(ROWS)).filter_map(figure).collect()
}

/// Whether a step takes the mean of a limit that is kept across its bound.
fn crosses(step: &Step, limit: &LimitEstimate) -> bool {
    let (room, change) = (limit.bound - limit.estimate.mean, step.limits.get(&limit.quantity));
    limit.verdict == Verdict::Feasible && change.is_some_and(|change| change.mean / room > 1.0)
}

pub fn steps(result: &OptimizationResult) -> Vec<Block> {
    if result.steps.is_empty() {
        return Vec::new();
    }
    let (limits, tally) = (&result.assessment.constraints, &result.tally);
    let entry = |step: &Step, change: &Estimate, kind| Entry {
        label: format!(
            "{} {} → {}",
            step.decision,
            number::value(&step.from),
            number::value(&step.to)
        ),
        note: number::change(change),
        estimate: *change,
        kind,
    };
    let breach = ("takes a mean past its limit", Style::of(RED).marker(Marker::Square));
    let kind = |step: &Step| match step.change.low > 0.0 || step.change.high < 0.0 {
        _ if step.failures > 0 => ("some runs failed", Style::of(INK).marker(Marker::Cross)),
        _ if limits.iter().any(|limit| crosses(step, limit)) => breach,
        true if (step.change.mean > 0.0) == result.minimize => ("worse", USUAL),
        true if limits.is_empty() => ("better", Style::of(BLUE)),
        true => ("better, but not shown to keep the limits", Style::of(BLUE)),
        false => ("no clear change", Style::of(INK).hollow()),
    };
    let change_in = |name: &str| Axis::linear(format!("change in {}", labelled(name, tally)));
    let zero = || Series::upright("", 0.0);
    let entries = result.steps.iter().map(|step| entry(step, &step.change, kind(step)));
    let title = format!("One step's effect on {}", result.metric);
    let objective = forest("steps", title, change_in(&result.metric), [zero()], entries);
    let caption = format!(
        "One decision of the chosen design is moved at a time, on the same seeds, with {} intervals.{}",
        tally.confidence,
        parts::cut_short(result.steps.len(), ROWS, "step")
    );
    let of_limit = |limit: &LimitEstimate| {
        let quantity = &limit.quantity;
        let entries = result.steps.iter().filter_map(|step| {
            let kind = if crosses(step, limit) { ("", breach.1) } else { ("", USUAL) };
            Some(entry(step, step.limits.get(quantity)?, kind))
        });
        let room =
            Series::upright("change that reaches the limit", limit.bound - limit.estimate.mean);
        let (name, title) =
            (format!("steps-{quantity}"), format!("One step's effect on {quantity}"));
        forest(&name, title, change_in(quantity), [zero(), room], entries)
    };
    let limits = limits.iter().take(6).map(of_limit).collect();
    vec![objective.caption(caption).into(), Block::Figures(limits)]
}

pub fn sweep(result: &OptimizationResult) -> Vec<Block> {
    if result.sweep.is_empty() {
        return Vec::new();
    }
    let mut table = Table::new(["Limit", "Verdict", &result.metric, "Best design"]);
    for point in &result.sweep {
        table.row([
            (&point.constraint).into(),
            parts::verdict_cell(point.assessment.verdict),
            number::with_margin(&point.assessment.value()).into(),
            design(&point.best_parameters).into(),
        ]);
    }
    let series = [Verdict::Feasible, Verdict::Undecided, Verdict::Infeasible].map(|verdict| {
        let points = result.sweep.iter().filter(|point| point.assessment.verdict == verdict);
        let points = points.map(|point| {
            let value = point.assessment.value();
            let at = Point::at(point.bound, value.mean).y_within(value.low, value.high);
            at.named(design(&point.best_parameters))
        });
        Series::dots(parts::verdict_word(verdict), parts::verdict_style(verdict), points)
    });
    let swept = &result.sweep[0].constraint;
    let limit = result.assessment.constraints.iter().find(|l| swept.starts_with(&l.quantity));
    let x = limit.map_or("the limit".into(), |limit| labelled(&limit.quantity, &result.tally));
    let y = Axis::linear(labelled(&result.metric, &result.tally));
    let figure = Figure::new(
        "sweep",
        "What the limit costs",
        Axis::linear(format!("bound on {x}")),
        y,
    )
    .with(limit.map(|limit| Series::upright("the study's own bound", limit.bound)))
    .with(series)
    .caption("The study was solved again for each bound, and each answer checked on fresh seeds.");
    vec![figure.into(), Block::Table(table)]
}
