//! Telling flows that are wrong from flows that were written with too few digits.

use simprove_core::text::counted;

use super::audit::Fault;

/// The fault in words, and whether rounding the flows to the digits they show could cause it.
pub(super) fn explain(fault: Fault, flows: &[f64]) -> String {
    let Some((miss, weights)) = fault.miss else { return fault.cause };
    let written: Vec<_> =
        flows.iter().filter(|flow| **flow != 0.0).map(|flow| shape(*flow)).collect();
    let digits = written.iter().map(|(digits, _)| *digits).max().unwrap_or(17);
    let decimals = written.iter().map(|(digits, power)| digits - 1 - power).fold(0, i32::max);
    let explains = |error: &dyn Fn(f64) -> f64| {
        miss <= weights.iter().map(|&(link, weight)| weight * error(flows[link])).sum()
    };
    let half_unit = |power: i32| 0.5 * 10_f64.powi(power);
    let precision = if written.is_empty() {
        return fault.cause;
    } else if explains(&|_| half_unit(-decimals)) {
        counted(decimals as usize, "decimal")
    } else if digits >= 3 && explains(&|flow| half_unit(shape(flow).1 + 1 - digits)) {
        counted(digits as usize, "significant digit")
    } else if flows.iter().all(|&flow| f64::from(flow as f32) == flow)
        && explains(&|flow| flow * f64::from(f32::EPSILON))
    {
        "single precision".into()
    } else {
        return fault.cause;
    };
    format!(
        "{}. The flows appear to be rounded to {precision}, and that rounding can explain the miss: \
         write them with all their digits",
        fault.cause
    )
}

/// The significant digits of the shortest decimal form, and the power of ten of the first.
fn shape(number: f64) -> (i32, i32) {
    let written = format!("{number:e}");
    let (digits, power) = written.split_once('e').unwrap_or_default();
    (digits.bytes().filter(u8::is_ascii_digit).count() as i32, power.parse().unwrap_or(0))
}
