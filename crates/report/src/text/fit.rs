//! Distributions and arrival rates that were fitted to data.

use simprove::core::text::{counted, readable, with_decimals};
use simprove::sim::fit::{ArrivalFit, ColumnFit, Details, Fit, NumberFit};

use super::{Page, Table};
use crate::number::plain;

const BAR_WIDTH: usize = 40;
const MOST_BARS: usize = 200;

/// What `simprove fit` prints.
pub fn fit(fit: &Fit) -> String {
    let mut page = Page::default();
    for column in &fit.columns {
        let spec = yaml(&column.spec.to_string());
        match &column.details {
            Details::Distribution(details) => {
                distribution(&mut page, column, details);
                page.block("Paste as a station's `service`, `delay` or `patience`, or a source's `interarrival`");
                page.line(&spec);
            }
            Details::Arrivals(details) => {
                arrivals(&mut page, column, details);
                let entries = spec[1..spec.len() - 1].replace(", period", "\nperiod");
                entries.lines().fold(page.block("Paste into a source"), Page::line);
            }
        }
        page.notes(&column.notes);
    }
    if !fit.skipped.is_empty() {
        page.block(&format!("Not fitted: {}.", fit.skipped.join("; ")));
    }
    page.finish()
}

/// JSON that holds only plain words and numbers, as people write it in YAML.
fn yaml(json: &str) -> String {
    json.replace('"', "").replace(',', ", ").replace(':', ": ")
}

fn distribution(page: &mut Page, column: &ColumnFit, fit: &NumberFit) {
    let unit = column.unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
    let [mean, std, min, max] = [fit.mean, fit.std, fit.min, fit.max].map(plain);
    let (name, values) = (&column.column, counted(column.count, "value"));
    page.block(&format!(
        "{name}: {values} from {min} to {max}{unit}, with mean {mean} and deviation {std}"
    ));
    let Some(best) = fit.ranking.first() else { return };
    let mut ranking = Table::new(["", "score", "gap", "fits", ""]);
    for candidate in &fit.ranking {
        let spec = yaml(&candidate.spec.to_string());
        let parameters = spec.trim_end_matches('}').split_once(", ").unwrap_or_default().1;
        let (score, gap) =
            (with_decimals(candidate.score, 1), format!("{:.1}%", 100.0 * candidate.gap));
        ranking.row([
            &*candidate.distribution,
            &score,
            &gap,
            if candidate.fits { "yes" } else { "no" },
            parameters,
        ]);
    }
    page.table(&ranking).paragraph(
        "A score under 2 is as good as the best. The gap is the largest between the cdfs.",
    );
    let tallest =
        fit.histogram.iter().map(|bar| bar.expected.max(bar.observed as f64)).fold(0.0, f64::max);
    let mut histogram = Table::new(["from", "data", "fit", ""]);
    for bar in &fit.histogram {
        let (observed, expected) = (bar.observed as f64, bar.expected);
        let drawn = self::bar(observed / tallest, Some(expected / tallest));
        histogram.row([
            readable(bar.from, 12),
            with_decimals(observed, 0),
            with_decimals(expected, 0),
            drawn,
        ]);
    }
    page.block(&format!("The data (█) and the {} distribution (•)", best.distribution))
        .table(&histogram);
}

fn arrivals(page: &mut Page, column: &ColumnFit, fit: &ArrivalFit) {
    let (name, unit) = (&column.column, column.unit.as_deref().unwrap_or_default());
    page.block(&format!(
        "{name}: {} over {}",
        counted(column.count, "arrival"),
        counted(fit.days, "day")
    ));
    let highest = fit.rows.iter().map(|row| row.rate).fold(0.0, f64::max);
    let mut table = Table::new(["from", "arrivals", &format!("per {unit}"), ""]);
    let open = || fit.rows.iter().filter(|row| row.count > 0.0);
    for row in open().take(MOST_BARS) {
        table.row([
            row.label.clone(),
            plain(row.count),
            readable(row.rate, 3),
            bar(row.rate / highest, None),
        ]);
    }
    page.table(&table);
    if let hidden @ 1.. = open().count().saturating_sub(MOST_BARS) {
        page.line(&format!("and {}", counted(hidden, "more row")));
    }
}

/// A bar and a mark, each at a share of the full width.
fn bar(length: f64, mark: Option<f64>) -> String {
    let cells = |share: f64| (share * BAR_WIDTH as f64).round() as usize;
    let cell = |i| match mark {
        Some(mark) if cells(mark).max(1) == i => '•',
        _ if i <= cells(length) => '█',
        _ => ' ',
    };
    (1..=BAR_WIDTH).map(cell).collect()
}
