//! Numbers with as many digits as their intervals support.

use simprove::Estimate;
use simprove::Value;
use simprove::core::text::{readable, with_decimals};

/// A number to four significant digits, or a dash if it is unknown.
pub fn plain(number: f64) -> String {
    if number.is_nan() { "–".into() } else { readable(number, 4) }
}

/// A parameter's value.
pub fn value(value: &Value) -> String {
    match value {
        Value::Float(real) => readable(*real, 5),
        other => other.to_string(),
    }
}

/// A number rounded to the second significant digit of `margin`.
pub fn within(number: f64, margin: f64) -> String {
    let decimals = 1.0 - margin.log10().floor();
    match number.abs() < 1e12 && (-12.0..=6.0).contains(&decimals) {
        true => with_decimals(number, decimals.max(0.0) as usize),
        false if margin == 0.0 && !number.is_nan() => readable(number, 6),
        false => plain(number),
    }
}

/// The mean alone: "12,345".
pub fn mean(estimate: &Estimate) -> String {
    within(estimate.mean, estimate.margin())
}

/// The interval alone: "12,294 to 12,401". Empty if there is none, or it has no width.
pub fn interval(estimate: &Estimate) -> String {
    let margin = estimate.margin();
    match margin > 0.0 {
        true => format!("{} to {}", within(estimate.low, margin), within(estimate.high, margin)),
        false => String::new(),
    }
}

/// A value with the ends of its interval: "12,345 (12,294 to 12,401)".
pub fn between(value: f64, [low, high]: [f64; 2]) -> String {
    let [value, from, to] = [value, low, high].map(|number| within(number, (high - low) / 2.0));
    format!("{value} ({from} to {to})")
}

/// The mean and the distance to the farther end of its interval: "12,345 ± 56".
pub fn with_margin(estimate: &Estimate) -> String {
    let margin = estimate.margin();
    let noise = margin > 1e-12 * estimate.mean.abs();
    if noise {
        format!("{} ± {}", mean(estimate), within(margin, margin))
    } else {
        within(estimate.mean, 0.0)
    }
}

/// A difference, with its sign: "+231 ± 51".
pub fn change(estimate: &Estimate) -> String {
    format!("{}{}", if estimate.mean > 0.0 { "+" } else { "" }, with_margin(estimate))
}
