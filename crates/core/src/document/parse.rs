//! From YAML text to a [`Node`].

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::options::NonFiniteFloatPolicy;
use serde_saphyr::{Spanned, UserMessageFormatter};

use super::{Content, Entry, Node};
use crate::{Place, Result, Value};

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 1_000_000;

pub(super) fn parse(text: &str, file: &Place) -> Result<Node> {
    let options = serde_saphyr::options! {
        // Otherwise a decision named `y` or `n` would become true or false.
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_events: 2 * MAX_VALUES,
        },
    };
    // Text copied from a web page has no-break spaces, which YAML takes for letters.
    let text = text.replace('\u{a0}', " ");
    match serde_saphyr::from_str_with_options::<Spanned<Raw>>(&text, options) {
        Ok(raw) => Ok(placed(raw, file)),
        Err(cause) => {
            let place = cause.location().map_or_else(|| file.clone(), |at| file.line(at.line()));
            let fix = match cause.budget_breach() {
                Some(_) => format!("keep to {MAX_DEPTH} levels and {MAX_VALUES} values"),
                None => "check the indentation (spaces, not tabs), brackets and quotes here".into(),
            };
            let cause = cause.render_with_formatter(&UserMessageFormatter);
            Err(place.error(format!("this is not valid YAML or JSON: {cause}")).fix(fix))
        }
    }
}

enum Raw {
    Null,
    Scalar(Value),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<Raw>, Spanned<Raw>)>),
}

fn placed(raw: Spanned<Raw>, file: &Place) -> Node {
    let entry = |(key, value)| {
        let key = placed(key, file);
        Entry { key: key.value().to_string(), place: key.place, value: placed(value, file) }
    };
    let content = match raw.value {
        Raw::Null => Content::Null,
        Raw::Scalar(value) => Content::Scalar(value),
        Raw::List(items) => {
            Content::List(items.into_iter().map(|item| placed(item, file)).collect())
        }
        Raw::Map(pairs) => Content::Map(pairs.into_iter().map(entry).collect()),
    };
    Node { place: file.line(raw.referenced.line().max(1)), content }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a word, a list or a mapping")
    }
    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Null)
    }
    fn visit_none<E>(self) -> Result<Raw, E> {
        Ok(Raw::Null)
    }
    fn visit_bool<E>(self, flag: bool) -> Result<Raw, E> {
        Ok(Raw::Scalar(flag.into()))
    }
    fn visit_i64<E>(self, whole: i64) -> Result<Raw, E> {
        Ok(Raw::Scalar(whole.into()))
    }
    fn visit_u64<E>(self, whole: u64) -> Result<Raw, E> {
        Ok(Raw::Scalar(i64::try_from(whole).map_or(Value::Float(whole as f64), Value::Int)))
    }
    fn visit_f64<E>(self, real: f64) -> Result<Raw, E> {
        Ok(Raw::Scalar(real.into()))
    }
    fn visit_str<E>(self, text: &str) -> Result<Raw, E> {
        Ok(Raw::Scalar(text.into()))
    }
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::List)
    }
    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| pairs.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::Map)
    }
}
