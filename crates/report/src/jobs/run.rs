//! The report of one design's runs.

use simprove::RunResult;
use simprove::core::text::counted;

use super::parts::{self, CHOSEN, Entry, ROWS, forest, labelled};
use crate::figure::Axis;
use crate::page::{Block, Tile};
use crate::{Report, number};

impl From<&RunResult> for Report {
    fn from(result: &RunResult) -> Self {
        let tally = &result.tally;
        let mut report = Self::new("Simulation report", &tally.title, &result.notes);
        let design = parts::design(result.parameters.iter().map(|(name, value)| (&**name, value)));
        report.headline = format!("{} with {design}.", counted(tally.runs, "run"));
        report.answer = format!("Each mean comes with its {} interval.", tally.confidence);
        let is_main = |name: &String| result.outputs.is_empty() || result.outputs.contains(name);
        let main = result.metrics.iter().filter(|metric| is_main(metric.0));
        let tiles = main.clone().take(3).map(|(name, value)| {
            Tile::new(labelled(name, tally), number::mean(value), number::interval(value))
        });
        report.tiles = tiles.collect();
        let figures = main.take(ROWS).map(|(name, &estimate)| {
            let note = number::with_margin(&estimate);
            let entry = Entry { label: "mean".into(), note, estimate, kind: ("", CHOSEN) };
            forest(&format!("mean-{name}"), name, Axis::linear(labelled(name, tally)), [], [entry])
        });
        let table = Block::Table(parts::metrics(result.metrics.iter(), tally));
        report.section("Metrics", [Block::Figures(figures.collect()), table]);
        report.close("", tally, vec![("Values", design)]);
        report
    }
}
