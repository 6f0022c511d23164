//! Fitting data whose source is known.

use serde_json::{Value, json};
use simprove_core::Result;
use simprove_core::distribution::{Columns, Distribution};
use simprove_core::random::Stream;
use simprove_sim::fit::{ColumnFit, Details, Fit, Options};

use crate::support::{assert_mean, parse, runs};

fn draws(spec: &Value, count: usize, seed: u64) -> Vec<f64> {
    let distribution = Distribution::read(&spec.clone().into(), &Columns::default()).unwrap();
    let mut stream = Stream::new(seed, "fit");
    (0..count).map(|_| distribution.sample(&mut stream)).collect()
}

fn of_numbers(values: Vec<f64>) -> ColumnFit {
    Fit::of_numbers("x", values).unwrap().columns.remove(0)
}

fn of_text(text: &str, options: Value) -> Result<ColumnFit> {
    Ok(Fit::of_text(text.into(), &Options::from_node(&options.into())?)?.columns.remove(0))
}

#[track_caller]
fn assert_near(found: &Value, truth: &Value) {
    assert_eq!(found["distribution"], truth["distribution"], "{found}");
    for (key, value) in truth.as_object().unwrap().iter().skip(1) {
        assert!(
            (found[key].as_f64().unwrap() / value.as_f64().unwrap() - 1.0).abs() < 0.05,
            "{found}"
        );
    }
}

#[test]
fn each_family_is_recognised_with_its_parameters() {
    for truth in [
        json!({"distribution": "exponential", "mean": 4}),
        json!({"distribution": "gamma", "shape": 2.5, "scale": 3}),
        json!({"distribution": "gamma", "shape": 0.4, "scale": 3}),
        json!({"distribution": "lognormal", "mean": 6, "std": 7}),
        json!({"distribution": "weibull", "shape": 2, "scale": 9}),
        json!({"distribution": "normal", "mean": 10, "std": 2}),
        json!({"distribution": "triangular", "low": 5, "mode": 10, "high": 24}),
        json!({"distribution": "uniform", "low": 2, "high": 8}),
        json!({"distribution": "poisson", "lam": 3}),
    ] {
        assert_near(&of_numbers(draws(&truth, 20_000, 1)).spec, &truth);
    }
}

#[test]
fn rounding_to_whole_minutes_misleads_nothing() {
    let truth = json!({"distribution": "gamma", "shape": 1.5, "scale": 2});
    let rounded: Vec<f64> = draws(&truth, 20_000, 2).into_iter().map(f64::round).collect();
    assert!(rounded.contains(&0.0));
    assert_near(&of_numbers(rounded).spec, &truth);
}

#[test]
fn the_true_family_is_rarely_said_not_to_fit() {
    for truth in [
        json!({"distribution": "exponential", "mean": 4}),
        json!({"distribution": "lognormal", "sigma": 0.6}),
    ] {
        let rejects = |seed: &u64| {
            let Details::Distribution(fit) = of_numbers(draws(&truth, 60, *seed)).details else {
                panic!()
            };
            fit.ranking.iter().any(|it| it.distribution == truth["distribution"] && !it.fits)
        };
        assert!((0..100).filter(rejects).count() <= 10, "{truth}");
    }
}

#[test]
fn data_that_no_family_fits_stand_for_themselves() {
    let mut values = draws(&json!({"distribution": "normal", "mean": 3, "std": 0.5}), 700, 1);
    values.extend(draws(&json!({"distribution": "lognormal", "mean": 30, "std": 9}), 300, 2));
    let (mean, spec) = (values.iter().sum::<f64>() / 1000.0, of_numbers(values).spec);
    assert_eq!(spec["distribution"], "empirical");
    let drawn = Distribution::read(&spec.into(), &Columns::default()).unwrap().mean_duration();
    assert!((drawn / mean - 1.0).abs() < 1e-4);
    let two = of_numbers([2.5, 2.5, 9.0].repeat(9)).spec;
    assert_eq!(two, json!({"distribution": "empirical", "values": [2.5, 9], "weights": [18, 9]}));
    assert_eq!(of_numbers(vec![7.0; 9]).spec, json!({"distribution": "constant", "value": 7}));
}

