//! Costs and revenues, worked out for each run from that run's metrics.

mod read;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::expression::Operand;
use crate::{Error, Metrics, Place, Result, json, names};

const DERIVED: [&str; 3] = ["total", "revenue", "profit"];

/// Whether a term is paid or earned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TermKind {
    /// It counts towards the total cost.
    Cost,
    /// It counts towards the revenue.
    Revenue,
}

/// One line of a cost model: `amount + rate × metric` or, with a threshold, nothing until the
/// metric passes it and then `amount + rate × excess`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CostTerm {
    /// Its name; the derived metric is `cost.<name>`.
    pub name: String,
    /// Paid or earned.
    pub kind: TermKind,
    /// The metric or parameter it depends on.
    pub metric: Option<String>,
    /// Money per unit of the metric, or of its excess.
    pub rate: f64,
    /// The flat part.
    pub amount: f64,
    /// It applies when the metric is above this.
    pub above: Option<f64>,
    /// It applies when the metric is below this.
    pub below: Option<f64>,
    /// Where it was written.
    #[serde(skip)]
    pub place: Place,
}

impl CostTerm {
    fn new(name: &str, metric: Option<&str>, rate: f64, amount: f64) -> Self {
        let (name, metric, place) = (name.into(), metric.map(Into::into), Place::default());
        Self { name, kind: TermKind::Cost, metric, rate, amount, above: None, below: None, place }
    }

    fn charge(&self, metric: f64) -> f64 {
        if metric.is_nan() {
            return f64::NAN;
        }
        let units = match (self.above, self.below) {
            (None, None) => metric,
            (Some(above), _) if metric > above => metric - above,
            (_, Some(below)) if metric < below => below - metric,
            _ => return 0.0,
        };
        if self.rate == 0.0 { self.amount } else { self.amount + self.rate * units }
    }

    fn check(&self) -> Result<()> {
        let refuse = |cause: &str, fix: &str| {
            Err(Error::input(format!("the cost term `{}` {cause}", self.name)).fix(fix))
        };
        let thresholds = self.above.iter().chain(&self.below);
        let has_threshold = thresholds.clone().count() > 0;
        if DERIVED.iter().any(|derived| derived.eq_ignore_ascii_case(&self.name)) {
            refuse("would hide the derived metric of that name", "give the term another name")
        } else if self.name.trim().is_empty() {
            refuse("has no name", "give it one")
        } else if !thresholds.chain([&self.rate, &self.amount]).all(|number| number.is_finite()) {
            refuse("has a number that is not finite", "give it ordinary numbers")
        } else if self.metric.is_none() && (self.rate != 0.0 || has_threshold) {
            refuse("has no metric to apply to", "add `metric`")
        } else if self.rate == 0.0 && self.amount == 0.0 {
            refuse("can never charge anything", "give it a rate or an amount, or remove it")
        } else if has_threshold && (self.rate < 0.0 || self.amount < 0.0) {
            refuse("is a negative penalty", "make it positive; a bonus is a revenue")
        } else if self.above.zip(self.below).is_some_and(|(above, below)| below > above) {
            refuse("applies to every value", "make `below` the smaller threshold")
        } else {
            Ok(())
        }
    }
}

/// When and how much a penalty charges.
#[derive(Clone, Copy, Debug, Default)]
pub struct Penalty {
    /// The flat charge for a breach.
    pub amount: f64,
    /// The charge per unit beyond the threshold.
    pub per_unit: f64,
    /// Values above this are a breach.
    pub above: Option<f64>,
    /// Values below this are a breach.
    pub below: Option<f64>,
}

/// A list of terms, each turning one metric into money.
///
/// ```
/// use simprove_core::cost::CostModel;
/// let costs = CostModel::default().fixed("rent", 50.0)?.revenue("sales", "served", 12.0)?;
/// assert_eq!(costs.calculate(&[("served", 10.0)].into_iter().collect())?.profit, 70.0);
/// # Ok::<(), simprove_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CostModel {
    prefix: String,
    terms: Vec<CostTerm>,
}

impl Default for CostModel {
    fn default() -> Self {
        Self::with_prefix("cost")
    }
}

impl CostModel {
    /// An empty model whose derived metrics are `<prefix>.total` and so on.
    pub fn with_prefix(prefix: &str) -> Self {
        Self { prefix: prefix.into(), terms: Vec::new() }
    }

    /// What the names of its derived metrics start with.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Its terms.
    pub fn terms(&self) -> &[CostTerm] {
        &self.terms
    }

    /// Adds any term.
    pub fn with(mut self, term: CostTerm) -> Result<Self> {
        term.check()?;
        if self.terms.iter().any(|known| known.name == term.name) {
            let cause = format!("there are two cost terms named `{}`", term.name);
            return Err(Error::input(cause).fix("rename one, or merge them"));
        }
        self.terms.push(term);
        Ok(self)
    }

    /// Adds the same amount to every run.
    pub fn fixed(self, name: &str, amount: f64) -> Result<Self> {
        self.with(CostTerm::new(name, None, 0.0, amount))
    }

    /// Adds a cost of `rate` per unit of a metric or parameter.
    pub fn variable(self, name: &str, metric: &str, rate: f64) -> Result<Self> {
        self.with(CostTerm::new(name, Some(metric), rate, 0.0))
    }

