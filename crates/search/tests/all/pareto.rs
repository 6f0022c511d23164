use proptest::prelude::*;
use simprove_core::random::Stream;
use simprove_search::pareto::{Sense, dominates, hypervolume, pareto_front};

fn brute_force(points: &[f64], senses: &[Sense]) -> Vec<usize> {
    let signed = |point: &[f64]| -> Vec<f64> {
        let values = point.iter().zip(senses);
        values.map(|(&x, &sense)| if sense == Sense::Max { -x } else { x }).collect()
    };
    let points: Vec<Vec<f64>> = points.chunks(senses.len()).map(signed).collect();
    let beats = |a: &[f64], b: &[f64]| {
        a.iter().zip(b).all(|(a, b)| a <= b) && a.iter().zip(b).any(|(a, b)| a < b)
    };
    let is_on = |point: &[f64]| {
        !point.iter().any(|x| x.is_nan()) && !points.iter().any(|other| beats(other, point))
    };
    (0..points.len()).filter(|&index| is_on(&points[index])).collect()
}

fn awkward_number() -> impl Strategy<Value = f64> {
    prop_oneof![
        12 => (-3..4).prop_map(f64::from),
        6 => -3.0..3.0,
        1 => proptest::sample::select(vec![f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0]),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_front_equals_a_brute_force_check_with_ties_infinities_and_nan(
        senses in prop::collection::vec(prop_oneof![Just(Sense::Min), Just(Sense::Max)], 1..7),
        mut points in prop::collection::vec(awkward_number(), 0..400),
    ) {
        points.truncate(points.len() / senses.len() * senses.len());
        let front = pareto_front(&points, &senses).unwrap();
        prop_assert_eq!(&front, &brute_force(&points, &senses));
        let point = |index: usize| &points[index * senses.len()..][..senses.len()];
        for index in (0..points.len() / senses.len()).filter(|&i| !point(i).iter().any(|x| x.is_nan())) {
            let is_beaten = front.iter().any(|&on| dominates(point(on), point(index), &senses).unwrap());
            prop_assert_eq!(is_beaten, !front.contains(&index));
        }
    }
}

#[test]
fn large_clouds_and_shells_equal_a_brute_force_check() {
    let mut stream = Stream::new(1, "points");
    for objectives in [1, 2, 3, 4, 5, 8] {
        for (thickness, steps) in [(5.0, 1e9), (5.0, 3.0), (0.05, 200.0), (0.0, 1e9)] {
            let mut points = Vec::new();
            for _ in 0..1500 {
                let shares: Vec<f64> = (0..objectives).map(|_| stream.uniform()).collect();
                let scale = (1.0 + thickness * stream.uniform()) / shares.iter().sum::<f64>();
                points.extend(shares.iter().map(|share| (share * scale * steps).round()));
            }
            points[7] = f64::INFINITY;
            points[70] = f64::NAN;
            points[700] = f64::NEG_INFINITY;
            let senses = vec![Sense::Min; objectives];
            assert_eq!(pareto_front(&points, &senses).unwrap(), brute_force(&points, &senses));
        }
    }
}

#[test]
fn the_hypervolume_of_whole_numbers_is_the_count_of_dominated_cells() {
    let mut stream = Stream::new(2, "points");
    for objectives in (1..=5).cycle().take(40) {
        let points: Vec<f64> = (0..12 * objectives).map(|_| stream.below(6) as f64).collect();
        let is_dominated = |cell: &usize| {
            let corner = |j: usize| (cell / 5_usize.pow(j as u32) % 5) as f64;
            points.chunks(objectives).any(|point| (0..objectives).all(|j| point[j] <= corner(j)))
        };
        let cells = (0..5_usize.pow(objectives as u32)).filter(is_dominated).count() as f64;
        let (reference, senses) = (vec![5.0; objectives], vec![Sense::Min; objectives]);
        assert_eq!(hypervolume(&points, &senses, &reference).unwrap(), cells);
    }
    assert_eq!(hypervolume(&[1.0, 3.0], &[Sense::Min, Sense::Max], &[4.0, 1.0]).unwrap(), 6.0);
}

#[test]
fn wrong_shapes_are_refused() {
    let senses = [Sense::Min, Sense::Max];
    assert!(pareto_front(&[1.0, 2.0, 3.0], &senses).unwrap_err().cause().contains("wrong shape"));
    assert!(dominates(&[1.0], &[1.0, 2.0], &senses).unwrap_err().cause().contains("wrong shape"));
    assert!(Sense::named("mn").unwrap_err().to_string().contains("did you mean `min`"));
}
