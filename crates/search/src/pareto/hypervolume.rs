//! The volume that a front dominates.

use simprove_core::{Error, Result};

use super::front::{Sense, lowest, pareto_front};

/// The volume of all that is better than `reference` and dominated by one of `points`.
///
/// It is exact, so its time grows quickly with the number of objectives; a front that would take
/// more than some seconds is refused.
///
/// ```
/// use simprove_search::pareto::{Sense, hypervolume};
/// let volume = hypervolume(&[1.0, 3.0, 2.0, 1.0], &[Sense::Min, Sense::Min], &[4.0, 4.0])?;
/// assert_eq!(volume, 3.0 * 1.0 + 2.0 * 2.0);
/// # Ok::<(), simprove_core::Error>(())
/// ```
pub fn hypervolume(points: &[f64], senses: &[Sense], reference: &[f64]) -> Result<f64> {
    let objectives = senses.len();
    if reference.len() != objectives || !reference.iter().all(|value| value.is_finite()) {
        return Err(Error::input("the reference point needs one finite value for each objective"));
    }
    let mut shifted = Vec::new();
    for index in pareto_front(points, senses)? {
        let gaps = (0..objectives)
            .map(|j| (points[index * objectives + j] - reference[j]) * senses[j].sign());
        if gaps.clone().all(|gap| gap < 0.0) {
            shifted.extend(gaps);
        }
    }
    if shifted.contains(&f64::NEG_INFINITY) {
        return Ok(f64::INFINITY);
    }
    let mut steps_left = 300_000_000;
    below_origin(&shifted, objectives, &mut steps_left).ok_or_else(|| {
        let count = shifted.len() / objectives;
        let cause = format!("{count} points in {objectives} objectives are too many to measure");
        Error::input(cause).fix("use fewer objectives or fewer points")
    })
}

/// Taken from the best in the last objective, each point adds a prism: its own box in the other
/// objectives, less the part that earlier points cover (While, Bradstreet and Barone, 2012).
fn below_origin(points: &[f64], objectives: usize, steps_left: &mut usize) -> Option<f64> {
    // Sorting and allocating cost about as much as this many comparisons.
    *steps_left = steps_left.checked_sub(50 + 4 * points.len())?;
    let last = objectives - 1;
    let mut sorted: Vec<&[f64]> = points.chunks_exact(objectives).collect();
    sorted.sort_by(|a, b| a[last].total_cmp(&b[last]));
    let mut volume = 0.0;
    match objectives {
        1 => volume = sorted.first().map_or(0.0, |point| -point[0]),
        2 => {
            let mut edge = 0.0_f64;
            for point in sorted {
                volume += (edge - point[0]).max(0.0) * -point[1];
                edge = edge.min(point[0]);
            }
        }
        _ => {
            let mut earlier: Vec<f64> = Vec::new();
            for point in sorted {
                let base = &point[..last];
                let clipped: Vec<f64> =
                    earlier.iter().zip(base.iter().cycle()).map(|(a, b)| a.max(*b)).collect();
                let covered = below_origin(&front_of(&clipped, last), last, steps_left)?;
                volume += (base.iter().map(|gap| -gap).product::<f64>() - covered) * -point[last];
                *steps_left = steps_left.checked_sub(8 * earlier.len())?;
                earlier.extend(base);
                earlier = front_of(&earlier, last);
            }
        }
    }
    Some(volume)
}

fn front_of(points: &[f64], objectives: usize) -> Vec<f64> {
    let mut front: Vec<&[f64]> = lowest(points, objectives)
        .iter()
        .map(|i| &points[i * objectives..][..objectives])
        .collect();
    front.dedup();
    front.concat()
}
