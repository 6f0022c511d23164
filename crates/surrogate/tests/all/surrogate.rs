use std::f64::consts::PI;
use std::num::NonZeroUsize;
use std::path::Path;

use simprove_core::random::{Stream, StreamKey};
use simprove_core::space::{Decision, Space};
use simprove_core::stats::{Confidence, normal_cdf};
use simprove_core::{Parameters, Result};
use simprove_surrogate::{
    Runs, Surrogate, Warp, latin_hypercube, point_of, sensitivity, spanning_hypercube,
};

/// The noise of a run: a normal number that all designs share on its seed, and one of its own.
struct Noise {
    shared: f64,
    own: f64,
}

/// Runs a Latin hypercube. With one replication each design has its own seed, as in a study.
fn fit(
    inputs: &[Decision],
    (designs, replications): (usize, u64),
    seed: u64,
    model: impl Fn(&[f64], Noise) -> f64,
) -> Surrogate {
    let (space, mut runs) =
        (Space::new(inputs.to_vec()), Runs::new(inputs.to_vec(), vec!["y".into()]));
    let mut stream = Stream::new(seed, "own");
    for (index, unit) in
        spanning_hypercube(designs, inputs.len(), seed).chunks(inputs.len()).enumerate()
    {
        let design = space.design_at(unit);
        for replication in 0..replications {
            let run = if replications == 1 { index as u64 } else { replication };
            let shared = StreamKey::new("shared").nth(run).stream(seed).normal();
            let value = model(&design, Noise { shared, own: stream.normal() });
            runs.push(design.clone(), Some(run), &[value]);
        }
    }
    Surrogate::fit(runs, seed, NonZeroUsize::MIN).unwrap()
}

/// Over 200 seeds, the share of 95% intervals at `points` that hold the truth, and their mean width.
fn coverage(
    inputs: &[Decision],
    size: (usize, u64),
    points: &[f64],
    truth: impl Fn(&[f64]) -> f64,
    noise: impl Fn(&[f64], Noise) -> f64,
) -> (f64, f64) {
    let (mut covered, mut width, mut count) = (0.0, 0.0, 0.0);
    for seed in 0..200 {
        let surrogate = fit(inputs, size, seed, |x, draws| truth(x) + noise(x, draws));
        let forecasts = surrogate.response("y").unwrap().predict(points, Confidence::default());
        for (x, forecast) in points.chunks(inputs.len()).zip(forecasts.unwrap()) {
            covered += f64::from((forecast.low..=forecast.high).contains(&truth(x)));
            width += forecast.high - forecast.low;
            count += 1.0;
        }
    }
    (covered / count, width / count)
}

fn line() -> [Decision; 1] {
    [Decision::real("x", 0.0, 1.0)]
}

fn square() -> [Decision; 2] {
    [Decision::real("a", 0.0, 1.0), Decision::real("b", 0.0, 1.0)]
}

fn hill(x: &[f64]) -> f64 {
    (4.0 * x[0]).sin() + x[1] * x[1]
}

#[test]
fn intervals_cover_when_the_noise_depends_only_on_the_seed() {
    let points = latin_hypercube(10, 1, 999);
    for replications in [1, 2, 5] {
        let (share, width) =
            coverage(&line(), (30, replications), &points, |x| x[0], |_, n| n.shared);
        assert!(share >= 0.9, "{replications}: {share}");
        // Student's interval for the mean of 5 runs is 2.33 wide on average.
        assert!(replications != 5 || width < 2.6, "{width}");
    }
}

#[test]
fn intervals_cover_under_independent_and_partly_shared_noise() {
    let points = latin_hypercube(20, 2, 999);
    for (replications, shared) in [(1, 0.0), (5, 0.0), (5, 0.1)] {
        let noise = |x: &[f64], n: Noise| 0.2 * n.own + shared * n.shared * (1.0 + x[0]);
        let (share, width) = coverage(&square(), (30, replications), &points, hill, noise);
        assert!(share >= 0.9 && width < 0.7, "{replications}, {shared}: {share}, {width}");
    }
}

#[test]
fn intervals_cover_at_the_steep_and_noisy_end_of_a_queue() {
    let load = [Decision::real("x", 0.0, 0.95)];
    let wait = |x: &[f64]| x[0] / (1.0 - x[0]);
    let size = |x: &[f64]| 0.03 / (1.0 - x[0]).powf(1.5);
    for points in [[0.1, 0.3, 0.5, 0.7], [0.86, 0.9, 0.93, 0.95]] {
        assert!(coverage(&load, (30, 5), &points, wait, |x, n| size(x) * n.own).0 >= 0.9);
        assert!(coverage(&load, (30, 5), &points, wait, |x, n| size(x) * n.shared).0 >= 0.9);
    }
}

