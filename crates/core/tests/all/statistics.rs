use std::collections::HashSet;

use simprove_core::random::{Purpose, Seeds, Stream};
use simprove_core::stats::{Confidence, Moments, share_upper_bound, t_cdf, t_quantile};

#[test]
fn student_quantiles_match_closed_forms_and_their_own_cdf() {
    // With one degree of freedom t is Cauchy; with two, t = (2p − 1) / √(2p(1 − p)).
    for p in [0.6, 0.975, 0.9999] {
        let cauchy = (std::f64::consts::PI * (p - 0.5)).tan();
        assert!((t_quantile(p, 1.0) / cauchy - 1.0).abs() < 1e-9);
        assert!(
            (t_quantile(p, 2.0) * (2.0 * p * (1.0 - p)).sqrt() / (2.0 * p - 1.0) - 1.0).abs()
                < 1e-9
        );
        for degrees in [5.0, 499.0, 501.0, 1e4] {
            assert!((t_cdf(t_quantile(p, degrees), degrees) - p).abs() < 1e-8);
        }
    }
}

#[test]
fn a_symmetric_sample_gets_students_interval() {
    let estimate =
        [1.0, 2.0, 3.0, 4.0, 5.0].into_iter().collect::<Moments>().estimate(Confidence::default());
    // t(0.975, 4) = 2.776445 and the standard error is √0.5.
    assert!((estimate.high - 3.0 - 2.776_445 * 0.5_f64.sqrt()).abs() < 1e-6);
    assert!((estimate.low + estimate.high - 6.0).abs() < 1e-12);
}

#[test]
fn the_upper_bound_of_a_skewed_mean_fails_near_its_rate() {
    let mut stream = Stream::new(1, "skewed");
    let mut fails = |_: &i32| {
        (0..30).map(|_| -stream.uniform().ln()).collect::<Moments>().bounds(0.025).1 < 1.0
    };
    // Student's own bound fails 6.8% of the time here.
    let failures = (0..20_000).filter(&mut fails).count();
    assert!(failures < 900, "{failures} of 20,000");
}

#[test]
fn the_bound_on_a_share_is_clopper_and_pearsons() {
    let p = share_upper_bound(1, 20, 0.025);
    assert!(((1.0 - p).powi(20) + 20.0 * p * (1.0 - p).powi(19) - 0.025).abs() < 1e-9);
}

#[test]
fn seeds_are_small_and_distinct_across_purposes() {
    let seeds = Seeds::new(5);
    let purposes =
        [Purpose::Search, Purpose::Confirmation, Purpose::Validation, Purpose::PostReplication];
    let all: HashSet<u64> =
        purposes.iter().flat_map(|&p| (0..50_000).map(move |r| seeds.get(p, r))).collect();
    assert!(all.len() == 200_000 && all.iter().all(|&seed| seed < 1 << 31));
}
