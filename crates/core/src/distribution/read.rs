//! A distribution as it is written in a file.

use std::sync::Arc;

use super::{Columns, Distribution, positive};
use crate::document::{Content, Fields, Node};
use crate::{Result, names};

/// Each name that `distribution:` takes, with the keys of its mapping.
pub const FAMILIES: [(&str, &[&str]); 13] = [
    ("constant", &["distribution", "value"]),
    ("uniform", &["distribution", "low", "high"]),
    ("normal", &["distribution", "mean", "std"]),
    ("exponential", &["distribution", "mean", "rate"]),
    ("gamma", &["distribution", "shape", "scale"]),
    ("lognormal", &["distribution", "mu", "sigma", "mean", "std"]),
    ("triangular", &["distribution", "low", "mode", "high"]),
    ("empirical", &["distribution", "values", "weights", "file", "column"]),
    ("poisson", &["distribution", "lam"]),
    ("binomial", &["distribution", "n", "p"]),
    ("weibull", &["distribution", "shape", "scale"]),
    ("beta", &["distribution", "alpha", "beta", "low", "high"]),
    ("pert", &["distribution", "low", "mode", "high"]),
];

impl Distribution {
    /// Reads a number, or a mapping such as `{distribution: gamma, shape: 2, scale: 3}`.
    pub fn read(node: &Node, columns: &Columns) -> Result<Self> {
        if !matches!(node.content, Content::Map(_)) {
            let wanted = "a number or `{distribution: …}`";
            let comma = node.as_text().is_some_and(|text| text.contains(','));
            return Self::constant(
                node.finite().map_err(|error| if comma { error } else { node.expected(wanted) })?,
            );
        }
        let known = FAMILIES.map(|family| family.0);
        let name = node.peek("distribution").ok_or_else(|| {
            let fix = format!("add `distribution:` with one of {}", names::list(&known));
            node.error("`distribution` is missing").fix(fix)
        })?;
        let found = names::find("distribution", &name.text()?, &known);
        let (family, keys) = FAMILIES[found.map_err(|error| error.at(&name.place))?];
        of_family(family, &node.fields(keys)?, columns).map_err(|error| error.at(&node.place))
    }
}

fn of_family(family: &str, fields: &Fields, columns: &Columns) -> Result<Distribution> {
    let number = |key| fields.require(key)?.finite();
    let number_or = |key, default| fields.get(key).map_or(Ok(default), Node::finite);
    match family {
        "constant" => Distribution::constant(number("value")?),
        "uniform" => Distribution::uniform(number_or("low", 0.0)?, number_or("high", 1.0)?),
        "normal" => Distribution::normal(number_or("mean", 0.0)?, number_or("std", 1.0)?),
        "exponential" => match fields.one_of(&["mean", "rate"])? {
            ("mean", mean) => Distribution::exponential(mean.finite()?),
            (_, rate) => Distribution::exponential(1.0 / positive("rate", rate.finite()?)?),
        },
        "gamma" => Distribution::gamma(number("shape")?, number_or("scale", 1.0)?),
        "lognormal" if fields.get("mean").or(fields.get("std")).is_some() => {
            for pair in [["mean", "mu"], ["mean", "sigma"], ["std", "mu"], ["std", "sigma"]] {
                let fix =
                    "give `mean` and `std` of the draws, or `mu` and `sigma` of their logarithm";
                fields.at_most_one(&pair).map_err(|error| error.fix(fix))?;
            }
            Distribution::lognormal_with_mean(number("mean")?, number("std")?)
        }
        "lognormal" => Distribution::lognormal(number_or("mu", 0.0)?, number_or("sigma", 1.0)?),
        "triangular" => Distribution::triangular(number("low")?, number("mode")?, number("high")?),
        "empirical" => empirical(fields, columns),
        "poisson" => Distribution::poisson(number("lam")?),
        "binomial" => Distribution::binomial(fields.require("n")?.whole(0, 1 << 53)?, number("p")?),
        "weibull" => Distribution::weibull(number("shape")?, number_or("scale", 1.0)?),
        "beta" => {
            let (low, high) = (number_or("low", 0.0)?, number_or("high", 1.0)?);
            Distribution::beta(number("alpha")?, number("beta")?, low, high)
        }
        _ => Distribution::pert(number("low")?, number("mode")?, number("high")?),
    }
}

fn empirical(fields: &Fields, columns: &Columns) -> Result<Distribution> {
    let numbers = |list: &Node| list.list()?.iter().map(Node::finite).collect::<Result<Arc<_>>>();
    let (values, weights) = match fields.one_of(&["values", "file"])? {
        ("values", values) => {
            fields.at_most_one(&["values", "column"])?;
            (numbers(values)?, fields.read("weights", numbers)?)
        }
        (_, file) => {
            if fields.get("weights").is_some() {
                fields.require("column")?;
            }
            let named = ["column", "weights"].into_iter().filter_map(|key| fields.get(key));
            let read = columns.read(file, &named.map(Node::text).collect::<Result<Vec<_>>>()?)?;
            (read[0].clone(), read.get(1).cloned())
        }
    };
    Distribution::empirical(values, weights.as_deref())
}