#[test]
fn intervals_cover_under_unequal_or_skewed_noise_without_replications() {
    let wave = |x: &[f64]| (5.0 * x[0]).sin();
    let growing = |x: &[f64], n: Noise| (0.02 + 0.5 * x[0] * x[0]) * n.own;
    assert!(coverage(&line(), (60, 1), &[0.8, 0.87, 0.95], wave, growing).0 >= 0.9);
    let rise = |x: &[f64]| (3.0 * x[0]).exp();
    let skewed = |x: &[f64], n: Noise| rise(x) * ((0.7 * n.own - 0.245).exp() - 1.0);
    assert!(coverage(&line(), (60, 1), &[0.1, 0.5, 0.9], rise, skewed).0 >= 0.9);
}

#[test]
fn intervals_for_a_rare_event_cover_and_stay_on_its_scale() {
    let chance = |x: &[f64]| x[0].powi(3);
    let event = |x: &[f64], n: Noise| f64::from(normal_cdf(n.own) < chance(x)) - chance(x);
    let (share, width) = coverage(&line(), (30, 5), &[0.1, 0.3, 0.5, 0.7, 0.9], chance, event);
    assert!(share >= 0.9 && width < 0.5, "{share}, {width}");
}

#[test]
fn a_transform_is_taken_only_where_it_predicts_better() {
    let accuracy = |model: fn(&[f64], Noise) -> f64| {
        fit(&square(), (40, 3), 1, model).response("y").unwrap().accuracy(Confidence::default())
    };
    let steep = accuracy(|x, n| (6.0 * x[0] + x[1] + 0.1 * n.own).exp());
    assert!(matches!(steep.transform, Warp::LogAbove(_)) && steep.r2 > 0.97, "{steep:?}");
    let falling = accuracy(|x, n| -(6.0 * x[0] + x[1] + 0.1 * n.own).exp());
    assert!(matches!(falling.transform, Warp::LogBelow(_)) && falling.r2 > 0.97);
    let plain = accuracy(|x, n| x[0] + x[1] + 0.1 * n.own);
    assert_eq!(plain.transform, Warp::Identity);
    assert!((plain.noise_std - 0.1 / 3.0_f64.sqrt()).abs() < 0.015 && plain.coverage >= 0.85);
    assert!(accuracy(|_, n| n.own).r2 < 0.3);
    assert!(accuracy(|x, n| 1e-200 * (x[0] + 0.01 * n.own)).r2 > 0.99);
    assert_eq!(accuracy(|_, _| 7.0).r2, 1.0);
}

fn ishigami(x: &[f64]) -> f64 {
    x[0].sin() * (1.0 + 0.1 * x[2].powi(4)) + 7.0 * x[1].sin().powi(2)
}

#[test]
fn sobol_indices_and_main_effects_match_the_ishigami_function() {
    let inputs = ["x1", "x2", "x3"].map(|name| Decision::real(name, -PI, PI));
    // The parts of the variance in closed form (Ishigami and Homma, 1990).
    let (first, second) = (0.5 * (1.0 + 0.1 * PI.powi(4) / 5.0).powi(2), 49.0 / 8.0);
    let joint = 0.01 * PI.powi(8) * (1.0 / 18.0 - 1.0 / 50.0);
    let expected = [("x1", first, first + joint), ("x2", second, second), ("x3", 0.0, joint)];
    let exact = sensitivity(&inputs, &|points| Ok(points.chunks(3).map(ishigami).collect()));
    let learnt = fit(&inputs, (200, 1), 3, |x, _| ishigami(x)).sensitivity("y");
    for (found, tolerance) in [(exact.unwrap(), 0.01), (learnt.unwrap(), 0.02)] {
        for (effect, (name, alone, total)) in found.inputs.iter().zip(expected) {
            let variance = first + second + joint;
            assert_eq!(effect.name, name);
            assert!((effect.first_order - alone / variance).abs() < tolerance, "{effect:?}");
            assert!((effect.total - total / variance).abs() < tolerance, "{effect:?}");
        }
        let waves = &found.inputs[1];
        for (x, mean) in waves.values.iter().zip(&waves.main_effect) {
            assert!((mean - 7.0 * x.number().unwrap().sin().powi(2)).abs() < 0.3);
        }
        let contour = found.contour.unwrap();
        assert_eq!((&*contour.x, &*contour.y), ("x1", "x2"));
        // At x2 = −π/2 and x1 = 0.
        assert!((contour.means[6][12] - 7.0).abs() < 0.3);
    }
}

fn read(text: &str, inputs: &[&str]) -> Result<(Runs, Vec<String>)> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("runs.csv"), text).unwrap();
    let inputs: Vec<String> = inputs.iter().map(|&name| name.into()).collect();
    Runs::read(&folder.path().join("runs.csv"), &inputs, &["cost".into()])
}

