//! Which inputs matter, when each varies evenly and independently over its range.

use serde::{Deserialize, Serialize};
use simprove_core::space::{Decision, Domain};
use simprove_core::stats::Moments;
use simprove_core::{Result, Value};

/// The points behind the indices. Their error is then about 0.003.
const SAMPLES: usize = 4096;
/// The settings of the other inputs over which a curve is averaged; a contour takes fewer.
const BACKGROUNDS: usize = 128;
const CONTOUR_BACKGROUNDS: usize = 32;
/// The most values of a numeric input in a curve or a contour.
const LEVELS: u64 = 25;

/// How an output depends on its inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensitivity {
    /// Each input's effect, the largest total first.
    pub inputs: Vec<Effect>,
    /// The response to the first two together, if there are two.
    pub contour: Option<Contour>,
}

/// What one input does to an output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// The input.
    pub name: String,
    /// The share of the output's variance that it causes alone (Sobol, 1993).
    pub first_order: f64,
    /// The share that it causes alone or together with others (Homma and Saltelli, 1996).
    pub total: f64,
    /// Values of the input, in order.
    pub values: Vec<Value>,
    /// The output at each of them, averaged over the other inputs.
    pub main_effect: Vec<f64>,
}

/// An output over the `values` of the two most important inputs, averaged over the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contour {
    /// The input that changes along a row.
    pub x: String,
    /// The input that changes from row to row.
    pub y: String,
    /// A row for each value of `y`, with a number for each value of `x`.
    pub means: Vec<Vec<f64>>,
}

/// A function of many points at once, given one after another.
pub type Function<'a> = dyn Fn(&[f64]) -> Result<Vec<f64>> + 'a;

/// Analyses a function that is cheap enough to compute some ten thousand times for each input.
///
/// With two samples A and B, and Aᵢ taking input i from B and the rest from A, the variance that
/// i causes alone is E[f(B)(f(Aᵢ) − f(A))] and its total E[(f(Aᵢ) − f(A))²]/2 (Saltelli and others, 2010).
pub fn sensitivity(inputs: &[Decision], function: &Function) -> Result<Sensitivity> {
    let dimensions = inputs.len();
    let (a, b) = (sample(inputs, 0), sample(inputs, dimensions));
    let (at_a, at_b) = (function(&a)?, function(&b)?);
    let moments: Moments = at_a.iter().chain(&at_b).copied().collect();
    let is_constant = moments.std() <= 1e-12 * moments.mean().abs();
    let share = |sum: f64| match is_constant {
        true => 0.0,
        false => (sum / SAMPLES as f64 / moments.variance()).clamp(0.0, 1.0),
    };

    let mut effects = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let mut mixed = a.clone();
        (index..a.len()).step_by(dimensions).for_each(|place| mixed[place] = b[place]);
        let (mut alone, mut total) = (0.0, 0.0);
        for ((moved, a), b) in function(&mixed)?.into_iter().zip(&at_a).zip(&at_b) {
            alone += (b - moments.mean()) * (moved - a);
            total += 0.5 * (moved - a).powi(2);
        }
        let background = &a[..BACKGROUNDS * dimensions];
        let average = |&x: &f64| average(function, background, dimensions, &[(index, x)]);
        let effect = Effect {
            name: input.name.clone(),
            first_order: share(alone).min(share(total)),
            total: share(total),
            values: levels(input).into_iter().map(|x| input.value(x)).collect(),
            main_effect: levels(input).iter().map(average).collect::<Result<_>>()?,
        };
        effects.push((index, effect));
    }
    effects.sort_by(|a, b| b.1.total.total_cmp(&a.1.total));

    let mut contour = None;
    if let [(x, _), (y, _), ..] = effects[..] {
        let background = &a[..if dimensions == 2 { 1 } else { CONTOUR_BACKGROUNDS } * dimensions];
        let row = |at_y: f64| -> Result<Vec<f64>> {
            let cell = |at_x| average(function, background, dimensions, &[(x, at_x), (y, at_y)]);
            levels(&inputs[x]).into_iter().map(cell).collect()
        };
        let means = levels(&inputs[y]).into_iter().map(row).collect::<Result<_>>()?;
        contour = Some(Contour { x: inputs[x].name.clone(), y: inputs[y].name.clone(), means });
    }
    Ok(Sensitivity { inputs: effects.into_iter().map(|(_, effect)| effect).collect(), contour })
}

/// Scrambled Sobol points, from the sequence's dimension `first` on.
fn sample(inputs: &[Decision], first: usize) -> Vec<f64> {
    let coordinate = |point: usize, index: usize| {
        // Beyond its last dimension the sequence starts again, shuffled by another seed.
        let (dimension, size) = ((first + index) as u32, sobol_burley::NUM_DIMENSIONS);
        let unit = sobol_burley::sample(point as u32, dimension % size, dimension / size);
        inputs[index].at_unit(f64::from(unit))
    };
    (0..SAMPLES * inputs.len()).map(|i| coordinate(i / inputs.len(), i % inputs.len())).collect()
}

fn levels(input: &Decision) -> Vec<f64> {
    match input.count() {
        Some(count) if count <= LEVELS || matches!(input.domain, Domain::Choices { .. }) => {
            (0..count).map(|index| input.nth(index)).collect()
        }
        _ => {
            let at = |index| input.at_unit(index as f64 / (LEVELS - 1) as f64);
            let mut levels: Vec<f64> = (0..LEVELS).map(at).collect();
            levels.dedup();
            levels
        }
    }
}

/// The mean over the `background` points with some inputs `held` at given coordinates.
fn average(
    function: &Function,
    background: &[f64],
    dimensions: usize,
    held: &[(usize, f64)],
) -> Result<f64> {
    let mut points = background.to_vec();
    for point in points.chunks_exact_mut(dimensions) {
        held.iter().for_each(|&(index, x)| point[index] = x);
    }
    Ok(function(&points)?.into_iter().collect::<Moments>().mean())
}
