//! One design's metrics.

use simprove::core::text::counted;
use simprove::{Estimate, RunResult, Tally, describe};

use super::{Page, Table};
use crate::number;

/// What `simprove run` prints.
pub fn run(result: &RunResult) -> String {
    let (mut page, tally) = (Page::default(), &result.tally);
    let design = describe(result.parameters.iter().map(|(name, value)| (&**name, value)));
    page.block(&format!("{}: {} with {design}", tally.title, counted(tally.runs, "run")));
    let is_output = |name: &String| result.outputs.contains(name) || name.starts_with("cost.");
    let shown = result.metrics.iter().filter(|m| result.outputs.is_empty() || is_output(m.0));
    page.table(&metrics(shown.clone(), tally));
    let hidden = result.metrics.len() - shown.count();
    if hidden > 0 {
        page.block(&format!(
            "{} shown by --metrics NAME or --json.",
            counted(hidden, "more metric")
        ));
    }
    page.notes(&result.notes);
    page.finish()
}

/// Metrics with their intervals and units.
pub(super) fn metrics<'a>(
    metrics: impl Iterator<Item = (&'a String, &'a Estimate)>,
    tally: &Tally,
) -> Table {
    let mut table = Table::new(["", "mean", &format!("{} interval", tally.confidence), "unit"]);
    for (name, estimate) in metrics {
        let unit = tally.units.get(name).map_or("", String::as_str);
        table.row([name, &number::mean(estimate), &number::interval(estimate), unit]);
    }
    table
}
