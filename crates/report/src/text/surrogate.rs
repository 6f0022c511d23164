//! A surrogate's accuracy, its ranking of inputs, and its predictions.

use simprove::SurrogateResult;
use simprove::core::text::{counted, with_decimals};
use simprove::surrogates::{Effect, Forecast, Warp};

use super::{Page, Table};
use crate::number;

/// The most inputs or predictions that are listed.
const ROWS: usize = 20;

/// What `simprove surrogate` prints.
pub fn surrogate(result: &SurrogateResult) -> String {
    let (mut page, tally) = (Page::default(), &result.tally);
    let (runs, designs) = (counted(tally.runs, "run"), counted(result.designs.len(), "design"));
    page.block(&format!("{}: a surrogate from {runs} of {designs}", tally.title));
    let mut inputs = Table::default();
    for input in &result.inputs {
        inputs.row([&input.name, &input.to_string(), input.unit.as_deref().unwrap_or("")]);
    }
    page.table(&inputs);

    let inside = format!("inside {} interval", tally.confidence);
    let mut accuracy = Table::new(["", "R²", "error", "noise", &inside, ""]);
    for (output, check) in &result.accuracy {
        accuracy.row([
            output.as_str(),
            &with_decimals(check.r2, 3),
            &number::within(check.rmse, check.rmse),
            &number::within(check.noise_std, check.rmse),
            &percent(check.coverage),
            if check.transform == Warp::Identity { "" } else { "learnt on a log scale" },
        ]);
    }
    page.block("Each design predicted from the others").table(&accuracy);

    for (output, sensitivity) in &result.sensitivity {
        let mut effects = Table::new(["", "alone", "in all", "lowest", "highest"]);
        for effect in sensitivity.inputs.iter().take(ROWS) {
            let [lowest, highest] = [1.0, -1.0].map(|sign| extreme(effect, sign));
            effects.row([
                &effect.name,
                &percent(effect.first_order),
                &percent(effect.total),
                &lowest,
                &highest,
            ]);
        }
        page.block(&format!("What moves {output}: share of its variance, and its main effect"));
        page.table(&effects);
    }
    predictions(&mut page, result);
    page.notes(&result.notes);
    page.finish()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// The least main effect times `sign`, and where it is; nothing for an input that hardly matters.
fn extreme(effect: &Effect, sign: f64) -> String {
    let pairs = effect.main_effect.iter().zip(&effect.values);
    match pairs.min_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0))) {
        Some((mean, value)) if effect.first_order >= 0.005 => {
            format!("{} at {}", number::plain(*mean), number::value(value))
        }
        _ => String::new(),
    }
}

fn predictions(page: &mut Page, result: &SurrogateResult) {
    if result.predictions.is_empty() {
        return;
    }
    let names = result.inputs.iter().map(|input| &*input.name);
    let mut table = Table::new(names.chain(result.accuracy.keys().map(|name| &**name)).chain([""]));
    for point in result.predictions.iter().take(ROWS) {
        let mut row: Vec<String> = point.parameters.values().map(number::value).collect();
        row.extend(point.outputs.values().map(|&Forecast { mean, low, high, .. }| {
            let [mean, low, high] =
                [mean, low, high].map(|x| number::within(x, (high - low) / 2.0));
            format!("{mean} ({low} to {high})")
        }));
        row.extend(
            (!point.outside.is_empty()).then(|| format!("outside: {}", point.outside.join(", "))),
        );
        table.row(row);
    }
    page.block(&format!("Predicted means, with {} intervals", result.tally.confidence))
        .table(&table);
    if let more @ 1.. = result.predictions.len().saturating_sub(ROWS) {
        page.paragraph(&format!(
            "predictions.csv has these and {} more.",
            with_decimals(more as f64, 0)
        ));
    }
}
