//! The default solver against known equilibria.

use super::*;

const SYSTEM: AssignOptions = AssignOptions {
    solver: None,
    system_optimum: true,
    gap: Some(1e-12),
    iterations: None,
    time_limit: None,
    seed: 0,
};

#[test]
fn braess_has_its_textbook_equilibrium_and_optimum() {
    let braess = Scenario::builtin("braess").unwrap();
    let selfish = solved(&braess, to_gap(1e-14));
    assert_close(selfish.flows(), &[4.0, 2.0, 2.0, 2.0, 4.0], 1e-6);
    assert_close(&selfish.zone_costs()[..2], &[0.0, 92.0], 1e-6);
    assert_eq!(selfish.zone_costs()[2], f64::INFINITY);
    assert_close(solved(&braess, SYSTEM).flows(), &[3.0, 3.0, 0.0, 3.0, 3.0], 1e-9);
}

/// The objectives are those of the flow files of Transportation Networks for Research.
#[test]
fn public_networks_certify_at_their_best_known_objectives() {
    let known = [
        ("SiouxFalls", Some(4231335.28710744)),
        ("Anaheim", Some(1286032.17109603)),
        ("Barcelona", Some(1265654.92203177)),
        ("Winnipeg", Some(827911.494629965)),
        ("Chicago-Sketch", Some(17313018.7387478)),
        ("Eastern-Massachusetts", None),
        ("Berlin-Center", None),
        ("Berlin-Friedrichshain", None),
        ("Braess-Example", None),
    ];
    for (name, objective) in known {
        let Some(scenario) = public(name) else { continue };
        let found = solved(&scenario, to_gap(1e-12)).result.certificate;
        assert!(found.feasible && found.relative_gap.abs() <= 1e-12, "{name}: {found:?}");
        assert_close(
            &[found.beckmann_objective],
            &[objective.unwrap_or(found.beckmann_objective)],
            1e-12,
        );
    }
}

#[test]
fn awkward_networks_reach_both_goals() {
    let mut slow = Vec::new();
    for seed in 0..2000 {
        let scenario = awkward(seed);
        let both = [to_gap(1e-12), SYSTEM].map(|options| solved(&scenario, options).result);
        let late = both.iter().filter(|result| !result.converged || result.iterations > 200);
        slow.extend(late.map(|result| (seed, result.iterations, result.notes.clone())));
        let [user, system] = both.map(|result| result.certificate.tstt);
        assert!(system <= user * (1.0 + 1e-9), "seed {seed}");
    }
    assert!(slow.is_empty(), "{slow:?}");
}

/// Floyd and Warshall's method shares nothing with the search that it checks.
fn zone_costs_by_floyd(scenario: &Scenario, costs: &[f64]) -> Vec<f64> {
    let header = scenario.network().header();
    let (nodes, zones) = (header.nodes as usize, header.zones as usize);
    let mut least = vec![vec![f64::INFINITY; nodes]; nodes];
    (0..nodes).for_each(|node| least[node][node] = 0.0);
    for (link, cost) in scenario.network().links().iter().zip(costs) {
        let known = &mut least[link.tail as usize - 1][link.head as usize - 1];
        *known = known.min(*cost);
    }
    for via in header.first_thru_node as usize - 1..nodes {
        let onward = least[via].clone();
        for row in &mut least {
            let first = row[via];
            row.iter_mut().zip(&onward).for_each(|(known, rest)| *known = known.min(first + rest));
        }
    }
    least[..zones].iter().flat_map(|row| row[..zones].to_vec()).collect()
}

#[test]
fn zone_costs_match_floyd_and_warshall_even_on_a_network_too_dense_to_contract() {
    let mut rng = Stream::new(1, "dense");
    let ring = (1..=150).map(|node| (node, node % 150 + 1));
    let random: Vec<_> =
        (0..14_000).map(|_| (1 + rng.below(150) as u32, 1 + rng.below(150) as u32)).collect();
    let links = ring.chain(random).map(|(tail, head)| Link::new(tail, head, 1.0, rng.uniform()));
    let network = Network::new(Header::new(150, 20), links.collect()).unwrap();
    let dense = Scenario::new("dense", network, Demand::from_matrix(20, &[0.3; 400]).unwrap(), ONE);
    for scenario in (0..40).map(awkward).chain([dense.unwrap()]) {
        let found = solved(&scenario, to_gap(1e-8));
        assert_close(
            &found.zone_costs(),
            &zone_costs_by_floyd(&scenario, &found.link_costs()),
            1e-13,
        );
    }
}

