use std::collections::HashSet;

use simprove_core::Result;
use simprove_core::random::StreamKey;
use simprove_core::space::{Decision, Design, Space};
use simprove_search::pareto::{
    Candidate, Candidates, Front, FrontProblem, Sense, Simulator, Status, Tell, hypervolume,
    search_front,
};
use simprove_search::{Limit, Trial, Verdict};

/// True scores plus normal noise, part of which all designs share on a seed.
struct Noisy<F> {
    truth: F,
    own: f64,
    shared: f64,
    seed: u64,
    ran: HashSet<(Design, u32, bool)>,
}

impl<F: Fn(&[f64], u32) -> Option<Vec<f64>>> Simulator for Noisy<F> {
    fn run(&mut self, trials: &[Trial], fresh: bool, tell: &mut Tell) -> Result<()> {
        for (index, Trial { design, replication }) in trials.iter().enumerate() {
            assert!(self.ran.insert((design.clone(), *replication, fresh)), "a run was paid twice");
            let run = StreamKey::new("run").nth(u64::from(*replication)).nth(u64::from(fresh));
            let key = design.iter().fold(run.nth(7), |key, x| key.nth(x.to_bits()));
            let (mut own, mut shared) = (key.stream(self.seed), run.stream(self.seed));
            let mut scores = (self.truth)(design, *replication);
            for score in scores.iter_mut().flatten() {
                *score += self.own * own.normal() + self.shared * shared.normal();
            }
            tell(index, scores.as_deref());
        }
        Ok(())
    }
}

fn problem<'a>(candidates: Candidates<'a>, runs: Option<usize>, seed: u64) -> FrontProblem<'a> {
    FrontProblem {
        candidates,
        objectives: 2,
        limits: &[],
        runs,
        budget: None,
        replications: None,
        validation: None,
        earlier: Vec::new(),
        batch: 16,
        confidence: Default::default(),
        seed,
    }
}

fn search(
    problem: &FrontProblem,
    (own, shared): (f64, f64),
    truth: impl Fn(&[f64], u32) -> Option<Vec<f64>>,
) -> Front {
    let mut simulator = Noisy { truth, own, shared, seed: problem.seed, ran: HashSet::new() };
    let front = search_front(problem, &mut simulator).unwrap();
    assert!(simulator.ran.len() <= problem.runs.unwrap_or(usize::MAX));
    front
}

fn numbered(count: usize) -> Vec<Design> {
    (0..count).map(|index| [index as f64].into_iter().collect()).collect()
}

/// Ten efficient designs, ten just behind them, and five far behind.
fn layers(design: &[f64]) -> Vec<f64> {
    let (place, behind) = (design[0] % 10.0, [0.0, 0.3, 5.0][design[0] as usize / 10]);
    vec![place + behind, 10.0 - place + behind]
}

#[test]
fn statuses_hold_and_runs_go_where_the_front_is_unsure() {
    let designs = numbered(25);
    for (runs, noise) in [(None, (0.3, 0.0)), (Some(2500), (0.3, 0.0)), (Some(2500), (0.3, 2.0))] {
        let (mut wrong, mut decided, mut found, mut runs_by_layer) = (0, 0, 0, [0; 3]);
        for seed in 0..100 {
            let problem = problem(Candidates::Listed(&designs), runs, seed);
            let Front { candidates, front, .. } = search(&problem, noise, |x, _| Some(layers(x)));
            let is_wrong =
                |i: usize| candidates[i].status == [Status::On, Status::Off][usize::from(i < 10)];
            wrong += usize::from((0..25).any(is_wrong));
            decided += candidates.iter().filter(|c| c.status != Status::Undecided).count();
            found += usize::from(front.len() == 10 && front.iter().all(|&index| index < 10));
            (0..25).for_each(|i| runs_by_layer[i / 10] += candidates[i].search.count());
        }
        assert!(wrong <= 5, "{wrong}");
        if runs.is_some() {
            assert!(decided > 2300 && found >= 95, "{decided}, {found}");
            assert!(runs_by_layer[1] / 10 > 4 * runs_by_layer[2] / 5, "{runs_by_layer:?}");
        }
    }
}

