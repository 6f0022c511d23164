use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use simprove_core::expression::{Constraint, Expression, Operand, Relation};

fn value(text: &str) -> f64 {
    let formula = Expression::parse(text).unwrap().bind(|_| Ok(Operand::Slot(0))).unwrap();
    formula.value(&[3.0])
}

#[test]
fn arithmetic_follows_the_usual_rules() {
    for (text, expected) in [
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2^-1", 0.5),
        ("10 - 4 - 3", 3.0),
        ("12 / 2 / x", 2.0),
        ("1 + 2 * (wait.p95 + 1e1)", 27.0),
        ("max(1, x) - min(abs(-5), sqrt(16))", -1.0),
        ("`a-b` * Ärzte", 9.0),
    ] {
        assert_eq!(value(text), expected, "{text}");
    }
}

#[test]
fn a_missing_value_is_not_hidden_by_min_or_max() {
    assert!(value("min(log(-x), 1)").is_nan() && value("max(1, sqrt(-x))").is_nan());
}

#[test]
fn constraints_put_their_constant_on_the_right() {
    let Constraint::Plain(plain) = Constraint::parse("4 >= wait").unwrap() else { panic!() };
    assert_eq!(
        (plain.left.text(), plain.relation, plain.right.constant()),
        ("wait", Relation::AtMost, Some(4.0))
    );
    let Constraint::Share { share, event, .. } = Constraint::parse("P(lost > 100) <= 0.1").unwrap()
    else {
        panic!()
    };
    assert_eq!((share, event.relation), (0.1, Relation::Above));
}

#[test]
fn deep_nesting_is_refused_rather_than_followed() {
    for text in [
        "(".repeat(100_000),
        "-".repeat(100_000),
        "2^".repeat(100_000),
        "1+(".repeat(200) + "1" + &")".repeat(200),
    ] {
        assert!(Expression::parse(&text).is_err());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_or_refused_with_a_fix(
        words in proptest::collection::vec(proptest::sample::select(
            &["x", "1", ".", "e", "1e9", "(", ")", "+", "-", "*", "/", "^", ",", "`", " ", "P(", "min(", "<=", ">", "=", "%", "夜"][..],
        ), 0..12)
    ) {
        let text = words.concat();
        match Expression::parse(&text) {
            Ok(expression) => _ = expression.bind(|_| Ok(Operand::Constant(1.0))).unwrap().value(&[]),
            Err(error) => prop_assert!(error.advice().is_some(), "{}", error),
        }
        prop_assert!(Constraint::parse(&text).err().is_none_or(|error| error.advice().is_some()));
    }
}