#[test]
fn every_spelling_of_a_time_gives_the_same_table() {
    // Wednesday 13 March 2024 at 14:05, and a week later.
    let spellings = [
        "2024-03-DD 14:05",
        "2024-03-DDT14:05:09.250Z",
        "2024-03-DDT14:05:09+01:00",
        "2024/03/DD 14:05:09",
        "DD.03.2024 14:05",
        "DD.3.24 14:05 Uhr",
        "DD/03/2024 14:05",
        "3/DD/2024 2:05 PM",
        "3/DD/24 2:05:09pm",
        "DD-Mar-2024 14:05",
        "DD-Mar-24 14:05",
        "\"March DDth, 2024 at 2:05 p.m.\"",
        "DD. März 2024 14:05",
        "\"Wed, DD Mar 2024 14:05:09 -0500\"",
        "Wed Mar DD 14:05:09 CET 2024",
        "202403DDT140509",
        "202403DD140509",
        "14:05 DD/03/2024",
        "DD/Mar/2024:14:05:09 +0000",
    ];
    let table = |first: &str, second: &str| {
        of_text(&format!("time\n{first}\n{second}\n"), json!({"period": "week", "unit": "h"}))
            .map(|fit| fit.spec)
    };
    let expected = json!({"rate_table": [[0, 0], [62, 1], [63, 0]], "period": 168});
    for spelling in spellings {
        assert_eq!(
            table(&spelling.replace("DD", "13"), &spelling.replace("DD", "20")).as_ref(),
            Ok(&expected),
            "{spelling}"
        );
    }
    for [first, second] in [
        ["1710338700", "1710943500"],
        ["1710338700000", "1710943500000"],
        ["45364.5868", "45371.5868"],
    ] {
        assert_eq!(table(first, second).as_ref(), Ok(&expected), "{first}");
    }
    let apart = of_text(
        "Day;Time\n13.03.2024;14:05\n20.03.2024;14:05\n",
        json!({"period": "week", "unit": "h"}),
    );
    assert_eq!(apart.unwrap().spec, expected);
}

#[test]
fn what_is_ambiguous_or_wrong_is_refused_with_its_fix() {
    let cases = [
        ("at\n01/02/2024 08:00\n02/02/2024 09:10\n", "--date-order"),
        ("at\n13/02/2024 08:00\n02/14/2024 09:10\n", "line 3"),
        ("at\n2024-02-28 08:00\n2024-02-29 08:00\n2024-02-30 09:10\n", "line 4"),
        ("talk\n03:25\n04:10\n", "--read-as m:ss"),
        ("start\n09:00\n15:00\n08:30\n", "number of days is unknown"),
        ("hour,calls\n08:00,4\n09:00,7\n10:00,9\n11:00,2\n", "--counts"),
        ("x\n1\n2\n4\n", "too few"),
        ("name\nAda\nBo\n", "nothing to fit"),
    ];
    for (text, expected) in cases {
        let error = of_text(text, json!({})).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let days = |order| match of_text(cases[0].0, json!({"date_order": order, "period": "none"}))
        .unwrap()
        .details
    {
        Details::Arrivals(fit) => fit.days,
        Details::Distribution(_) => 0,
    };
    assert_eq!([days("dmy"), days("mdy")], [2, 32]);
    let counted = of_text(cases[5].0, json!({"counts": "calls", "unit": "h"})).unwrap();
    assert_eq!(
        counted.spec["rate_table"],
        json!([[0, 0], [8, 4], [9, 7], [10, 9], [11, 2], [12, 0]])
    );
}

#[test]
fn durations_come_from_clocks_and_from_pairs_of_times() {
    let text = format!("from,to,talk,short\n{}", "23:58:00,00:00:30,0:02:30,2:30\n".repeat(5));
    for options in [
        json!({"column": "to", "since": "from", "read_as": "times"}),
        json!({"column": "talk"}),
        json!({"column": "short", "read_as": "m:ss"}),
    ] {
        assert_eq!(of_text(&text, options).unwrap().spec["value"], 2.5);
    }
}

#[test]
fn numbers_in_three_parts_are_no_dates() {
    for (written, value) in [("1.6e+00", 1.6), ("1.012,50", 1012.5)] {
        let fit = of_text(&format!("x;y\n{}", format!("{written};a\n").repeat(5)), json!({}));
        assert_eq!(fit.unwrap().spec["value"], value);
    }
}

#[test]
fn closed_days_and_a_late_start_do_not_lower_the_rates() {
    // One a minute from 08:00 to 16:00; the log starts at noon and skips a weekend.
    let mut text = String::from("arrived\n");
    for day in [7, 8, 11, 12] {
        for minute in if day == 7 { 720 } else { 480 }..960 {
            text += &format!("2024-03-{day:02} {}:{:02}\n", minute / 60, minute % 60);
        }
    }
    let spec = of_text(&text, json!({})).unwrap().spec;
    assert_eq!(spec, json!({"rate_table": [[0, 0], [480, 1], [960, 0]], "period": 1440}));
    let source = spec.to_string().replace('{', "{\"name\": c, \"next\": exit, ");
    let model = parse(&format!("flow: {{duration: 1440, sources: [{source}]}}")).unwrap();
    assert_mean(&runs(&model, &[], 20).unwrap(), "entity.c.created", 480.0);
}
