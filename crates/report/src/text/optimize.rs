//! The answer of an optimisation.

use simprove::core::text::{counted, readable};
use simprove::{Baseline, Fate, OptimizationResult, Selection, Verdict, describe};

use super::run::metrics;
use super::{Page, Table};
use crate::number;

/// The most rows of a table of metrics or finalists.
const ROWS: usize = 15;

/// What `simprove optimize` prints.
pub fn optimize(result: &OptimizationResult) -> String {
    let mut page = Page::default();
    design(&mut page, result);
    limits(&mut page, result);
    measured(&mut page, result);
    steps(&mut page, result);
    if let Some(selection) = &result.selection {
        finalists(&mut page, selection, &result.metric);
    }
    sweep(&mut page, result);
    let tally = &result.tally;
    let phases = tally.runs_by_phase.iter().map(|(phase, runs)| format!("{} {runs}", phase.name()));
    page.block(&format!(
        "{} by `{}` over {} ({}), seed {}",
        counted(tally.runs, "run"),
        result.method,
        counted(result.history.len(), "design"),
        phases.collect::<Vec<_>>().join(", "),
        tally.seed
    ));
    page.notes(&result.notes);
    if let Some(command) = tally.failed_runs.first().and_then(|run| run.replay.as_ref()) {
        page.block("Repeat the first failed run with").line(command);
    }
    page.finish()
}

fn design(page: &mut Page, result: &OptimizationResult) {
    let (best, tally) = (&result.assessment, &result.tally);
    let heading = match best.verdict {
        _ if result.interrupted => "best design so far",
        Verdict::Feasible => "best design",
        Verdict::Undecided => "best design, not shown to keep the limits",
        Verdict::Infeasible => "no design found keeps the limits; the nearest miss",
    };
    page.block(&format!("{}: {heading}", tally.title));
    let mut table = Table::new(["", "chosen", "today", "unit"]);
    for decision in &result.decisions {
        let today =
            result.baseline.as_ref().map(|today| number::value(&today.parameters[&decision.name]));
        let chosen = number::value(&result.best_parameters[&decision.name]);
        table.row([
            &decision.name,
            &chosen,
            &today.unwrap_or_default(),
            decision.unit.as_deref().unwrap_or(""),
        ]);
    }
    page.table(&table);

    let value = best.value();
    let unit = tally.units.get(&result.metric).map(|unit| format!(" {unit}")).unwrap_or_default();
    let basis = match number::interval(&value) {
        _ if !best.validated => {
            format!("unvalidated: the mean of {}", counted(value.n, "search run"))
        }
        interval if interval.is_empty() => format!("in {}", counted(value.n, "fresh run")),
        interval => format!(
            "{} interval {interval}, from {}",
            tally.confidence,
            counted(value.n, "fresh run")
        ),
    };
    page.block(&format!("{} = {}{unit}  ({basis})", result.metric, number::mean(&value)));
    if let Some(today) = &result.baseline {
        page.paragraph(&gain(result, today));
    }
}

/// The chosen design against today's, in a sentence.
pub fn gain(result: &OptimizationResult, today: &Baseline) -> String {
    if today.parameters == result.best_parameters {
        return "That is today's design.".into();
    }
    let (gain, before) = (today.gain, today.assessment.best_value);
    let direction = if (gain.mean > 0.0) == result.minimize { "less" } else { "more" };
    let sign = if gain.mean < 0.0 { -1.0 } else { 1.0 };
    let size = simprove::Estimate {
        mean: gain.mean.abs(),
        low: (sign * gain.low).min(sign * gain.high),
        high: (sign * gain.low).max(sign * gain.high),
        ..gain
    };
    let share = 100.0 * size.mean / before;
    let share = if share > 0.0 && share.is_finite() {
        format!(" ({}%)", readable(share, 2))
    } else {
        String::new()
    };
    let doubt = if size.low > 0.0 { "" } else { ", which may be chance" };
    let limits = match today.assessment.verdict {
        Verdict::Infeasible => " Today's design breaks a limit.",
        Verdict::Feasible | Verdict::Undecided => "",
    };
    format!("{}{share} {direction} than today's design{doubt}.{limits}", number::with_margin(&size))
}

