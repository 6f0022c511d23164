//! Values that can be worked by hand.

use proptest::prelude::*;
use serde_json::json;
use simprove_profiles::*;

use crate::{INF, assert_refused, curve, run_with, solved_at};

fn times(runs: &[Run]) -> simprove_core::Result<SolveTimes> {
    SolveTimes::new(runs, &Measure::default(), Crossing::below(0.1))
}

fn simopt(beta: f64) -> Quantile {
    Quantile::new(beta, QuantileMethod::Simopt).unwrap()
}

fn robust(beta: f64) -> Quantile {
    Quantile::new(beta, QuantileMethod::CensoringRobust).unwrap()
}

fn jump(solve_times: &[f64], quantile: Quantile) -> f64 {
    let profile =
        times(&[solved_at("s", &[("a", solve_times)])]).unwrap().quantile_solvability(quantile);
    let mut knots = profile["a"].x().iter().zip(profile["a"].y());
    knots.find(|knot| *knot.1 == 1.0).map_or(INF, |knot| *knot.0)
}

#[test]
fn a_knot_at_the_threshold_crosses_only_if_the_rule_is_not_strict() {
    let curve = curve(&[1.0, 2.0, 3.0], &[0.5, 0.2, 0.1]);
    assert_eq!(curve.crossing_time(Crossing::below(0.2)), 3.0);
    assert_eq!(curve.crossing_time(Crossing { strict: false, ..Crossing::below(0.2) }), 2.0);
    assert_eq!((curve.lookup(0.9), curve.lookup(9.0), curve.area()), (INF, 0.1, 0.7));
}

#[test]
fn a_lasting_crossing_ignores_a_lucky_dip_and_whatever_follows_the_budget() {
    let rows = [(1.0, 0.0), (2.0, 1.0), (4.0, 0.0), (11.0, 1.0)].map(|(x, y)| ("a", 0, x, y));
    let runs = [run_with(json!({"budget": {"sp_calls": 10}}), &rows)];
    let lasting = Crossing { lasting: true, ..Crossing::below(0.1) };
    let profile = SolveTimes::new(&runs, &Measure::default(), lasting).unwrap().cdf_solvability();
    assert_eq!(profile["a"], curve(&[0.0, 0.4, 1.0], &[0.0, 1.0, 1.0]));
    assert_eq!(times(&runs).unwrap().cdf_solvability()["a"].lookup(0.1), 1.0);
}

#[test]
fn an_unsolved_run_stays_in_the_denominator() {
    let profile = times(&[solved_at("s", &[("a", &[2.0, 5.0, INF])])]).unwrap().cdf_solvability();
    assert_eq!(profile["a"], curve(&[0.0, 0.2, 0.5, 1.0], &[0.0, 1.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0]));
}

#[test]
fn the_quantiles_are_simopts_inside_the_sample() {
    assert_eq!(jump(&[2.0, 5.0, INF], simopt(0.5)), INF);
    assert_eq!(jump(&[2.0, 5.0, INF, INF], simopt(0.5)), INF);
    assert_eq!(jump(&[1.0, 2.0, 3.0, INF], simopt(0.5)), 0.25);
    assert_eq!(jump(&[2.0, 5.0, 9.0, INF], simopt(0.5)), 0.7);
    assert_eq!(jump(&[2.0, 5.0, INF], robust(0.5)), 0.5);
    assert_eq!(jump(&[1.0, 2.0, 3.0, INF], robust(0.5)), 0.2);
}

#[test]
fn quantiles_never_leave_the_sample_nor_round_up_a_rank() {
    assert_eq!(jump(&[1.0, 9.0], simopt(0.1)), 0.1);
    assert_eq!(jump(&[1.0, 9.0], simopt(0.9)), 0.9);
    assert_eq!(simopt(0.1).of(&mut [0.2, INF]), 0.2);
    assert_eq!(robust(0.28).of(&mut Vec::from_iter((1..=25).map(f64::from))), 7.0);
}

