//! Saying which column of a foreign table holds what.

use std::path::Path;

use serde_json::Value as Json;
use simprove_core::document::Node;
use simprove_core::{Error, Result};

/// A column mapping. A role that is left out is looked for under its usual names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    /// The solver's name.
    pub solver: Option<String>,
    /// The problem's name, in a table of several problems.
    pub problem: Option<String>,
    /// The repetition.
    pub macrorep: Option<String>,
    /// 1 for a valid answer and 0 for any other.
    pub feasible: Option<String>,
    /// The work done so far.
    pub axis: Option<String>,
    /// How far the answer is from the goal.
    pub metric: Option<String>,
    /// The limit on the axis. By default it is the most work that any solver did.
    pub budget: Option<f64>,
    /// Whether larger values of the metric are better, in which case it is normalised.
    pub maximize: bool,
}

impl Columns {
    /// The mapping for TABenchmark's demand estimation (T2) runs. Their axis is `iterations`,
    /// because an estimator may make no shortest-path call.
    pub fn estimation() -> Self {
        Self {
            solver: Some("estimator".into()),
            feasible: Some("od_feasible".into()),
            axis: Some("iterations".into()),
            metric: Some("heldout_count_rmse".into()),
            ..Self::default()
        }
    }

    /// Reads the preset `t2`, pairs such as `solver=algo,metric=loss`, or a YAML or JSON file.
    pub fn parse(typed: &str) -> Result<Self> {
        if ["t2", "estimation", "t2_estimation"].contains(&&*typed.to_lowercase()) {
            return Ok(Self::estimation());
        }
        if Path::new(typed).is_file() {
            return Self::from_node(&Node::load(typed.as_ref())?);
        }
        let pair = |pair: &str| {
            let (role, column) = pair.split_once('=').ok_or_else(|| {
                Error::input(format!(
                    "the column mapping `{typed}` is not a preset, a file or a list of role=column"
                ))
                .fix(
                    "write `t2`, or pairs such as solver=algo,macrorep=seed,axis=evals,metric=loss",
                )
            })?;
            Ok((role.trim().to_owned(), Json::from(column.trim())))
        };
        Self::from_node(&Json::Object(typed.split(',').map(pair).collect::<Result<_>>()?).into())
    }

    /// Reads a mapping of roles to columns, or text as [`Columns::parse`] takes it.
    pub fn from_node(node: &Node) -> Result<Self> {
        const KEYS: &[&str] = &[
            "solver", "model", "problem", "scenario", "macrorep", "feasible", "axis", "metric",
            "budget", "maximize",
        ];
        if let Some(preset) = node.as_text().filter(|_| node.place.file.is_none()) {
            return Self::parse(preset);
        }
        let fields = node.fields(KEYS)?;
        let column =
            |keys: &[&str]| fields.at_most_one(keys)?.map(|found| found.1.text()).transpose();
        Ok(Self {
            solver: column(&["solver", "model"])?,
            problem: column(&["problem", "scenario"])?,
            macrorep: column(&["macrorep"])?,
            feasible: column(&["feasible"])?,
            axis: column(&["axis"])?,
            metric: column(&["metric"])?,
            budget: fields.read("budget", Node::positive)?,
            maximize: fields.read("maximize", Node::flag)?.unwrap_or(false),
        })
    }
}
