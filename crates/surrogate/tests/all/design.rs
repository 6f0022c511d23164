use proptest::prelude::*;
use simprove_surrogate::latin_hypercube;

proptest! {
    #[test]
    fn a_latin_hypercube_has_one_point_in_every_stratum(count in 0..200_usize, dimensions in 1..6_usize, seed: u64) {
        let points = latin_hypercube(count, dimensions, seed);
        prop_assert_eq!(&points, &latin_hypercube(count, dimensions, seed));
        for axis in 0..dimensions {
            let mut strata: Vec<_> = points.chunks(dimensions).map(|x| (x[axis] * count as f64) as usize).collect();
            strata.sort_unstable();
            prop_assert_eq!(strata, (0..count).collect::<Vec<_>>());
        }
    }
}

#[test]
fn the_dimensions_of_a_latin_hypercube_are_uncorrelated() {
    let points = latin_hypercube(10_000, 2, 3);
    let covariance = points.chunks(2).map(|x| (x[0] - 0.5) * (x[1] - 0.5)).sum::<f64>() / 1e4;
    assert!((12.0 * covariance).abs() < 0.04);
}