fn past_runs() -> Surrogate {
    let mut text = String::from("run,seed,staff,policy,site,cost\n");
    for run in 0..48 {
        let (staff, policy, seed) = (1 + run / 6, run / 2 % 3, run % 2);
        let cost = 10.0 * f64::from(staff) + [0.0, 30.0, 5.0][policy as usize] + f64::from(seed);
        let policy = [["fifo", "FIFO"][seed as usize], "lifo", "edd"][policy as usize];
        text += &format!("{run},{seed},{staff},{policy},north,{cost}\n");
    }
    let (runs, notes) = read(&text, &[]).unwrap();
    assert_eq!(notes, ["Not taken as inputs, being constant or labels: `run`, `site`."]);
    assert_eq!((runs.count(), runs.designs().len()), (48, 24));
    Surrogate::fit(runs, 0, NonZeroUsize::MIN).unwrap()
}

fn at(staff: f64, policy: &str) -> Parameters {
    [("staff".into(), staff.into()), ("policy".into(), policy.into())].into()
}

fn assert_knows_the_past_runs(surrogate: &Surrogate) {
    let point = point_of(surrogate.inputs(), &at(4.5, "lifo")).unwrap();
    let forecast = surrogate.response("cost").unwrap().predict(&point, Confidence::default());
    let forecast = forecast.unwrap()[0];
    assert!((forecast.mean - 75.5).abs() < 0.1, "{forecast:?}");
    // Two seeds, 1 apart, give a standard error of ½ with one degree of freedom.
    assert!((forecast.high - forecast.mean - 12.706 * 0.5).abs() < 0.1, "{forecast:?}");
}

#[test]
fn a_file_of_past_runs_with_a_category_is_learnt_and_points_beyond_it_are_flagged() {
    let surrogate = past_runs();
    assert_knows_the_past_runs(&surrogate);
    let outside =
        |staff| surrogate.outside(&point_of(surrogate.inputs(), &at(staff, "edd")).unwrap());
    assert_eq!((outside(8.0), outside(8.1)), (vec![], vec!["staff".to_owned()]));
    let refusal = point_of(surrogate.inputs(), &at(2.0, "random")).unwrap_err().to_string();
    assert!(refusal.contains("never `random`") && refusal.contains("fifo, lifo, edd"), "{refusal}");
}

#[test]
fn a_faulty_file_is_refused_with_its_row_and_column() {
    let refusal = |text: &str| read(text, &[]).unwrap_err().to_string();
    let cases = [
        ("x,cost\n1,2\n2,\n3,4\n4,5\n", ":3: column `cost`: the cell is empty"),
        ("x,cost\n1,2\n,3\n3,4\n4,5\n", ":3: column `x`: the cell is empty"),
        ("x,cost\n1,2\n2,3\nthree,4\n4,5\n", ":4: column `x`: `three` is not a number"),
        ("x,cost\n1,2\n2,3\n3,nan\n4,5\n", ":4: column `cost`: `NaN` is not a finite"),
        ("x,cost\n1,2\n2,3\n", "too few rows: 2 rows"),
        ("x,cost\n1,2\n1,3\n2,3\n2,4\n", "too few rows: 4 runs of 2 designs"),
        ("x,costs\n1,2\n2,3\n3,4\n", "did you mean `costs`?"),
        ("x,name,cost\n1,a,2\n2,b,3\n3,c,4\n", "column `name`: it holds 3 different words"),
    ];
    for (text, expected) in cases {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
    let (_, notes) = read("x,mode,cost\n1,on,2\n2,on.,3\n3,on,4\n", &[]).unwrap();
    assert!(notes[0].contains("`mode` is `on.` in one row only"), "{notes:?}");
    assert!(read(cases[7].0, &["x"]).is_ok());
    let many: String = (0..5001).map(|row| format!("{row},1\n")).collect();
    assert!(refusal(&format!("x,cost\n{many}")).contains("at most 5000"));
}

#[test]
fn a_saved_surrogate_predicts_the_same_and_other_files_are_refused() {
    let (surrogate, folder) = (past_runs(), tempfile::tempdir().unwrap());
    let path = folder.path().join("surrogate.json");
    surrogate.save(&path).unwrap();
    let predict = |surrogate: &Surrogate| {
        surrogate.response("cost").unwrap().predict(&[2.5, 1.0], Confidence::default()).unwrap()
    };
    assert_eq!(predict(&Surrogate::load(&path).unwrap()), predict(&surrogate));

    let saved = std::fs::read_to_string(&path).unwrap();
    for (from, to, expected) in [
        ("surrogate-v1", "surrogate-v2", "newer"),
        ("\"design_of_run\":[0", "\"design_of_run\":[99", "damaged"),
        ("\"corrections\":[", "\"corrections\":[0,", "damaged"),
    ] {
        std::fs::write(&path, saved.replace(from, to)).unwrap();
        assert!(Surrogate::load(&path).unwrap_err().to_string().contains(expected));
    }
}

#[test]
fn the_first_version_of_the_file_still_opens() {
    assert_knows_the_past_runs(&Surrogate::load(Path::new("tests/all/surrogate-v1.json")).unwrap());
}
