//! The reports of a comparison and of a selection.

use simprove::core::text::counted;
use simprove::{Comparison, Difference, Scenario, SelectionResult, Spread, Verdict};

use super::parts::{self, CHOSEN, Entry, ROWS, USUAL, forest, labelled};
use crate::figure::{Axis, GREEN, INK, Mark, Marker, Point, RED, Series, Style};
use crate::page::{Block, Cell, Table, Tile, Tone};
use crate::{Figure, Report, number};

impl From<&Comparison> for Report {
    fn from(result: &Comparison) -> Self {
        let tally = &result.tally;
        let mut report = Self::new("Comparison", &tally.title, &result.notes);
        let Some((baseline, first)) = result.scenarios.first() else { return report };
        answer(&mut report, result, baseline);
        report.opening = vec![Block::Table(overview(result, first))];
        report.highlights = vec!["difference", "spread"];

        let has_rivals = result.scenarios.len() > 1;
        let metrics = first.metrics.keys().filter(|_| has_rivals);
        let (main, others): (Vec<_>, Vec<_>) =
            metrics.partition(|&metric| Some(metric) == result.metric.as_ref());
        let text = format!(
            "Each scenario less {baseline}, on the same seeds. With {} confidence, all these \
             intervals hold at once.{}{}",
            tally.confidence,
            parts::cut_short(result.scenarios.len() - 1, ROWS, "scenario"),
            parts::cut_short(others.len(), ROWS, "other metric")
        );
        let figures = [main, others].map(|metrics| {
            Block::Figures(metrics.iter().take(ROWS).map(|m| differences(result, m)).collect())
        });
        report.section(
            "Differences",
            has_rivals.then_some(Block::Text(text)).into_iter().chain(figures),
        );
        let spreads = first.spread.keys().map(|metric| spread(result, metric));
        report.section("From run to run", [Block::Figures(spreads.collect())]);
        let limit = |i: usize| {
            let all = result.scenarios.iter();
            let all = all.filter_map(|(name, s)| Some((&**name, s.constraints.get(i)?)));
            parts::limit(&all.collect::<Vec<_>>(), tally)
        };
        let limits = (0..first.constraints.len().min(ROWS)).filter_map(limit);
        report.section("Limits", [Block::Figures(limits.collect())]);
        let contest = result.selection.iter().zip(&result.metric);
        let contest = contest.flat_map(|(held, metric)| parts::finalists(held, metric, tally));
        report.section("Selecting the best", contest);
        let each = result.scenarios.iter().take(ROWS).map(|(name, scenario)| {
            let table = parts::metrics(scenario.metrics.iter(), tally);
            Block::Folded(name.clone(), vec![Block::Table(table)])
        });
        report.section("Every metric", each);
        report.close("compare", tally, Vec::new());
        report
    }
}

fn answer(report: &mut Report, result: &Comparison, baseline: &str) {
    let (tally, count) = (&result.tally, result.scenarios.len());
    let (scenarios, runs) = (counted(count, "scenario"), counted(result.replications, "run"));
    let chosen = result.selection.as_ref().filter(|selection| selection.guaranteed);
    let best = match &result.may_be_best[..] {
        [only] => Some(only),
        _ => None,
    };
    let best = chosen.map(|selection| &selection.best).or(best).filter(|_| count > 1);
    let basis = format!("Each scenario had {runs}, on the same seeds.");
    (report.headline, report.tone) = match (&result.metric, best, &result.may_be_best[..]) {
        (Some(metric), Some(best), _) => {
            let verdict = result.scenarios.get(best).map_or(Verdict::Feasible, |s| s.verdict);
            let doubt =
                if verdict == Verdict::Feasible { "" } else { ", but it may break a limit" };
            let word = if chosen.is_some() { "choice" } else { "best" };
            (format!("The {word} for {metric} is {best}{doubt}."), verdict.into())
        }
        (Some(_), _, []) if count > 1 => {
            ("No scenario keeps the limits without failing.".into(), Tone::Bad)
        }
        (Some(metric), _, several) if count > 1 => {
            let (named, more) = several.split_at(several.len().min(5));
            let more = (!more.is_empty()).then(|| format!("{} more", more.len()));
            let names = named.iter().cloned().chain(more).collect::<Vec<_>>().join("; ");
            (format!("The best for {metric} is one of: {names}."), Tone::Unsure)
        }
        _ => (format!("{scenarios} side by side."), Tone::Plain),
    };
    report.answer = match chosen {
        Some(selection) => selection.statement.clone(),
        None if result.metric.is_some() && count > 1 => {
            format!("That holds with {} confidence. {basis}", tally.confidence)
        }
        None => basis,
    };
    if let Some((metric, best)) = result.metric.as_ref().zip(best) {
        let value = result.scenarios.get(best).and_then(|scenario| scenario.metrics.get(metric));
        report.tiles.extend(value.map(|value| {
            let label = format!("{} of {best}", labelled(metric, tally));
            Tile::new(label, number::mean(value), number::interval(value))
        }));
        let gain = result.differences.iter().find(|d| d.metric == *metric && d.scenario == *best);
        report.tiles.extend(gain.map(|gain| {
            let sign = if gain.estimate.mean > 0.0 { "+" } else { "" };
            let change = format!("{sign}{}", number::mean(&gain.estimate)).replace('-', "−");
            Tile::new(
                format!("Against {baseline}"),
                change,
                number::interval(&gain.estimate).replace('-', "−"),
            )
        }));
    }
    let clear = result.differences.iter().filter(|difference| difference.significant).count();
    let clear = format!("{clear} of {}", result.differences.len());
    let clear = Tile::new("Differences beyond chance", clear, "over all scenarios and metrics");
    report.tiles.extend((count > 1).then_some(clear));
    report.tiles.push(Tile::new("Runs", parts::whole(tally.runs), format!("over {scenarios}")));
    report.tiles.truncate(3);
}

