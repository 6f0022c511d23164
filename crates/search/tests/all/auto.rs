//! What `auto` achieves on problems with known answers, as rates over seeds.

use simprove_core::random::{Stream, mix};
use simprove_core::space::Design;
use simprove_search::{Limit, Method, Problem, Search, Settings};

use crate::harness::{bowl, finish, integers, problem, reals, start};

/// The recommendation of a search on each of some seeds.
fn recommendations(
    problem: &Problem,
    method: Method,
    seeds: u64,
    model: impl Fn(&Design, &mut Stream) -> Vec<f64>,
) -> Vec<Design> {
    let recommend = |seed| {
        let mut search = start(&Problem { seed, ..problem.clone() }, method);
        finish(&mut search, |x, stream| Some(model(x, stream)));
        search.recommend().unwrap()
    };
    (0..seeds).map(recommend).collect()
}

fn mean(designs: &[Design], value: impl Fn(&Design) -> f64) -> f64 {
    designs.iter().map(value).sum::<f64>() / designs.len() as f64
}

/// Noise that shared seeds do not cancel.
fn own_noise(x: &[f64], stream: &mut Stream) -> f64 {
    Stream::new(x.iter().fold(stream.bits(), |sum, x| mix(sum ^ x.to_bits())), "own").normal()
}

#[test]
fn fresh_seeds_beat_the_error_of_a_few_shared_ones() {
    // The optimum of n seeds is the mean of n normal targets: 2 × 0.3² / n from the best value.
    let model = |x: &Design, stream: &mut Stream| {
        vec![x.iter().map(|x| (x - 0.3 * stream.normal()).powi(2)).sum()]
    };
    let designs = recommendations(&problem(reals(2, -1.0, 2.0), &[], 300), Method::Auto, 10, model);
    let gap = mean(&designs, |x| bowl(x, 0.0));
    assert!(gap < 2.0 * 0.09 / 25.0, "{gap}");
}

#[test]
fn noise_that_all_designs_share_costs_nothing() {
    let model = |x: &Design, stream: &mut Stream| vec![bowl(x, 0.3) + 10.0 * stream.normal()];
    let designs = recommendations(&problem(reals(3, 0.0, 1.0), &[], 200), Method::Auto, 3, model);
    assert!(mean(&designs, |x| bowl(x, 0.3)) < 1e-3, "{designs:?}");
}

#[test]
fn it_does_better_than_bayes_and_cem_with_twice_the_runs() {
    let model = |x: &Design, stream: &mut Stream| vec![bowl(x, 0.3) + 0.1 * own_noise(x, stream)];
    let gap = |method, runs| {
        mean(&recommendations(&problem(reals(6, 0.0, 1.0), &[], runs), method, 6, model), |x| {
            bowl(x, 0.3)
        })
    };
    let auto = gap(Method::Auto, 200);
    assert!(auto < gap(Method::Bayes, 400) && auto < gap(Method::Cem, 400), "{auto}");
}

#[test]
fn forty_decisions_are_no_obstacle() {
    let model = |x: &Design, stream: &mut Stream| vec![bowl(x, 3.0) + own_noise(x, stream)];
    let designs = recommendations(&problem(integers(40, 0, 10), &[], 900), Method::Auto, 1, model);
    // A random design scores 560.
    assert!(bowl(&designs[0], 3.0) <= 15.0, "{designs:?}");
}

#[test]
fn an_optimum_beside_an_overloaded_queue_is_found() {
    // n + 9 / (n − 10) is least at n = 13.
    let wait = |n: f64| if n > 10.0 { 9.0 / (n - 10.0) } else { 1e4 * (11.0 - n) };
    let cost = |x: &Design| x.iter().map(|&n| n + wait(n)).sum::<f64>();
    let model = |x: &Design, stream: &mut Stream| {
        vec![x.iter().map(|&n| n + wait(n) * (1.0 + 0.2 * stream.normal())).sum()]
    };
    let designs = recommendations(&problem(integers(3, 1, 40), &[], 300), Method::Auto, 6, model);
    assert!(mean(&designs, cost) < 48.0 * 1.02, "{designs:?}");
}

#[test]
fn without_validation_the_recommendation_keeps_a_noisy_limit_closely() {
    // The cheapest design with x0 · x1 ≥ 1 costs 2.
    let mut problem = problem(reals(2, 0.0, 4.0), &[], 250);
    problem.limits = vec![Limit::Mean];
    let model = |x: &Design, stream: &mut Stream| {
        vec![x[0] + x[1], 1.0 - x[0] * x[1] + 0.3 * stream.normal()]
    };
    let designs = recommendations(&problem, Method::Auto, 20, model);
    assert!(mean(&designs, |x| f64::from(x[0] * x[1] >= 1.0)) >= 0.9, "{designs:?}");
    assert!(mean(&designs, |x| x[0] + x[1]) < 2.2, "{designs:?}");
}