#[test]
fn censored_values_stay_infinite_and_never_become_nan() {
    let (finite, censored) = (curve(&[1.0], &[0.5]), curve(&[1.0], &[INF]));
    let mixed = [finite.clone(), censored.clone(), censored.clone()];
    assert_eq!(StepCurve::quantile(&mixed, simopt(0.5)).unwrap(), censored);
    assert_eq!(StepCurve::mean(&mixed).unwrap(), censored);
    assert_eq!(censored.minus(&censored).y(), [0.0]);
    assert_eq!((censored.minus(&finite).y()[0], finite.minus(&censored).y()[0]), (INF, -INF));
    let bootstrap = Bootstrap::new(0, 1000, 0.95).unwrap();
    assert_eq!(bootstrap.curve_band(&mixed).unwrap().high, censored);
    let interval = bootstrap.interval(&[1.0, 2.0, INF]).unwrap();
    assert!(interval.lo.is_finite() && interval.hi == INF);
    assert_refused(StepCurve::new(vec![1.0], vec![f64::NAN]), "NaN");
}

#[test]
fn a_solver_that_skips_a_scenario_is_refused_by_name() {
    let easy = solved_at("easy", &[("A", &[2.0]), ("B", &[2.0])]);
    assert_refused(
        times(&[easy, solved_at("hard", &[("A", &[INF])])]),
        "`B` is missing from `hard`",
    );
}

#[test]
fn a_crossing_beyond_the_budget_is_censored_in_every_profile() {
    let times = times(&[solved_at("s", &[("late", &[11.0]), ("just", &[10.0])])]).unwrap();
    let data = times.data_profile(&WorkUnit::default()).unwrap();
    let quantile = times.quantile_solvability(simopt(0.5));
    for profile in [times.cdf_solvability(), quantile, data, times.performance_profile()] {
        assert_eq!((profile["late"].lookup(99.0), profile["just"].lookup(99.0)), (0.0, 1.0));
    }
}

fn staircase() -> SolveTimes {
    let first = solved_at("one", &[("A", &[2.0]), ("B", &[4.0])]);
    times(&[first, solved_at("two", &[("A", &[6.0]), ("B", &[INF])])]).unwrap()
}

#[test]
fn the_data_and_performance_profiles_are_the_staircases_worked_by_hand() {
    let data = staircase().data_profile(&WorkUnit::default()).unwrap();
    assert_eq!(data["A"], curve(&[0.0, 2.0, 6.0], &[0.0, 0.5, 1.0]));
    assert_eq!(data["B"], curve(&[0.0, 4.0, 6.0], &[0.0, 0.5, 0.5]));
    let performance = staircase().performance_profile();
    assert_eq!(performance["A"], curve(&[1.0, 2.0], &[1.0, 1.0]));
    assert_eq!(performance["B"], curve(&[1.0, 2.0], &[0.0, 0.5]));
    assert_refused(staircase().data_profile(&WorkUnit::Same(f64::NAN)), "positive");
}

#[test]
fn a_solver_differs_from_itself_by_zero() {
    let differences = diff_profile(&staircase().cdf_solvability(), "A").unwrap();
    assert!(differences["A"].y().iter().all(|&y| y == 0.0));
    assert_eq!(differences["B"].lookup(1.0), -0.5);
}

#[test]
fn the_band_is_seeded_brackets_the_mean_and_needs_two_runs() {
    let curves: Vec<_> = (1..9).map(|i| curve(&[1.0, 2.0], &[0.1, f64::from(i).sqrt()])).collect();
    let band = |seed, curves| Bootstrap::new(seed, 2000, 0.95).unwrap().curve_band(curves);
    let (first, mean) = (band(1, &curves).unwrap(), StepCurve::mean(&curves).unwrap());
    assert_eq!(first, band(1, &curves).unwrap());
    assert_ne!(first, band(2, &curves).unwrap());
    assert_eq!((first.low.y()[0], first.high.y()[0]), (0.1, 0.1));
    assert!(first.low.y()[1] < mean.y()[1] && mean.y()[1] < first.high.y()[1]);
    assert_refused(band(1, &curves[..1]), "at least two");
}

