//! L-BFGS within a box, for a handful of variables on a logarithmic scale.
//!
//! Variables that the gradient presses against a bound are held there, the others follow the
//! two-loop recursion (Nocedal, 1980), and the step is projected on the box (Bertsekas, 1982).

/// How many steps shape the estimate of curvature.
const MEMORY: usize = 20;
/// No variable moves further than this in one step.
const LONGEST_MOVE: f64 = 2.0;
const BACKTRACKS: usize = 8;

/// A function to minimise. It writes its gradient, and is infinite where it cannot be computed.
pub type Function<'a> = dyn FnMut(&[f64], &mut [f64]) -> f64 + 'a;

/// Where a descent stands.
#[derive(Clone, Debug)]
pub struct Minimum {
    pub at: Vec<f64>,
    pub value: f64,
}

/// A step, and the change of gradient along it.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
}

/// Descends from `start` until a step gains, and the next promises, less than `tolerance`.
pub fn minimise(
    function: &mut Function<'_>,
    start: &[f64],
    bounds: &[(f64, f64)],
    iterations: usize,
    tolerance: f64,
) -> Minimum {
    let size = start.len();
    let mut at: Vec<f64> = start.iter().zip(bounds).map(|(x, b)| x.clamp(b.0, b.1)).collect();
    let (mut gradient, mut next_gradient) = (vec![0.0; size], vec![0.0; size]);
    let mut value = function(&at, &mut gradient);
    let mut history: Vec<Secant> = Vec::new();
    let mut gain = f64::INFINITY;
    for _ in 0..iterations {
        let is_free = |i: usize| {
            !(at[i] <= bounds[i].0 && gradient[i] >= 0.0
                || at[i] >= bounds[i].1 && gradient[i] <= 0.0)
        };
        let free: Vec<usize> = (0..size).filter(|&i| is_free(i)).collect();
        let direction = direction(&gradient, &free, &history);
        let promise = -dot(&gradient, &direction, &free);
        if !value.is_finite() || promise.is_nan() || promise <= 0.0 || promise.max(gain) < tolerance
        {
            break;
        }
        let longest = direction.iter().fold(0.0, |longest: f64, x| longest.max(x.abs()));
        let mut length = (LONGEST_MOVE / longest).min(1.0);
        let mut found = None;
        for _ in 0..BACKTRACKS {
            let moved = |i: usize| (at[i] + length * direction[i]).clamp(bounds[i].0, bounds[i].1);
            let next: Vec<f64> = (0..size).map(moved).collect();
            let next_value = function(&next, &mut next_gradient);
            let slope: f64 = (0..size).map(|i| gradient[i] * (next[i] - at[i])).sum();
            if next_value <= value + 1e-4 * slope.min(0.0) {
                found = Some((next, next_value));
                break;
            }
            // The minimum of the parabola through both values and the first slope.
            let shrink = -slope / (2.0 * (next_value - value - slope));
            length *= if shrink.is_nan() { 0.1 } else { shrink.clamp(0.1, 0.5) };
            if length * promise < 0.1 * tolerance {
                break;
            }
        }
        let Some((next, next_value)) = found else {
            // Old curvature, or its projection on the box, can mislead; the plain gradient cannot.
            if history.is_empty() || promise < tolerance {
                break;
            }
            history.clear();
            continue;
        };
        if history.len() == MEMORY {
            history.remove(0);
        }
        history.push(Secant {
            step: (0..size).map(|i| next[i] - at[i]).collect(),
            change: (0..size).map(|i| next_gradient[i] - gradient[i]).collect(),
        });
        gain = value - next_value;
        (at, value) = (next, next_value);
        std::mem::swap(&mut gradient, &mut next_gradient);
    }
    Minimum { at, value }
}

fn dot(left: &[f64], right: &[f64], free: &[usize]) -> f64 {
    free.iter().map(|&i| left[i] * right[i]).sum()
}

/// The quasi-Newton step in the free variables.
fn direction(gradient: &[f64], free: &[usize], history: &[Secant]) -> Vec<f64> {
    let mut direction = vec![0.0; gradient.len()];
    free.iter().for_each(|&i| direction[i] = -gradient[i]);
    let mut scale = None;
    let mut used = Vec::with_capacity(history.len());
    for secant @ Secant { step, change } in history.iter().rev() {
        let (curvature, square) = (dot(step, change, free), dot(change, change, free));
        if curvature > 1e-8 * (square * dot(step, step, free)).sqrt() {
            scale.get_or_insert(curvature / square);
            let share = dot(step, &direction, free) / curvature;
            free.iter().for_each(|&i| direction[i] -= share * change[i]);
            used.push((secant, curvature, share));
        }
    }
    let scale = scale.unwrap_or_else(|| 1.0 / dot(gradient, gradient, free).sqrt().max(0.1));
    direction.iter_mut().for_each(|x| *x *= scale);
    for (Secant { step, change }, curvature, share) in used.into_iter().rev() {
        let correction = share - dot(change, &direction, free) / curvature;
        free.iter().for_each(|&i| direction[i] += correction * step[i]);
    }
    direction
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rosenbrock(at: &[f64], gradient: &mut [f64]) -> f64 {
        let (x, valley) = (at[0], at[1] - at[0] * at[0]);
        gradient.copy_from_slice(&[-400.0 * x * valley - 2.0 * (1.0 - x), 200.0 * valley]);
        100.0 * valley * valley + (1.0 - x).powi(2)
    }

    #[test]
    fn finds_the_minimum_of_rosenbrocks_valley_inside_the_box_or_on_its_edge() {
        for (highest, x) in [(2.0, 1.0), (0.5, 0.5)] {
            let bounds = [(-2.0, highest), (-2.0, 2.0)];
            let Minimum { at, .. } = minimise(&mut rosenbrock, &[-1.2, 1.0], &bounds, 1000, 1e-14);
            assert!((at[0] - x).abs() < 1e-5 && (at[1] - x * x).abs() < 1e-5, "{at:?}");
        }
    }
}