#[test]
fn without_noise_it_converges_and_then_tries_other_basins() {
    let value = |x: &Design| (bowl(x, 0.3) + 0.1).min(12.0 * bowl(x, 0.85));
    let designs =
        recommendations(&problem(reals(2, 0.0, 1.0), &[], 600), Method::Auto, 4, |x, _| {
            vec![value(x)]
        });
    assert!(mean(&designs, value) < 1e-6, "{designs:?}");
}

/// A broad basin at 0.25 whose floor is 0.5, and a narrow one at 0.8 whose floor is 0.
fn two_basins(x: &Design) -> f64 {
    1.5 - (-bowl(x, 0.25) / 0.15).exp() - 1.5 * (-bowl(x, 0.8) / 0.02).exp()
}

#[test]
fn a_long_noisy_search_finds_a_narrow_basin_beside_a_broad_one() {
    let model = |x: &Design, stream: &mut Stream| vec![two_basins(x) + 0.1 * own_noise(x, stream)];
    let designs = recommendations(&problem(reals(3, 0.0, 1.0), &[], 6000), Method::Auto, 6, model);
    assert!(designs.iter().filter(|x| two_basins(x) < 0.02).count() >= 5, "{designs:?}");
}

#[test]
fn a_better_basin_that_breaks_a_limit_does_not_take_over() {
    let mut problem = problem(reals(3, 0.0, 1.0), &[], 3000);
    problem.limits = vec![Limit::Mean];
    let model = |x: &Design, stream: &mut Stream| {
        vec![two_basins(x) + 0.1 * own_noise(x, stream), x[0] - 0.55 + 0.3 * stream.normal()]
    };
    let designs = recommendations(&problem, Method::Auto, 4, model);
    assert!(designs.iter().all(|x| bowl(x, 0.25) < 0.01), "{designs:?}");
}

#[test]
fn runs_that_are_never_told_do_not_stall_a_long_search() {
    let (mut search, mut asked) = (start(&problem(reals(2, 0.0, 1.0), &[], 2000), Method::Auto), 0);
    while let simprove_search::Ask::Run(trial) = search.ask() {
        asked += 1;
        let noise = own_noise(&trial.design, &mut Stream::new(trial.replication.into(), "model"));
        if asked % 40 != 0 {
            search.tell(&trial, Some(&[two_basins(&trial.design) + 0.1 * noise]));
        }
    }
    assert_eq!(asked, 2000);
}

#[test]
fn asking_for_a_recommendation_changes_no_trial() {
    let problem = problem(reals(2, 0.0, 1.0), &[], 130);
    let trials = |curious: bool| {
        let (mut search, mut trials) = (start(&problem, Method::Auto), Vec::new());
        while let simprove_search::Ask::Run(trial) = search.ask() {
            let noise =
                own_noise(&trial.design, &mut Stream::new(trial.replication.into(), "model"));
            search.tell(&trial, Some(&[bowl(&trial.design, 0.3) + noise]));
            assert!(!curious || search.recommend().is_some());
            trials.push(trial);
        }
        trials
    };
    assert_eq!(trials(true), trials(false));
}

#[test]
fn it_goes_on_from_the_runs_of_another_method() {
    let model =
        |x: &Design, stream: &mut Stream| Some(vec![bowl(x, 0.3) + 0.01 * own_noise(x, stream)]);
    let mut first = start(&problem(reals(4, 0.0, 1.0), &[], 1000), Method::Random);
    finish(&mut first, model);
    let mut second =
        Search::new(problem(reals(4, 0.0, 1.0), &[], 1030), Method::Auto, &Settings::default())
            .unwrap();
    for (design, record) in first.ledger().records() {
        for (replication, scores) in record.runs() {
            second.tell(&simprove_search::Trial { design: design.clone(), replication }, scores);
        }
    }
    assert_eq!(finish(&mut second, model).len(), 30);
    assert!(bowl(&second.recommend().unwrap(), 0.3) < 0.002);
}

#[test]
fn among_few_designs_a_tie_or_a_clear_lead_ends_the_search_and_a_close_race_does_not() {
    let runs = |count, slope: f64, noise: f64| {
        let mut search = start(&problem(integers(1, 1, count), &[], 1500), Method::Auto);
        let trials = finish(&mut search, |x, stream| {
            Some(vec![stream.uniform() + slope * x[0] + noise * own_noise(x, stream)])
        });
        assert!(slope < 1.0 || search.recommend().unwrap()[0] == 1.0);
        trials.len()
    };
    for (count, slope, noise) in [(1, 0.0, 1.0), (2, 0.0, 0.0), (4, 0.0, 0.0), (4, 1.0, 0.3)] {
        assert!(runs(count, slope, noise) < 400, "{count} designs, {slope} apart");
    }
    assert_eq!(runs(2, 0.001, 1.0), 1500);
}
