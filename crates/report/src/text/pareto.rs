//! The trade-off between objectives.

use simprove::core::text::counted;
use simprove::search::pareto::Status;
use simprove::{ParetoDesign, ParetoResult};

use super::{Page, Table};
use crate::number;

/// The most designs beside the front that are listed.
const OTHERS: usize = 10;
/// The most designs of the front that are listed.
const ROWS: usize = 100;

/// What `simprove pareto` prints.
pub fn pareto(result: &ParetoResult) -> String {
    let (mut page, tally) = (Page::default(), &result.tally);
    let of = format!("of {}", counted(result.designs.len(), "design"));
    match &result.nearest_miss {
        Some(nearest) => {
            page.block(&format!("{}: none {of} keeps the limits; the nearest miss", tally.title));
            page.table(&table(result, [nearest]));
        }
        None => {
            page.block(&format!("{}: {} {of} make the front", tally.title, result.front.len()));
            let step = result.front.len().div_ceil(ROWS).max(1);
            page.table(&table(result, result.front.iter().step_by(step)));
            if step > 1 {
                page.paragraph(&format!("One in {step} is shown; result.json has them all."));
            }
        }
    }
    if let Some(first) = result.front.iter().chain(&result.nearest_miss).find(|d| d.validated) {
        let runs = first.estimates.values().map(|estimate| estimate.n).max().unwrap_or(0);
        let runs = counted(runs, "fresh run");
        page.paragraph(&format!("± is the {} interval, from {runs} each.", tally.confidence));
    }

    let is_listed =
        |design: &&ParetoDesign| design.on_front || result.nearest_miss.as_ref() == Some(design);
    let mut others: Vec<&ParetoDesign> = result.designs.iter().filter(|d| !is_listed(d)).collect();
    others.sort_by_key(|design| {
        (!design.is_start, design.status == Status::Off, usize::MAX - design.runs)
    });
    if !others.is_empty() {
        page.block(&match others.len() {
            ..=OTHERS => "The other designs".into(),
            all => format!("{OTHERS} of the {} beside it", counted(all, "design")),
        });
        page.table(&table(result, others.into_iter().take(OTHERS)));
    }

    let phases = tally.runs_by_phase.iter().map(|(phase, runs)| format!("{} {runs}", phase.name()));
    let phases = phases.collect::<Vec<_>>().join(", ");
    page.block(&format!("{} ({phases}), seed {}", counted(tally.runs, "run"), tally.seed));
    if let Some(volume) = result.hypervolume {
        let reference: Vec<String> = result.reference.iter().map(|x| number::plain(x.0)).collect();
        let (volume, reference) = (number::plain(volume.0), reference.join("; "));
        page.paragraph(&format!("Hypervolume {volume}, up to ({reference})."));
    }
    page.notes(&result.notes);
    page.finish()
}

fn table<'a>(result: &ParetoResult, designs: impl IntoIterator<Item = &'a ParetoDesign>) -> Table {
    let mut header: Vec<String> = match &result.decisions[..] {
        [] => vec!["scenario".into(), "values".into()],
        decisions => decisions.iter().map(|decision| decision.name.clone()).collect(),
    };
    for (name, sense) in &result.objectives {
        let unit =
            result.tally.units.get(name).map(|unit| format!(" [{unit}]")).unwrap_or_default();
        header.push(format!("{} {name}{unit}", if sense.sign() > 0.0 { "min" } else { "max" }));
    }
    let limits = result.designs.first().map_or(&[][..], |design| &design.constraints);
    let is_new = |quantity: &String| !result.objectives.contains_key(quantity);
    header.extend(limits.iter().map(|limit| limit.quantity.clone()).filter(is_new));
    header.extend(["limits", "front", "runs", ""].map(String::from));

    let mut table = Table::new(header);
    for design in designs {
        let values = design.parameters.iter().map(|(name, value)| (&**name, value));
        let mut row: Vec<String> = match result.decisions.is_empty() {
            true => vec![design.name.clone(), simprove::describe(values)],
            false => design.parameters.values().map(number::value).collect(),
        };
        let limited = design.constraints.iter().filter(|limit| is_new(&limit.quantity));
        let estimates = design.estimates.values().chain(limited.map(|limit| &limit.estimate));
        row.extend(estimates.map(number::with_margin));
        let failed = (design.failures > 0).then(|| format!("{} failed", design.failures));
        let remarks: Vec<String> =
            design.is_start.then(|| "today".into()).into_iter().chain(failed).collect();
        row.push(if limits.is_empty() { "" } else { design.verdict.word() }.into());
        row.extend([design.status.word().into(), design.runs.to_string(), remarks.join(", ")]);
        table.row(row);
    }
    table
}
