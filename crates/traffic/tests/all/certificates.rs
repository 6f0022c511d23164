//! The certifier against TABenchmark's, and against forgers.

use serde_json::Value;
use simprove_core::json::Real;

use super::*;

fn reason(scenario: &Scenario, flows: &[f64]) -> String {
    let certificate = certifier(scenario).certify(flows).unwrap();
    assert!(!certificate.feasible && certificate.relative_gap.is_nan(), "{certificate:?}");
    certificate.reason.unwrap()
}

/// From TABenchmark 0.2.0.
#[test]
fn built_in_scenarios_have_their_golden_hashes() {
    let hashes = [
        "cf00f411cdccec88019979e8cfbf3d8014ba590688b285a1db667315ac96762d",
        "9b98e58b339b702f38689c04ffc26d5b80302b2d93f97613cd9d269c8b30c512",
        "ab27373c328c9ecccf2f745d8edbd4e68937d665c27f52ef51c21e93c758b6da",
    ];
    assert_eq!(Scenario::BUILTIN.map(|(name, _)| Scenario::builtin(name).unwrap().hash()), hashes);
}

#[test]
fn hashes_and_certificates_match_tabenchmark() {
    let Some(path) = shared("reference/tabench/expected.json") else { return };
    let expected: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let number = |value: &Value| match value {
        Value::Bool(flag) => f64::from(*flag),
        _ => serde_json::from_value::<Real>(value.clone()).map_or(f64::NAN, |real| real.0),
    };
    for case in expected["certificates"].as_array().unwrap() {
        let name = case["scenario"].as_str().unwrap();
        let Some(scenario) = Scenario::builtin(name).ok().or_else(|| public(name)) else {
            continue;
        };
        let flows = case["flows"].as_array().map(|flows| flows.iter().map(number).collect());
        let flows: Vec<f64> = flows.or(scenario.reference.clone()).unwrap();
        let sampled = case["sue_family"] == "probit";
        let choice = case["sue_theta"].as_f64().map(if sampled {
            RouteChoice::Probit
        } else {
            RouteChoice::Logit
        });
        let scenario = scenario.with_choice(choice.unwrap_or_default()).unwrap();
        assert_eq!(scenario.hash(), case["scenario_hash"]);
        let probit_samples = case["r_cert"].as_u64().unwrap_or(2) as u32;
        let options =
            CertifyOptions { system_optimum: case["so_metrics"] == true, probit_samples, seed: 0 };
        let found =
            serde_json::to_value(Certifier::new(&scenario, options, ONE).certify(&flows).unwrap())
                .unwrap();
        for (column, theirs) in case["result"].as_object().unwrap() {
            let (ours, theirs) = (number(found.get(column).expect(column)), number(theirs));
            let tolerance = match column.as_str() {
                "sue_fixed_point_residual" if sampled => {
                    3.0 * number(&case["result"]["sue_residual_se"])
                }
                "sue_residual_se" | "sue_residual_floor" => 0.2 * theirs,
                _ => 1e-9 * theirs.abs().max(1.0),
            };
            let same = ours == theirs || (ours.is_nan() && theirs.is_nan());
            assert!(
                same || (ours - theirs).abs() <= tolerance,
                "{name} {column}: {ours}, not {theirs}"
            );
        }
    }
}

#[test]
fn the_probit_floor_is_what_the_true_equilibrium_scores_on_average() {
    let scenario = Scenario::builtin("tworoute-probit").unwrap();
    let flows = [2.4443574168, 2.4443574168, 1.5556425832, 1.5556425832];
    let ratios = (0..300).map(|seed| {
        let options = CertifyOptions { probit_samples: 100, seed, system_optimum: false };
        let found = Certifier::new(&scenario, options, ONE).certify(&flows).unwrap();
        found.sue_fixed_point_residual.unwrap() / found.sue_residual_floor.unwrap()
    });
    // A half-normal ratio has a standard deviation of 0.76, so this is 3.4 standard errors.
    assert_close(&[ratios.sum::<f64>() / 300.0], &[1.0], 0.15);
}

/// Flows of only the net trips between each two zones balance at every node, and some mix of them
/// with the true load has a gap of 0.
#[test]
fn flows_of_net_trips_are_censored() {
    for scenario in
        public("SiouxFalls").into_iter().chain([generate_city(400, 20, 0, ONE).unwrap()])
    {
        let (network, zones) = (scenario.network(), scenario.demand().zones());
        let trips: Vec<_> = (1..=zones).map(|zone| scenario.demand().row(zone)).collect();
        let net = |at: usize| {
            (trips[at / trips.len()][at % trips.len()] - trips[at % trips.len()][at / trips.len()])
                .max(0.0)
        };
        let net = Demand::from_matrix(zones, &(0..trips.len().pow(2)).map(net).collect::<Vec<_>>());
        let lighter = Scenario::new("net", network.clone(), net.unwrap(), ONE).unwrap();
        let empty = scenario.link_costs(&vec![0.0; network.links().len()]);
        let [all, some] = [&scenario, &lighter].map(|s| s.all_or_nothing(&empty, ONE).unwrap());
        for share in [0.3, 0.5344, 0.6] {
            let mix: Vec<f64> =
                all.iter().zip(&some).map(|(a, b)| share * a + (1.0 - share) * b).collect();
            assert!(reason(&scenario, &mix).contains("too few trips leave"));
        }
    }
}