#[test]
fn the_values_of_the_front_are_not_optimistic() {
    let (designs, mut covered, mut errors) = (numbered(20), 0, Vec::new());
    for seed in 0..200 {
        let problem = problem(Candidates::Listed(&designs), None, seed);
        let Front { candidates, front, .. } =
            search(&problem, (1.0, 0.0), |_, _| Some(vec![0.0; 2]));
        for index in front {
            let estimate = candidates[index].fresh.moments(0).estimate(problem.confidence);
            covered += usize::from(estimate.low <= 0.0 && 0.0 <= estimate.high);
            errors.push(estimate.mean);
        }
    }
    assert!(covered as f64 > 0.93 * errors.len() as f64);
    // The search's own means of these designs are about −0.5.
    assert!((errors.iter().sum::<f64>() / errors.len() as f64).abs() < 0.04);
}

#[test]
fn a_design_that_mostly_fails_is_never_on_the_front() {
    let designs = numbered(3);
    for runs in [None, Some(200)] {
        let problem = FrontProblem {
            replications: Some(10),
            ..problem(Candidates::Listed(&designs), runs, 0)
        };
        let found = search(&problem, (0.1, 0.0), |x, replication| match x[0] {
            0.0 => (replication % 5 == 0).then(|| vec![-9.0, -9.0]),
            x => Some(vec![x, -x]),
        });
        assert_eq!((found.front.len(), found.candidates[0].status), (2, Status::Off));
    }
}

#[test]
fn equal_designs_share_the_front_without_spending_the_search() {
    let designs = numbered(2);
    let problem = problem(Candidates::Listed(&designs), Some(100_000), 0);
    let found = search(&problem, (0.0, 1.0), |_, _| Some(vec![1.0, 2.0]));
    assert_eq!(found.front, [0, 1]);
    assert!(found.candidates.iter().all(|c| c.status == Status::On && c.search.count() == 5));
}

fn cube(dimensions: usize) -> Space {
    Space::new((0..dimensions).map(|j| Decision::real(&format!("x{j}"), 0.0, 1.0)).collect())
}

/// The front is y = (1 − x)², where all decisions but the first are 0.3.
fn valley(x: &[f64]) -> Vec<f64> {
    let off: f64 = x[1..].iter().map(|x| (x - 0.3).powi(2)).sum();
    vec![x[0] + off, (1.0 - x[0]).powi(2) + off]
}

fn true_volume(found: &Front, truth: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
    let means = found.front.iter().map(|&index| truth(&found.candidates[index].design));
    let points: Vec<f64> = means.flat_map(|scores| [scores[0], scores[1]]).collect();
    hypervolume(&points, &[Sense::Min; 2], &[1.2, 1.2]).unwrap()
}

#[test]
fn the_adaptive_search_beats_a_hypercube_with_twice_the_runs() {
    let (space, mut adaptive, mut listed) = (cube(5), 0.0, 0.0);
    for seed in 0..6 {
        let truth = |x: &[f64], _| Some(valley(x));
        let found = search(
            &problem(Candidates::Within(&space, None), Some(200), seed),
            (0.04, 0.04),
            truth,
        );
        adaptive += true_volume(&found, valley) / 6.0;
        let points = simprove_surrogate::latin_hypercube(200, 5, seed);
        let designs: Vec<Design> = points.chunks(5).map(|point| space.design_at(point)).collect();
        let even = FrontProblem {
            replications: Some(2),
            ..problem(Candidates::Listed(&designs), None, seed)
        };
        listed += true_volume(&search(&even, (0.04, 0.04), truth), valley) / 6.0;
    }
    // The whole front has 1.44 − 1/3.
    assert!(
        adaptive > listed + 0.05 && adaptive > 0.92 * (1.44 - 1.0 / 3.0),
        "{adaptive}, {listed}"
    );
}