    /// Adds a revenue of `rate` per unit of a metric or parameter.
    pub fn revenue(self, name: &str, metric: &str, rate: f64) -> Result<Self> {
        self.with(CostTerm {
            kind: TermKind::Revenue,
            ..CostTerm::new(name, Some(metric), rate, 0.0)
        })
    }

    /// Adds the cost of having a resource (`<resource>.capacity`) and of using it (`<resource>.usage`).
    pub fn resource(
        mut self,
        resource: &str,
        per_capacity_time: f64,
        per_busy_time: f64,
    ) -> Result<Self> {
        if per_capacity_time != 0.0 || per_busy_time == 0.0 {
            self = self.per_time(resource, "capacity", "capacity_time", per_capacity_time)?;
        }
        if per_busy_time != 0.0 {
            self = self.per_time(resource, "usage", "busy_time", per_busy_time)?;
        }
        Ok(self)
    }

    /// Adds the cost of all time spent queueing for a resource (`<resource>.waiting`).
    pub fn waiting(self, resource: &str, per_time: f64) -> Result<Self> {
        self.per_time(resource, "waiting", "wait.total", per_time)
    }

    fn per_time(self, resource: &str, term: &str, metric: &str, rate: f64) -> Result<Self> {
        if rate < 0.0 {
            let cause = format!("the cost term `{resource}.{term}` has the negative rate {rate}");
            return Err(Error::input(cause).fix("make it positive"));
        }
        self.variable(&format!("{resource}.{term}"), &format!("resource.{resource}.{metric}"), rate)
    }

    /// Adds a charge for runs in which a metric passes a threshold.
    pub fn penalty(self, name: &str, metric: &str, penalty: Penalty) -> Result<Self> {
        let Penalty { amount, per_unit, above, below } = penalty;
        if above.is_none() && below.is_none() {
            let cause = format!("the penalty `{name}` has no threshold, so it can never charge");
            return Err(Error::input(cause).fix("add `above` or `below`"));
        }
        self.with(CostTerm { above, below, ..CostTerm::new(name, Some(metric), per_unit, amount) })
    }

    /// The derived metrics: one per term, then total, revenue and profit. None without terms.
    pub fn metric_names(&self) -> Vec<String> {
        let derived = DERIVED.into_iter().filter(|_| !self.terms.is_empty());
        let names = self.terms.iter().map(|term| term.name.as_str()).chain(derived);
        names.map(|name| format!("{}.{name}", self.prefix)).collect()
    }

    /// Looks the terms' metrics up, once.
    pub fn bind(&self, mut look_up: impl FnMut(&str) -> Result<Operand>) -> Result<BoundCosts> {
        let bound = |term: &CostTerm| {
            let operand = term.metric.as_deref().map_or(Ok(Operand::Constant(0.0)), &mut look_up);
            let located =
                |e: Error| e.context(format!("cost term `{}`", term.name)).at(&term.place);
            Ok((term.clone(), operand.map_err(located)?))
        };
        self.terms.iter().map(bound).collect::<Result<_>>().map(BoundCosts)
    }

    /// The breakdown for one run.
    pub fn calculate(&self, metrics: &Metrics) -> Result<CostBreakdown> {
        let bound =
            self.bind(|name| names::find("metric", name, &metrics.names).map(Operand::Slot))?;
        let mut amounts = vec![0.0; self.terms.len() + DERIVED.len()];
        bound.apply(&metrics.values, &mut amounts);
        let items = self.terms.iter().map(|term| term.name.clone()).zip(amounts.iter().copied());
        let derived = &amounts[self.terms.len()..];
        Ok(CostBreakdown {
            items: items.map(|(name, amount)| (name, json::Real(amount))).collect(),
            total_cost: derived[0],
            total_revenue: derived[1],
            profit: derived[2],
        })
    }
}

/// A cost model whose metrics have become positions.
#[derive(Clone, Debug, Default)]
pub struct BoundCosts(Vec<(CostTerm, Operand)>);

impl BoundCosts {
    /// Fills `amounts` in the order of [`CostModel::metric_names`].
    pub fn apply(&self, slots: &[f64], amounts: &mut [f64]) {
        let (items, derived) = amounts.split_at_mut(self.0.len());
        let (mut cost, mut revenue) = (0.0, 0.0);
        for ((term, operand), amount) in self.0.iter().zip(items) {
            *amount = term.charge(match *operand {
                Operand::Slot(slot) => slots[slot],
                Operand::Constant(number) => number,
            });
            *(if term.kind == TermKind::Cost { &mut cost } else { &mut revenue }) += *amount;
        }
        derived.iter_mut().zip([cost, revenue, revenue - cost]).for_each(|(to, sum)| *to = sum);
    }
}

/// What one run cost and earned.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CostBreakdown {
    /// The amount of each term.
    pub items: IndexMap<String, json::Real>,
    /// The sum of the costs.
    #[serde(with = "json::real")]
    pub total_cost: f64,
    /// The sum of the revenues.
    #[serde(with = "json::real")]
    pub total_revenue: f64,
    /// Revenue less cost.
    #[serde(with = "json::real")]
    pub profit: f64,
}
