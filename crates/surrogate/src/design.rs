//! Space-filling designs.

use simprove_core::random::Stream;

/// `count` points in the unit cube, with one in each of `count` equal strata of every dimension
/// (McKay, Beckman and Conover, 1979).
pub fn latin_hypercube(count: usize, dimensions: usize, seed: u64) -> Vec<f64> {
    latin_hypercube_from(count, dimensions, &mut Stream::new(seed, "latin hypercube"))
}

/// Like [`latin_hypercube`], with the random numbers of `stream`.
pub fn latin_hypercube_from(count: usize, dimensions: usize, stream: &mut Stream) -> Vec<f64> {
    // Keeps rounding from carrying a point over the edge of its stratum.
    const MARGIN: f64 = 1e-7;
    let mut points = vec![0.0; count * dimensions];
    let mut strata: Vec<usize> = (0..count).collect();
    for dimension in 0..dimensions {
        stream.shuffle(&mut strata);
        for (point, &stratum) in points.chunks_exact_mut(dimensions).zip(&strata) {
            let within = stream.uniform().clamp(MARGIN, 1.0 - MARGIN);
            point[dimension] = (stratum as f64 + within) / count as f64;
        }
    }
    points
}

/// A Latin hypercube for learning a response. The outermost points of each dimension lie close to
/// its ends, where responses are often steepest and would otherwise be extrapolated.
pub fn spanning_hypercube(count: usize, dimensions: usize, seed: u64) -> Vec<f64> {
    let stratum = 1.0 / count as f64;
    let to_ends = |unit: f64| match unit {
        _ if unit < stratum => 0.05 * stratum,
        _ if unit > 1.0 - stratum => 1.0 - 0.05 * stratum,
        _ => unit,
    };
    latin_hypercube(count, dimensions, seed).into_iter().map(to_ends).collect()
}