#[test]
fn the_adaptive_search_handles_mixed_decisions_and_a_failing_region() {
    let policy = Decision::choice("policy", vec!["a".into(), "b".into(), "c".into()]);
    let space =
        Space::new(vec![Decision::integer("n", 0, 20), Decision::real("x", 0.0, 1.0), policy]);
    let truth = |x: &[f64]| valley(&[x[0] / 20.0, x[1], [0.9, 0.3, 0.7][x[2] as usize]]);
    let problem = problem(Candidates::Within(&space, None), Some(400), 1);
    let found = search(&problem, (0.02, 0.0), |x, _| (x[1] > 0.25).then(|| truth(x)));
    assert!(found.front.iter().all(|&index| found.candidates[index].design[2] == 1.0));
    assert!(true_volume(&found, truth) > 1.03, "{}", true_volume(&found, truth));
    let is_junk =
        |candidate: &&Candidate| candidate.status == Status::Off && !candidate.unreliable();
    let junk: Vec<&Candidate> = found.candidates.iter().filter(is_junk).collect();
    assert!(junk.len() > 5 && junk.iter().all(|one| truth(&one.design)[0] > one.design[0] / 20.0));
    let failing = found.candidates.iter().filter(|candidate| candidate.unreliable()).count();
    assert!(4 * failing < found.candidates.len(), "{failing} of {}", found.candidates.len());
}

fn is_called_feasible(found: &Front, index: usize) -> bool {
    let excess = found.candidates[index].fresh.moments(2);
    Verdict::of(Limit::Mean.interval(&excess, found.verdict_confidence)) == Verdict::Feasible
}

#[test]
fn false_verdicts_are_rare_however_many_designs_sit_just_beyond_a_limit() {
    let (designs, mut false_verdicts, mut with_a_safe_design) = (numbered(20), 0, 0);
    for seed in 0..200 {
        let problem = FrontProblem {
            limits: &[Limit::Mean],
            ..problem(Candidates::Listed(&designs), None, seed)
        };
        let truth =
            |x: &[f64], _| Some([layers(x), vec![if x[0] < 10.0 { 1e-6 } else { -0.15 }]].concat());
        let found = search(&problem, (0.1, 0.0), truth);
        let feasible: Vec<_> =
            found.front.iter().filter(|&&i| is_called_feasible(&found, i)).collect();
        false_verdicts += usize::from(feasible.iter().any(|&&index| index < 10));
        with_a_safe_design += usize::from(feasible.len() >= 5);
    }
    assert!(false_verdicts <= 10 && with_a_safe_design >= 160);
}

#[test]
fn the_adaptive_search_aims_inside_a_limit_or_gives_the_nearest_miss() {
    let space = cube(2);
    let limited = |runs, seed| FrontProblem {
        limits: &[Limit::Mean],
        ..problem(Candidates::Within(&space, None), Some(runs), seed)
    };
    let (mut chosen, mut proven) = (0, 0);
    for seed in 0..5 {
        let found = search(&limited(600, seed), (0.03, 0.03), |x, _| {
            Some([valley(x), vec![0.5 - x[1]]].concat())
        });
        for &index in &found.front {
            let design = &found.candidates[index].design;
            assert!(design[1] < 0.75 && (design[1] >= 0.5 || !is_called_feasible(&found, index)));
            proven += usize::from(is_called_feasible(&found, index));
        }
        chosen += found.front.len();
    }
    assert!(chosen >= 40 && 10 * proven >= 7 * chosen, "{proven} of {chosen}");

    let found =
        search(&limited(200, 0), (0.03, 0.0), |x, _| Some([valley(x), vec![1.5 - x[1]]].concat()));
    assert!(
        found.front.is_empty() && found.candidates[found.nearest_miss.unwrap()].design[1] > 0.9
    );
}
