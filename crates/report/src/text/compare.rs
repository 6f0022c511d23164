//! Scenarios side by side.

use simprove::core::text::counted;
use simprove::{Comparison, SelectionResult};

use super::optimize::finalists;
use super::{Page, Table};
use crate::number;

/// What `simprove compare` prints.
pub fn compare(result: &Comparison) -> String {
    let (mut page, tally) = (Page::default(), &result.tally);
    let Some((baseline, first)) = result.scenarios.first() else { return String::new() };
    page.block(&format!(
        "{}: {}, {} each on the same seeds",
        tally.title,
        counted(result.scenarios.len(), "scenario"),
        counted(result.replications, "run")
    ));
    for metric in first.metrics.keys() {
        let unit = tally.units.get(metric).map(|unit| format!(" ({unit})")).unwrap_or_default();
        let spread = "9 runs in 10";
        let mut table = Table::new(["", "mean", &format!("less {baseline}"), "", spread]);
        let mut differences = result.differences.iter().filter(|d| d.metric == *metric);
        for (name, scenario) in &result.scenarios {
            let difference = (name != baseline).then(|| differences.next()).flatten();
            let change = difference.map(|d| number::change(&d.estimate));
            let doubt = difference
                .filter(|d| !d.significant && d.estimate.margin() > 0.0)
                .map(|_| "may be chance");
            let range = scenario
                .spread
                .get(metric)
                .map(|s| format!("{} to {}", number::plain(s.p5.0), number::plain(s.p95.0)));
            let mean = number::with_margin(&scenario.metrics[metric]);
            table.row([
                name,
                &mean,
                &change.unwrap_or_default(),
                doubt.unwrap_or(""),
                &range.unwrap_or_default(),
            ]);
        }
        page.block(&format!("{metric}{unit}")).table(&table);
    }
    for (i, limit) in first.constraints.iter().enumerate() {
        let mut table = Table::default();
        for (name, scenario) in &result.scenarios {
            let limit = &scenario.constraints[i];
            table.row([name, &number::with_margin(&limit.estimate), limit.verdict.word()]);
        }
        page.block(&limit.constraint).table(&table);
    }
    if !result.differences.is_empty() {
        page.block(&format!(
            "With {} confidence, all the differences are within their ± at once.",
            tally.confidence
        ));
    }
    if let Some(metric) = result.metric.as_ref().filter(|_| result.scenarios.len() > 1) {
        page.block(&match &result.may_be_best[..] {
            [] => "No scenario keeps the limits without failing.".into(),
            [only] => {
                format!("With {} confidence the best for {metric} is {only}.", tally.confidence)
            }
            several => format!(
                "With {} confidence the best for {metric} is one of: {}.",
                tally.confidence,
                several.join("; ")
            ),
        });
        if let Some(selection) = &result.selection {
            finalists(&mut page, selection, metric);
        }
    }
    page.notes(&result.notes);
    page.finish()
}

/// The choice among scenarios.
pub fn selection(result: &SelectionResult) -> String {
    let mut page = Page::default();
    page.block(&format!("{}: {} is chosen", result.tally.title, result.selection.best));
    finalists(&mut page, &result.selection, &result.metric);
    page.notes(&result.notes);
    page.finish()
}