#[test]
fn workers_do_not_change_a_bit() {
    let (city, three) = (generate_city(1200, 70, 3, ONE).unwrap(), Workers::new(3).unwrap());
    for solver in [Solver::Swap, Solver::Biconjugate, Solver::AlgorithmB] {
        let options = AssignOptions { solver: Some(solver), iterations: Some(6), ..to_gap(1e-12) };
        let (alone, shared) = (
            solved(&city, options),
            assign(&city, &options, None, &three, &mut |_| Ok(())).unwrap(),
        );
        assert_eq!(alone.flows(), shared.flows());
        assert_eq!(alone.result.certificate, shared.result.certificate);
    }
}

#[test]
fn a_warm_start_finds_the_same_equilibrium_sooner() {
    let city = generate_city(800, 40, 1, ONE).unwrap();
    let warm = |scenario: &Scenario, start: &Assignment| {
        assign(scenario, &to_gap(1e-12), Some(start), ONE, &mut |_| Ok(()))
    };
    let first = solved(&city, to_gap(1e-12));
    assert_eq!(warm(&city, &first).unwrap().result.iterations, 1);
    let busier = city.clone().with_demand_scaled(1.01).unwrap();
    let (cold, resumed) = (solved(&busier, to_gap(1e-12)), warm(&busier, &first).unwrap());
    assert!(resumed.result.iterations < cold.result.iterations);
    assert_close(&resumed.link_costs(), &cold.link_costs(), 1e-7);

    let few = Demand::from_pairs(40, [(3, 9, 50.0), (40, 1, 70.0)]).unwrap();
    let quiet = Scenario::new("quiet", city.network().clone(), few, ONE).unwrap();
    let from_more = warm(&quiet, &first).unwrap();
    assert!(from_more.result.converged);
    assert_close(&warm(&city, &from_more).unwrap().link_costs(), &first.link_costs(), 1e-7);
    let other = warm(&generate_city(800, 40, 2, ONE).unwrap(), &first);
    assert!(other.err().unwrap().cause().contains("other roads"));
}

#[test]
fn an_unreachable_target_or_a_limit_ends_the_run_and_says_so() {
    let city = generate_city(400, 20, 0, ONE).unwrap();
    let exact = solved(&city, to_gap(0.0)).result;
    assert!(exact.iterations < 200 && exact.certificate.relative_gap < 1e-14, "{exact:?}");
    let cut = solved(&city, AssignOptions { iterations: Some(2), ..to_gap(1e-12) }).result;
    assert!(
        cut.certificate.feasible && !cut.converged && cut.notes[0].starts_with("Not converged")
    );
}

#[test]
fn a_scenario_without_trips_is_at_equilibrium() {
    let network = Scenario::builtin("braess").unwrap().network().clone();
    let within = Demand::from_pairs(2, [(1, 1, 5.0)]).unwrap();
    let empty = Scenario::new("empty", network, within, ONE).unwrap();
    for solver in Solver::ALL.into_iter().filter(|solver| solver.accepts(&empty).is_ok()) {
        let found = solved(&empty, AssignOptions { solver: Some(solver), ..to_gap(1e-9) });
        assert!(found.result.converged && found.flows() == [0.0; 5], "{solver:?}");
    }
}

#[test]
fn a_city_has_the_size_asked_for_and_follows_its_seed() {
    for (links, zones) in [(30, 1), (84, 10), (333, 7), (1001, 160)] {
        let city = generate_city(links, zones, 5, ONE).unwrap();
        assert_eq!((city.network().links().len(), city.demand().zones()), (links as usize, zones));
        assert_eq!(city.hash(), generate_city(links, zones, 5, ONE).unwrap().hash());
        assert_ne!(city.hash(), generate_city(links, zones, 6, ONE).unwrap().hash());
    }
    assert!(generate_city(100, 50, 0, ONE).is_err());
}

#[test]
fn a_stored_result_of_version_1_opens() {
    let stored: AssignResult = serde_json::from_str(include_str!("../assign-v1.json")).unwrap();
    assert_close(
        &[stored.certificate.tstt, stored.busiest_links[0].flow],
        &[364_000.0, 4000.0],
        1e-12,
    );
}
