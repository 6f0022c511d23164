//! The classical solvers: their step rules, their counting and their budgets. The figures for
//! Braess's network are those of TABenchmark 0.2.0.

use super::*;

/// (sp_calls, certified gap) at each checkpoint, and the last flows.
fn trace(scenario: &Scenario, name: &str, options: RunOptions) -> (Vec<(u64, f64)>, Vec<f64>) {
    let covered = CertifyOptions { probit_samples: 2, ..CertifyOptions::default() };
    let (certifier, mut rows) = (Certifier::new(scenario, covered, ONE), Vec::new());
    let flows = Solver::named(name).unwrap().run(scenario, &options, ONE, &mut |at| {
        assert_eq!(at.iterations, rows.len() as u64 + 1);
        let certificate = certifier.certify(at.flows)?;
        assert!(certificate.feasible, "{name}: {:?}", certificate.reason);
        rows.push((at.sp_calls, certificate.relative_gap));
        Ok(())
    });
    (rows, flows.unwrap())
}

fn iterations(count: u64) -> RunOptions {
    Budget { iterations: Some(count), ..Budget::default() }.into()
}

#[test]
fn braess_traces_match_tabenchmark() {
    let braess = Scenario::builtin("braess").unwrap();
    let rows = |name| trace(&braess, name, iterations(50)).0;
    let gaps = |name| rows(name).into_iter().map(|row| row.1).collect::<Vec<_>>();
    let solved_at = |name| rows(name).into_iter().find(|row| row.1 < 1e-4).unwrap().0;
    assert_eq!(["msa", "fw", "cfw", "bfw"].map(solved_at), [5, 24, 4, 4]);
    assert_close(
        &gaps("msa")[..5],
        &[0.1911764751, 0.5689655123, 0.1566264921, 3.6e-9, 0.1043956057],
        1e-10,
    );
    assert_close(&gaps("msa")[49..], &[0.006546], 1e-6);
    assert_close(&gaps("fw")[49..], &[6.943e-8], 1e-11);
    assert_close(&gaps("bfw")[..3], &[0.1911764751, 0.2124814326, 0.0], 1e-10);
    assert!(matches!(rows("aon")[..], [(1, _)]));
    assert_close(&trace(&braess, "so-bfw", iterations(50)).1, &[3.0, 3.0, 0.0, 3.0, 3.0], 1e-6);
}

#[test]
fn stochastic_solvers_find_the_closed_forms() {
    let logit = Scenario::builtin("tworoute").unwrap();
    assert_close(&trace(&logit, "sue-msa", iterations(300)).1[..1], &[2.2990959494], 1e-4);
    let probit = Scenario::builtin("tworoute-probit").unwrap();
    let run = |macrorep| {
        trace(&probit, "sue-probit-msa", RunOptions { draws: 8, macrorep, ..iterations(300) })
    };
    let (rows, flows) = run(0);
    assert_close(&flows[..1], &[2.4443574168], 0.02);
    assert_eq!((rows[0].0, rows[299].0), (16, 8 * 301));
    assert!(flows == run(0).1 && flows != run(1).1);
    assert!(
        Solver::LogitAverages.accepts(&probit).is_err()
            && Solver::ProbitAverages.accepts(&logit).is_err()
    );
}

#[test]
fn every_solver_carries_the_demand_at_every_checkpoint_of_awkward_networks() {
    for seed in 0..30 {
        let scenario = awkward(seed).with_choice(RouteChoice::Logit(0.7)).unwrap();
        for solver in Solver::ALL.into_iter().filter(|solver| solver.is_deterministic()) {
            let gap = trace(&scenario, solver.name(), iterations(12)).0.pop().unwrap().1;
            let precise = matches!(solver, Solver::AlgorithmB | Solver::GradientProjection);
            assert!(!precise || gap < 1e-2, "seed {seed}, {solver:?}: {gap}");
        }
    }
}

#[test]
fn better_methods_end_nearer_equilibrium() {
    let city = generate_city(500, 24, 0, ONE).unwrap();
    let gap = |name| trace(&city, name, iterations(40)).0.pop().unwrap().1;
    let [msa, fw, bfw, gp, algb] = ["msa", "fw", "bfw", "gp", "algb"].map(gap);
    assert!(msa > fw && fw > bfw && bfw > gp && algb < 1e-10, "{:?}", [msa, fw, bfw, gp, algb]);
}

#[test]
fn a_budget_ends_a_run_at_the_first_checkpoint_that_reaches_it() {
    let city = generate_city(500, 24, 0, ONE).unwrap();
    let calls = |name, budget: Budget| {
        trace(&city, name, budget.into()).0.iter().map(|row| row.0).collect::<Vec<_>>()
    };
    let limit = Budget { sp_calls: Some(20), ..Budget::default() };
    assert_eq!(calls("algb", limit), [13, 25]);
    assert_eq!(calls("gp", limit), (2..=20).collect::<Vec<_>>());
    assert_eq!(calls("fw", Budget { target_gap: Some(1.0), ..limit }), [2]);
    assert_eq!(calls("msa", Budget { wall_seconds: Some(0.0), ..limit }), [2]);
    assert!(Solver::Averages.run(&city, &Budget::default().into(), ONE, &mut |_| Ok(())).is_err());
}
