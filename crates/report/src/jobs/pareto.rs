//! The report of a search for the trade-off between objectives.

mod front;

use simprove::core::text::counted;
use simprove::search::pareto::Status;
use simprove::{ParetoDesign, ParetoResult};

use super::parts::{self, labelled};
use crate::page::{Block, Cell, Table, Tile, Tone};
use crate::{Report, number};
pub use front::Front;

/// The most objectives whose pairs are drawn.
const OBJECTIVES: usize = 5;

impl From<&ParetoResult> for Report {
    fn from(result: &ParetoResult) -> Self {
        let tally = &result.tally;
        let mut report = Self::new("Trade-off report", &tally.title, &result.notes);
        answer(&mut report, result);
        report.highlights = vec!["front"];
        let count = result.objectives.len().min(OBJECTIVES);
        let pairs = (0..count).flat_map(|x| (x + 1..count).map(move |y| [x, y]));
        let mut figures = pairs.map(|pair| Front::from(result).pair(pair, count));
        let first = figures.next().map(Block::from);
        let (others, table) = (Block::Figures(figures.collect()), Block::Table(table(result)));
        report.section("The front", first.into_iter().chain([others, table]));
        let reference: Vec<String> = result.reference.iter().map(|x| number::plain(x.0)).collect();
        let volume = result.hypervolume.map(|volume| {
            (
                "Hypervolume",
                format!("{}, up to ({})", number::plain(volume.0), reference.join("; ")),
            )
        });
        report.close("pareto", tally, volume.into_iter().collect());
        report
    }
}

fn answer(report: &mut Report, result: &ParetoResult) {
    let designs = counted(result.designs.len(), "design");
    let sure = result.front.iter().filter(|design| design.status == Status::On).count();
    (report.headline, report.tone) = match (&result.nearest_miss, result.front.len()) {
        (Some(nearest), _) => (
            format!(
                "No design was found that keeps the limits. The nearest miss is {}.",
                name(nearest)
            ),
            Tone::Bad,
        ),
        (None, 0) => (format!("None of {designs} makes a front."), Tone::Bad),
        (None, 1) => (
            format!("One of {designs} stands out: {}.", name(&result.front[0])),
            result.verdict.into(),
        ),
        (None, count) => {
            (format!("{count} of {designs} are worth choosing among."), result.verdict.into())
        }
    };
    let mut extents = Vec::new();
    for (objective, sense) in &result.objectives {
        let mut values: Vec<_> =
            result.front.iter().filter_map(|d| d.estimates.get(objective)).collect();
        values.sort_by(|a, b| (sense.sign() * a.mean).total_cmp(&(sense.sign() * b.mean)));
        if let Some((best, worst)) = values.first().zip(values.last()) {
            let (best, worst) = (number::mean(best), number::mean(worst));
            extents.push(format!("{objective} runs from {best} to {worst}"));
            let label = format!("Best {}", labelled(objective, &result.tally));
            report.tiles.push(Tile::new(label, best, format!("at the other end, {worst}")));
        }
    }
    if result.front.len() > 1 {
        report.answer = format!(
            "Along this front, a gain in one objective costs a loss in another: {}.",
            extents.join(", and ")
        );
    }
    report.tiles.truncate(2);
    let sure = Tile::new(
        "Shown to be on the front",
        format!("{sure} of {}", result.front.len()),
        format!("with {} confidence", result.tally.confidence),
    );
    report.tiles.extend((!result.front.is_empty()).then_some(sure));
}

fn name(design: &ParetoDesign) -> String {
    match design.parameters.len() > 8 && design.name.contains('=') {
        true => parts::design(design.parameters.iter().map(|(name, value)| (&**name, value))),
        false => design.name.clone(),
    }
}

fn table(result: &ParetoResult) -> Table {
    let objectives = result.objectives.keys().map(|name| labelled(name, &result.tally));
    let header = ["", "Design"].map(String::from).into_iter().chain(objectives);
    let mut table = Table::new(header.chain(["Limits", "On the front"].map(String::from)));
    for (number, design) in Front::from(result).listed() {
        let today = if design.is_start { " (today)" } else { "" };
        let values = design.estimates.values().map(number::with_margin);
        let texts = [format!("{number}"), name(design) + today].into_iter().chain(values);
        let limits = (!design.constraints.is_empty()).then(|| parts::verdict_cell(design.verdict));
        let status = match design.status {
            Status::On => Cell("yes".into(), Tone::Good),
            Status::Undecided => Cell("undecided".into(), Tone::Unsure),
            Status::Off => Cell("no".into(), Tone::Bad),
        };
        table.row(texts.map(Cell::from).chain([limits.unwrap_or_default(), status]));
    }
    table.of(result.front.len())
}
