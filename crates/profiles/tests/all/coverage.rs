//! The rates at which bands and rankings are right, measured over seeds.

use serde_json::json;
use simprove_core::random::Stream;
use simprove_core::stats::normal_cdf;
use simprove_profiles::run::{BATCH_COLUMNS, Builder, Manifest};
use simprove_profiles::*;

use crate::{INF, curve, run_with, solved_at};

const SEEDS: u64 = 200;
const MEANS: [f64; 4] = [0.8, 0.5, 0.3, 0.1];

/// The share of (seed, point) pairs at which `band` holds `truth`.
fn coverage(name: &str, truth: &[(f64, f64)], band: impl Fn(u64, &mut Stream) -> Band) -> f64 {
    let hits = (0..SEEDS).map(|seed| {
        let band = band(seed, &mut Stream::new(seed, name));
        truth.iter().filter(|&&(x, y)| band.low.lookup(x) <= y && y <= band.high.lookup(x)).count()
    });
    let rate = hits.sum::<usize>() as f64 / (SEEDS as usize * truth.len()) as f64;
    eprintln!("95% band, {name}: covers {:.1}%", 100.0 * rate);
    rate
}

fn mean_curve() -> Vec<(f64, f64)> {
    (1..).map(f64::from).zip(MEANS).collect()
}

fn analysed(runs: &[Run], seed: u64, alpha: f64) -> Analysis {
    let options = Options { seed, alpha: Some(alpha), resamples: Some(400), ..Options::default() };
    analyse(runs, &options).unwrap()
}

#[test]
fn the_plain_percentile_band_is_near_its_level_at_thirty_runs() {
    let rate = coverage("plain percentile, 30 runs", &mean_curve(), |seed, stream| {
        let noisy =
            |_| curve(&[1.0, 2.0, 3.0, 4.0], &MEANS.map(|mean| mean + 0.1 * stream.normal()));
        let curves: Vec<_> = (0..30).map(noisy).collect();
        Bootstrap::new(seed, 2000, 0.95).unwrap().curve_band(&curves).unwrap()
    });
    assert!((0.91..0.97).contains(&rate));
}

#[test]
fn the_band_of_an_analysis_holds_its_level_at_ten_runs() {
    let rate = coverage("mean curve, 10 runs", &mean_curve(), |seed, stream| {
        let points =
            (0..10).flat_map(|macrorep| mean_curve().into_iter().map(move |p| (macrorep, p)));
        let rows: Vec<_> =
            points.map(|(m, (x, y))| ("a", m, x, y + 0.1 * stream.normal())).collect();
        let analysis = analysed(&[run_with(json!({}), &rows)], seed, 0.1);
        analysis.problems[0].solvers[0].progress.mean_band.clone().unwrap()
    });
    assert!((0.925..0.975).contains(&rate));
}

#[test]
fn the_two_level_band_allows_for_the_noise_of_the_start() {
    let rate = coverage("two-level mean curve, 10 runs", &mean_curve(), |seed, stream| {
        let start: Vec<f64> = (0..100).map(|_| 1.0 + 0.5 * stream.normal()).collect();
        let anchors = json!({"maximize": false, "start": start, "known_best": 0.0});
        let manifest = json!({"metric": "progress", "axis": "runs", "anchors": anchors});
        let columns = [&["runs", "feasible", "objective"][..], &BATCH_COLUMNS].concat();
        let mut builder = Builder::new(Manifest::new(manifest).unwrap(), &columns);
        for macrorep in 0..10 {
            for (runs, mean) in mean_curve() {
                let own = mean + 0.1 * stream.normal();
                let batches = BATCH_COLUMNS.map(|_| own + 0.1 * stream.normal());
                let cells = [runs, 1.0, batches.iter().sum::<f64>() / 10.0];
                builder.push("a", macrorep, &[&cells[..], &batches].concat()).unwrap();
            }
        }
        let analysis = analysed(&[builder.finish().unwrap()], seed, 0.1);
        analysis.problems[0].solvers[0].progress.mean_band.clone().unwrap()
    });
    assert!((0.925..0.985).contains(&rate));
}

/// Three problems on which a solver's time is normal around its mean, with ten runs of each.
fn timed(means: &[(&str, f64)], stream: &mut Stream) -> Vec<Run> {
    let problem = |name: &str| {
        let times: Vec<Vec<f64>> = means
            .iter()
            .map(|m| (0..10).map(|_| (m.1 + 2.0 * stream.normal()).max(0.6)).collect())
            .collect();
        solved_at(name, &Vec::from_iter(means.iter().zip(&times).map(|(m, times)| (m.0, &**times))))
    };
    ["p", "q", "r"].map(problem).into()
}

#[test]
fn bands_on_solvability_and_its_differences_hold_their_level() {
    let share = |mean: f64, at: f64| normal_cdf((10.0 * at - mean) / 2.0);
    let points = [0.2, 0.4, 0.6, 0.8, 1.0];
    let band = |kind: &'static str| {
        move |seed, stream: &mut Stream| {
            analysed(&timed(&[("a", 4.0), ("b", 7.0)], stream), seed, 0.1).bands[kind]["b"].clone()
        }
    };
    let cdf = points.map(|at| (at, share(7.0, at)));
    assert!(coverage("solvability, 3 problems of 10 runs", &cdf, band("cdf_solvability")) > 0.93);
    let difference = points.map(|at| (at, share(7.0, at) - share(4.0, at)));
    assert!(
        coverage("difference, 3 problems of 10 runs", &difference, band("diff_profile")) > 0.93
    );
}

#[test]
fn the_ranking_rarely_separates_equal_solvers_and_mostly_separates_unequal_ones() {
    let options = Options { alpha: Some(0.1), resamples: Some(0), ..Options::default() };
    let (mut false_claims, mut found) = (0, 0);
    for seed in 0..1000 {
        let means = [("a", 5.0), ("b", 5.0), ("c", 5.0), ("d", 5.0), ("slow", 8.0)];
        let analysis = analyse(&timed(&means, &mut Stream::new(seed, "rank")), &options).unwrap();
        let claims = || analysis.comparisons.iter().filter(|pair| pair.supported);
        false_claims += usize::from(claims().any(|pair| pair.worse != "slow"));
        found += claims().filter(|pair| pair.worse == "slow").count();
    }
    eprintln!("rankings with a false claim: {false_claims} of 1000");
    assert!(false_claims <= 50 && found > 3600, "{false_claims} false, {found} found");
}

#[test]
fn three_agreeing_runs_do_not_support_a_claim() {
    let run = solved_at("s", &[("a", &[1.0; 3]), ("b", &[INF; 3])]);
    let analysis = analysed(&[run], 0, 0.1);
    assert_eq!(analysis.comparisons[0].p_value, 0.25);
    assert!(analysis.bands["cdf_solvability"]["b"].high.lookup(1.0) > 0.7);
}