#[test]
fn flows_that_take_trips_to_the_wrong_places_fall_below_the_bound() {
    let links = [(1, 3, 10.0), (2, 4, 10.0), (1, 4, 1.0), (2, 3, 1.0)];
    let links = links.map(|(tail, head, time)| Link::new(tail, head, 10.0, time));
    let network = Network::new(Header::new(4, 4), links.into()).unwrap();
    let demand = Demand::from_pairs(4, [(1, 3, 30.0), (2, 4, 30.0)]).unwrap();
    let scenario = Scenario::new("crossed", network, demand, ONE).unwrap();
    assert!(reason(&scenario, &[0.0, 0.0, 30.0, 30.0]).contains("Beckmann objective is"));
    let honest = certifier(&scenario).certify(&[30.0, 30.0, 0.0, 0.0]).unwrap();
    assert_eq!(honest.beckmann_bound, Some(Bound { lower: honest.beckmann_objective, slack: 0.0 }));
}

#[test]
fn shrunken_flows_are_censored_and_rounded_ones_are_told_why() {
    let mut explained = 0;
    for scenario in
        public("SiouxFalls").into_iter().chain([generate_city(400, 20, 0, ONE).unwrap()])
    {
        let exact = solved(&scenario, to_gap(1e-14)).flows().to_vec();
        assert!(certifier(&scenario).certify(&exact).unwrap().feasible);
        let changed = |change: &dyn Fn(f64) -> f64| {
            exact.iter().map(|&flow| change(flow)).collect::<Vec<_>>()
        };
        assert!(!reason(&scenario, &changed(&|flow| flow * (1.0 - 5e-7))).contains("round"));
        assert!(!reason(&scenario, &changed(&|flow| (flow * 0.9).round())).contains("round"));
        let decimals = (0..6).map(|n| changed(&|flow| format!("{flow:.n$}").parse().unwrap()));
        let digits = (3..8).map(|n| changed(&|flow| format!("{flow:.n$e}").parse().unwrap()));
        for rounded in decimals.chain(digits).chain([changed(&|flow| f64::from(flow as f32))]) {
            let why = certifier(&scenario).certify(&rounded).unwrap().reason;
            explained += usize::from(
                why.inspect(|why| assert!(why.contains("rounded to"), "{why}")).is_some(),
            );
        }
    }
    assert!(explained >= 3);
}

#[test]
fn flow_through_a_zone_that_may_not_be_crossed_is_censored() {
    let links = [(1, 2), (2, 3), (1, 3)].map(|(tail, head)| Link::new(tail, head, 10.0, 1.0));
    let header = Header { first_thru_node: 4, ..Header::new(3, 3) };
    let demand = Demand::from_pairs(3, [(1, 3, 5.0)]).unwrap();
    let scenario =
        Scenario::new("closed", Network::new(header, links.into()).unwrap(), demand, ONE).unwrap();
    assert!(reason(&scenario, &[5.0, 5.0, 0.0]).contains("crosses node 2"));
    assert!(
        !certifier(&scenario)
            .certify_paths(&[PathFlow { links: vec![0, 1], flow: 5.0 }])
            .unwrap()
            .feasible
    );
    assert!(!certifier(&scenario).certify_origins(&[(1, 0, 5.0), (1, 1, 5.0)]).unwrap().feasible);
    assert!(certifier(&scenario).certify(&[1.0]).is_err());
}

#[test]
fn flows_by_path_and_by_origin_are_checked_against_the_demand_without_a_bound() {
    let city = generate_city(300, 12, 0, ONE).unwrap();
    let (found, certifier) = (solved(&city, to_gap(1e-11)), certifier(&city));
    let paths: Vec<PathFlow> = found.paths().unwrap().collect();
    let both = |paths: &[PathFlow]| {
        let origin = |path: &PathFlow| city.network().links()[path.links[0] as usize].tail;
        let entries = paths
            .iter()
            .flat_map(|path| path.links.iter().map(|&link| (origin(path), link, path.flow)));
        [certifier.certify_paths(paths), certifier.certify_origins(&entries.collect::<Vec<_>>())]
            .map(Result::unwrap)
    };
    for certificate in both(&paths) {
        assert!(
            certificate.feasible
                && certificate.relative_gap < 1e-11
                && certificate.beckmann_bound.is_none()
        );
    }
    let forgeries: [fn(&mut Vec<PathFlow>); 4] = [
        |paths| drop(paths.pop()),
        |paths| paths[7].flow *= 1.001,
        |paths| paths[7].flow = f64::NAN,
        |paths| _ = paths[7].links.remove(1),
    ];
    for forge in forgeries {
        let mut forged = paths.clone();
        forge(&mut forged);
        assert!(both(&forged).iter().all(|certificate| !certificate.feasible));
    }
}