#[test]
fn work_that_the_axis_does_not_count_is_refused_unless_it_is_censored() {
    let with_gap = |gap| [run_with(json!({}), &[("fw", 0, 5.0, 0.5), ("learned", 0, 0.0, gap)])];
    assert_refused(times(&with_gap(0.0)), "`learned` gives answers while its `sp_calls` is 0");
    assert!(times(&with_gap(f64::NAN)).is_ok());
    // The guard looks at the metric in use, under which this solver is not censored.
    let manifest = run::Manifest::new(json!({})).unwrap();
    let mut builder =
        run::Builder::new(manifest, &["sp_calls", "relative_gap", "tstt", "feasible"]);
    builder.push("fw", 0, &[5.0, 0.5, 9.0, 1.0]).unwrap();
    builder.push("learned", 0, &[0.0, f64::NAN, 9.0, 1.0]).unwrap();
    let (run, tstt) =
        (builder.finish().unwrap(), Measure { metric: Some("tstt".into()), ..Measure::default() });
    assert!(progress_curves(&run, &Measure::default()).is_ok());
    assert_refused(progress_curves(&run, &tstt), "`learned`");
}

#[test]
fn the_same_run_twice_and_mixed_metrics_are_refused() {
    let run = solved_at("s", &[("a", &[2.0])]);
    assert_refused(times(&[run.clone(), run.clone()]), "given twice");
    let manifest = json!({"scenario": "t", "metric": "iterations"});
    assert_refused(times(&[run, run_with(manifest, &[("a", 0, 1.0, 0.0)])]), "different metrics");
}

#[test]
fn a_normalised_metric_is_one_at_the_start_and_zero_at_the_best() {
    let rows = [("a", 0, 1.0, 30.0), ("a", 0, 2.0, 15.0), ("b", 0, 1.0, 30.0), ("b", 0, 2.0, 10.0)];
    let measure = Measure { metric: Some("normalised_relative_gap".into()), ..Measure::default() };
    let curves = progress_curves(&run_with(json!({}), &rows), &measure).unwrap();
    assert_eq!((curves[0].y(), curves[1].y()), (&[1.0, 0.25][..], &[1.0, 0.0][..]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_mean_curve_is_the_mean_of_the_lookups(
        knots in prop::collection::vec((0..20u8, 0.0..1.0), 1..12),
    ) {
        let curves: Vec<_> =
            knots.iter().map(|&(x, y)| curve(&[0.0, f64::from(x) + 1.0], &[1.0, y])).collect();
        let mean = StepCurve::mean(&curves).unwrap();
        for at in (0..22).map(f64::from) {
            let sum: f64 = curves.iter().map(|curve| curve.lookup(at)).sum();
            let expected = sum / curves.len() as f64;
            prop_assert!((mean.lookup(at) - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn the_band_has_the_percentiles_of_plain_resampling(
        values in prop::collection::vec(-5.0..5.0f64, 2..9),
        resamples in 1..900usize,
        level in 0.01..0.999,
    ) {
        let mut stream = simprove_core::random::Stream::new(3, "bootstrap");
        let n = values.len();
        let mut mean = |_| (0..n).map(|_| values[stream.below(n)]).sum::<f64>() / n as f64;
        let mut means: Vec<f64> = (0..resamples).map(&mut mean).collect();
        means.sort_by(f64::total_cmp);
        let found = Bootstrap::new(3, resamples, level).unwrap().interval(&values).unwrap();
        for (limit, p) in [(found.lo, (1.0 - level) / 2.0), (found.hi, (1.0 + level) / 2.0)] {
            let expected = simprove_core::stats::quantile_of_sorted(&means, p);
            prop_assert!((limit - expected).abs() < 1e-9);
        }
    }
}
