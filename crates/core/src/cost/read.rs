//! Cost models as written in a study, or as a list of records with a `name` and a `kind`.

use super::{CostModel, CostTerm, Penalty, TermKind};
use crate::document::{Fields, Node};
use crate::{Result, Value, names};

const FORMS: [&str; 6] = ["resource", "waiting", "fixed", "variable", "revenue", "penalty"];

impl CostModel {
    /// Reads a list of terms, or a mapping with `terms` and an optional `prefix`.
    pub fn from_node(node: &Node) -> Result<Self> {
        let (mut model, terms) = match node.list() {
            Ok(terms) => (Self::default(), terms),
            Err(_) => {
                let fields = node.fields(&["terms", "prefix"])?;
                let prefix = fields.read("prefix", Node::text)?;
                let model = prefix.map_or_else(Self::default, |prefix| Self::with_prefix(&prefix));
                (model, fields.require("terms")?.list()?)
            }
        };
        for term in terms {
            let before = model.terms.len();
            let added =
                if term.peek("name").is_some() { model.record(term) } else { model.form(term) };
            model = added.map_err(|error| error.at(&term.place))?;
            model.terms[before..].iter_mut().for_each(|added| added.place = term.place.clone());
        }
        Ok(model)
    }

    /// `{variable: lost_calls, metric: sink.abandoned, rate: 20}` and its like.
    fn form(self, node: &Node) -> Result<Self> {
        let Some((form, name)) = FORMS.iter().find_map(|&form| Some((form, node.peek(form)?)))
        else {
            let first = node.entries()?.first().map_or("", |entry| &entry.key);
            return Err(names::unknown("kind of cost term", first, &FORMS));
        };
        let name = name.text()?;
        let fields = node.fields(match form {
            "resource" => &["resource", "per_capacity_time", "per_busy_time"],
            "waiting" => &["waiting", "per_time"],
            "fixed" => &["fixed", "amount"],
            "variable" => &["variable", "metric", "rate"],
            "revenue" => &["revenue", "metric", "rate"],
            _ => &["penalty", "metric", "amount", "per_unit", "above", "below"],
        })?;
        let number = |key| fields.require(key)?.finite();
        let or_zero = |key| or_zero(&fields, key);
        let metric = || fields.require("metric")?.text();
        match form {
            "resource" => {
                self.resource(&name, or_zero("per_capacity_time")?, or_zero("per_busy_time")?)
            }
            "waiting" => self.waiting(&name, number("per_time")?),
            "fixed" => self.fixed(&name, number("amount")?),
            "variable" => self.variable(&name, &metric()?, number("rate")?),
            "revenue" => self.revenue(&name, &metric()?, number("rate")?),
            _ => self.penalty(&name, &metric()?, penalty(&fields, or_zero("per_unit")?)?),
        }
    }

    /// `{name: energy, kind: cost, metric: machine.busy_time, rate: 0.4}`, as SimulSI writes terms.
    fn record(self, node: &Node) -> Result<Self> {
        let fields = node.fields(&[
            "name", "kind", "metric", "rate", "amount", "fixed", "above", "below", "per_unit",
        ])?;
        let kinds = ["cost", "revenue", "fixed", "variable", "penalty"].map(|kind| (kind, kind));
        let kind = fields.read("kind", |kind| kind.keyword("kind of cost term", &kinds))?;
        let name = fields.require("name")?.text()?;
        let Penalty { amount, per_unit: rate, above, below } = penalty(&fields, rate(&fields)?)?;
        if kind == Some("penalty") || (fields.get("per_unit").is_some_and(charges_excess)) {
            let penalty = Penalty { amount, per_unit: rate, above, below };
            if kind != Some("revenue") {
                return self.penalty(&name, &fields.require("metric")?.text()?, penalty);
            }
        }
        let kind = if kind == Some("revenue") { TermKind::Revenue } else { TermKind::Cost };
        let metric = fields.read("metric", Node::text)?;
        self.with(CostTerm {
            kind,
            above,
            below,
            ..CostTerm::new(&name, metric.as_deref(), rate, amount)
        })
    }
}

fn or_zero(fields: &Fields, key: &str) -> Result<f64> {
    Ok(fields.read(key, Node::finite)?.unwrap_or(0.0))
}

fn charges_excess(per_unit: &Node) -> bool {
    per_unit.scalar() != Some(&Value::Bool(false))
}

/// In a record `per_unit` is the rate itself, or true to say that `rate` applies to the excess.
fn rate(fields: &Fields) -> Result<f64> {
    let is_number = fields.get("per_unit").is_some_and(|node| node.flag().is_err());
    if is_number {
        fields.one_of(&["rate", "per_unit"])?.1.finite()
    } else {
        or_zero(fields, "rate")
    }
}

fn penalty(fields: &Fields, per_unit: f64) -> Result<Penalty> {
    let amount = fields.at_most_one(&["amount", "fixed"])?;
    Ok(Penalty {
        amount: amount.map_or(Ok(0.0), |(_, amount)| amount.finite())?,
        per_unit,
        above: fields.read("above", Node::finite)?,
        below: fields.read("below", Node::finite)?,
    })
}