fn limits(page: &mut Page, result: &OptimizationResult) {
    let interval = format!("{} interval", result.tally.confidence);
    let mut table = Table::new(["", "mean", &interval, "verdict", "today"]);
    for (i, limit) in result.assessment.constraints.iter().enumerate() {
        let today = result.baseline.as_ref().map(|today| &today.assessment.constraints[i]);
        let today = today.map(|t| format!("{} ({})", number::mean(&t.estimate), t.verdict.word()));
        let (mean, interval) = (number::mean(&limit.estimate), number::interval(&limit.estimate));
        table.row([
            &limit.constraint,
            &mean,
            &interval,
            limit.verdict.word(),
            &today.unwrap_or_default(),
        ]);
    }
    if !result.assessment.constraints.is_empty() {
        page.block("Limits").table(&table);
    }
}

fn measured(page: &mut Page, result: &OptimizationResult) {
    let all = &result.assessment.metrics;
    let is_cost = |name: &String| result.cost_metrics.contains(name);
    if let [.., revenue, profit] = &result.cost_metrics[..] {
        let earns = all.get(revenue).is_some_and(|revenue| revenue.mean != 0.0);
        let shown =
            all.iter().filter(|m| is_cost(m.0) && (earns || m.0 != revenue && m.0 != profit));
        page.block("Costs").table(&metrics(shown, &result.tally));
    }
    let others = all.iter().filter(|metric| !is_cost(metric.0) && *metric.0 != result.metric);
    if others.clone().next().is_some() {
        page.block("Metrics").table(&metrics(others.take(ROWS), &result.tally));
    }
}

fn steps(page: &mut Page, result: &OptimizationResult) {
    let Some(first) = result.steps.first() else { return };
    let limits = first.limits.keys().map(String::as_str);
    let mut table = Table::new(["", &result.metric].into_iter().chain(limits).chain(["failed"]));
    for step in &result.steps {
        let name = format!(
            "{} {} → {}",
            step.decision,
            number::value(&step.from),
            number::value(&step.to)
        );
        let changes = [&step.change].into_iter().chain(step.limits.values()).map(number::change);
        let failures =
            Some(step.failures).filter(|&count| count > 0).map(|count| count.to_string());
        table.row([name].into_iter().chain(changes).chain(failures));
    }
    page.block("One step away, on the same seeds").table(&table);
}

/// A fate in a word or two.
pub fn fate(fate: Fate) -> &'static str {
    match fate {
        Fate::Winner => "chosen",
        Fate::Tied => "tied",
        Fate::Close => "may be as good",
        Fate::Beaten => "worse",
        Fate::Risky => "may break a limit",
        Fate::Fails => "fails",
    }
}

pub(super) fn finalists(page: &mut Page, selection: &Selection, metric: &str) {
    let mut table = Table::new(["", "runs", &format!("{metric} less the chosen"), ""]);
    let mut finalists: Vec<_> = selection.finalists.iter().collect();
    finalists.sort_by_key(|finalist| finalist.fate as u8);
    for (i, finalist) in finalists.into_iter().take(ROWS).enumerate() {
        let name = if finalist.name.chars().count() > 60 {
            format!("finalist {}", i + 1)
        } else {
            finalist.name.clone()
        };
        let difference =
            (finalist.fate != Fate::Winner).then(|| number::change(&finalist.difference));
        let runs = (finalist.value.n + finalist.failures).to_string();
        table.row([&name, &runs, &difference.unwrap_or_default(), fate(finalist.fate)]);
    }
    page.block("Finalists, on fresh seeds").table(&table).paragraph(&selection.statement);
}

fn sweep(page: &mut Page, result: &OptimizationResult) {
    let mut table = Table::new(["", &result.metric, "verdict", "design"]);
    for point in &result.sweep {
        let design = describe(point.best_parameters.iter().map(|(name, value)| (&**name, value)));
        let value = number::with_margin(&point.assessment.value());
        table.row([&point.constraint, &value, point.assessment.verdict.word(), &design]);
    }
    if !result.sweep.is_empty() {
        page.block("Under other limits").table(&table);
    }
}