fn overview(result: &Comparison, first: &Scenario) -> Table {
    let metric = result.metric.as_ref().or(first.metrics.keys().next());
    let title = metric.map(|metric| labelled(metric, &result.tally)).unwrap_or_default();
    let mut table = Table::new(["Scenario", &title, "Limits", "Failed runs", "Values"]);
    for (name, scenario) in result.scenarios.iter().take(200) {
        let value = metric.and_then(|metric| scenario.metrics.get(metric)).map(number::with_margin);
        let verdict =
            (!scenario.constraints.is_empty()).then(|| parts::verdict_cell(scenario.verdict));
        let failures = (scenario.failures > 0).then(|| parts::whole(scenario.failures));
        let values =
            parts::design(scenario.parameters.iter().map(|(name, value)| (&**name, value)));
        let [value, failures] = [value, failures].map(|text| Cell::from(text.unwrap_or_default()));
        let values = if values == *name { String::new() } else { values };
        table.row([name.into(), value, verdict.unwrap_or_default(), failures, values.into()]);
    }
    table.of(result.scenarios.len())
}

fn differences(result: &Comparison, metric: &str) -> Figure {
    let minimize = result.minimize.filter(|_| result.metric.as_deref() == Some(metric));
    let entry = |difference: &Difference| Entry {
        label: difference.scenario.clone(),
        note: number::change(&difference.estimate),
        estimate: difference.estimate,
        kind: match minimize {
            _ if !difference.significant => ("no clear difference", Style::of(INK).hollow()),
            None => ("differs", CHOSEN),
            Some(less) if less == (difference.estimate.mean < 0.0) => ("better", Style::of(GREEN)),
            Some(_) => ("worse", Style::of(RED).marker(Marker::Square)),
        },
    };
    let entries = result.differences.iter().filter(|d| d.metric == metric).map(entry);
    let baseline = result.scenarios.keys().next().map_or("", String::as_str);
    let x = Axis::linear(format!("{} less that of {baseline}", labelled(metric, &result.tally)));
    forest(&format!("difference-{metric}"), metric, x, [Series::upright("", 0.0)], entries)
}

fn spread(result: &Comparison, metric: &str) -> Figure {
    let scenarios = result.scenarios.iter().take(ROWS);
    let all: Vec<_> = scenarios
        .filter_map(|(name, s)| Some((name, s.spread.get(metric)?, s.metrics.get(metric)?)))
        .collect();
    let within = |ends: fn(&Spread) -> [f64; 2]| {
        all.iter().enumerate().map(move |(row, (_, spread, _))| {
            let [low, high] = ends(spread);
            Point::at(spread.median.0, row as f64).x_within(low, high)
        })
    };
    let means = all.iter().enumerate().map(|(row, entry)| Point::at(entry.2.mean, row as f64));
    let rows = Axis::rows(all.iter().map(|entry| (entry.0.clone(), number::with_margin(entry.2))));
    let x = Axis::linear(labelled(metric, &result.tally));
    Figure::new(&format!("spread-{metric}"), format!("Single runs of {metric}"), x, rows)
        .with([
            Series::new(
                "9 runs in 10",
                Mark::Whiskers,
                USUAL.width(1.5),
                within(|s| [s.p5.0, s.p95.0]),
            ),
            Series::new("middle half", Mark::Boxes, CHOSEN, within(|s| [s.p25.0, s.p75.0])),
            Series::dots("mean", Style::of(INK).marker(Marker::Diamond).radius(3.5), means),
        ])
        .caption("How much one run differs from the next. The ± is only the error of the mean.")
}

impl From<&SelectionResult> for Report {
    fn from(result: &SelectionResult) -> Self {
        let (selection, tally) = (&result.selection, &result.tally);
        let mut report = Self::new("Selection", &tally.title, &result.notes);
        report.headline = format!("The choice for {} is {}.", result.metric, selection.best);
        report.answer.clone_from(&selection.statement);
        report.tone = if selection.guaranteed { Tone::Good } else { Tone::Unsure };
        let guarantee =
            if selection.guaranteed { selection.confidence.to_string() } else { "None".into() };
        let within =
            selection.indifference.map(|d| format!("best, or within {}", number::plain(d)));
        let over = format!("over {}", counted(selection.finalists.len(), "scenario"));
        report.tiles = vec![
            Tile::new("Guarantee", guarantee, within.unwrap_or_default()).tone(report.tone),
            Tile::new("Runs", parts::whole(tally.runs), over),
        ];
        report.highlights = vec!["finalists"];
        let [_, figure] = parts::finalists(selection, &result.metric, tally);
        report.section("Finalists", [figure]);
        report.close("compare", tally, Vec::new());
        report
    }
}
