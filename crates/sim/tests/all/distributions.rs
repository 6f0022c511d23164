//! Draws against their cdfs.

use simprove_core::Place;
use simprove_core::distribution::{Columns, Distribution};
use simprove_core::document::Node;
use simprove_core::random::Stream;
use simprove_core::stats::{Moments, normal_cdf};

const DRAWS: usize = 40_000;

fn draws(spec: &str) -> (Distribution, Vec<f64>) {
    let node = Node::parse(&format!("{{distribution: {spec}}}"), &Place::default()).unwrap();
    let (distribution, mut stream) =
        (Distribution::read(&node, &Columns::default()).unwrap(), Stream::new(1, spec));
    let draws = (0..DRAWS).map(|_| distribution.sample(&mut stream)).collect();
    (distribution, draws)
}

#[test]
fn draws_follow_their_cdfs_and_means() {
    type Cdf = fn(f64) -> f64;
    let families: [(&str, Cdf); 13] = [
        ("uniform, low: -1, high: 3", |x| (x + 1.0) / 4.0),
        ("normal, mean: 1, std: 2", |x| normal_cdf((x - 1.0) / 2.0)),
        ("exponential, rate: 4", |x| 1.0 - (-4.0 * x).exp()),
        ("gamma, shape: 2, scale: 3", |x| 1.0 - (1.0 + x / 3.0) * (-x / 3.0).exp()),
        ("gamma, shape: 0.5, scale: 2", |x| 2.0 * normal_cdf(x.sqrt()) - 1.0),
        ("lognormal, mu: 1, sigma: 0.5", |x| normal_cdf((x.ln() - 1.0) / 0.5)),
        ("lognormal, mean: 2, std: 2", |x| {
            normal_cdf((x.ln() - 0.5 * 2_f64.ln()) / 2_f64.ln().sqrt())
        }),
        ("triangular, low: 0, mode: 1, high: 4", |x| {
            if x < 1.0 { x * x / 4.0 } else { 1.0 - (4.0 - x).powi(2) / 12.0 }
        }),
        ("weibull, shape: 1.5, scale: 2", |x| 1.0 - (-(x / 2.0).powf(1.5)).exp()),
        ("beta, alpha: 0.5, beta: 0.5", |x| x.sqrt().asin() / std::f64::consts::FRAC_PI_2),
        ("beta, alpha: 3, beta: 1, low: 1, high: 3", |x| ((x - 1.0) / 2.0).powi(3)),
        ("pert, low: 0, mode: 0, high: 2", |x| 1.0 - (1.0 - x / 2.0).powi(5)),
        ("pert, low: 0, mode: 0.5, high: 1", |x| x.powi(3) * (10.0 - 15.0 * x + 6.0 * x * x)),
    ];
    for (spec, cdf) in families {
        let (distribution, mut draws) = draws(spec);
        draws.sort_by(f64::total_cmp);
        let gap = |(i, &x): (usize, &f64)| (cdf(x) - (i as f64 + 0.5) / DRAWS as f64).abs();
        // Kolmogorov's statistic passes 2.2 about once in 8,000 samples.
        let statistic =
            draws.iter().enumerate().map(gap).fold(0.0, f64::max) * (DRAWS as f64).sqrt();
        assert!(statistic < 2.2, "{spec}: {statistic}");
        let mut durations = Moments::default();
        draws.iter().for_each(|draw| durations.push(draw.max(0.0)));
        let z = (durations.mean() - distribution.mean_duration()) / durations.standard_error();
        assert!(z.abs() < 4.5, "{spec}: {z}");
    }
}

#[test]
fn counts_have_their_means_and_variances() {
    let families = [
        ("poisson, lam: 0.7", 0.7, 0.7),
        ("poisson, lam: 2500", 2500.0, 2500.0),
        ("binomial, n: 12, p: 0.9", 10.8, 1.08),
        ("empirical, values: [1, 2, 6]", 3.0, 14.0 / 3.0),
        ("empirical, values: [1, 9, 5], weights: [3, 0, 1]", 2.0, 3.0),
    ];
    for (spec, mean, variance) in families {
        let (distribution, draws) = draws(spec);
        let mut moments = Moments::default();
        draws.iter().for_each(|&draw| moments.push(draw));
        assert!((distribution.mean_duration() - mean).abs() < 1e-9 * mean, "{spec}");
        assert!((moments.mean() - mean).abs() < 4.5 * moments.standard_error(), "{spec}");
        assert!((moments.variance() / variance - 1.0).abs() < 0.04, "{spec}");
    }
}
