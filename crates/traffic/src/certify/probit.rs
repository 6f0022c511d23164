//! The probit residual, on one sample that serves all flows alike.

use std::f64::consts::PI;

use simprove_core::random::StreamKey;

use super::CertifyOptions;
use crate::loading::Loader;
use crate::sum::share;

pub(super) struct Sampled {
    pub residual: f64,
    pub error: f64,
    pub floor: f64,
}

pub(super) fn on_pinned_sample(
    loader: Loader,
    flows: &[f64],
    costs: &[f64],
    theta: f64,
    options: CertifyOptions,
) -> Sampled {
    let key = StreamKey::new("probit certificate");
    on_sample(loader, flows, options.probit_samples, |draw| {
        let mut rng = key.nth(draw.into()).stream(options.seed);
        loader.probit(costs, theta, || rng.normal())
    })
}

/// Each loading is made twice rather than kept, as all of them may not fit in memory.
fn on_sample(loader: Loader, flows: &[f64], draws: u32, load: impl Fn(u32) -> Vec<f64>) -> Sampled {
    let count = f64::from(draws);
    let mut sums = vec![0.0; flows.len()];
    for draw in 0..draws {
        sums.iter_mut().zip(load(draw)).for_each(|(sum, flow)| *sum += flow);
    }
    let mut squares = vec![0.0; flows.len()];
    let leave_out = |draw| {
        let others =
            load(draw).into_iter().zip(&sums).zip(&mut squares).map(|((own, sum), square)| {
                *square += (own - sum / count).powi(2);
                (sum - own) / (count - 1.0)
            });
        loader.residual(flows, others)
    };
    let without: Vec<f64> = (0..draws).map(leave_out).collect();
    let mean = without.iter().sum::<f64>() / count;
    let spread: f64 = without.iter().map(|residual| (residual - mean).powi(2)).sum();
    // A normal error of variance s² / R has the mean size √(2 s² / (π R)).
    let sizes = squares.iter().map(|square| (2.0 * square / (count - 1.0) / (PI * count)).sqrt());
    Sampled {
        residual: loader.residual(flows, sums.iter().map(|sum| sum / count)),
        error: ((count - 1.0) / count * spread).sqrt(),
        floor: share(sizes.sum(), loader.scenario.demand().total()),
    }
}

/// TABenchmark 0.2.0 scored these flows on a sample in which 11 of 16 draws took the first route.
#[test]
fn the_formulas_match_tabenchmark_on_its_sample() {
    let scenario = crate::Scenario::builtin("tworoute-probit").unwrap();
    let loader = Loader { scenario: &scenario, workers: crate::Workers::ONE };
    let flows = [2.4443574168, 2.4443574168, 1.5556425832, 1.5556425832];
    let load = |draw| if draw < 11 { vec![4.0, 4.0, 0.0, 0.0] } else { vec![0.0, 0.0, 4.0, 4.0] };
    let found = on_sample(loader, &flows, 16, load);
    assert!((found.residual - 0.3056425832).abs() < 1e-12);
    assert!((found.error - 0.47871355387816894).abs() < 1e-12);
    assert!((found.floor - 0.38195815368646174).abs() < 1e-12);
}
