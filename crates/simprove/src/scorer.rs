//! From what a run measured to what the study wants: costs, objectives and excesses over limits.

use std::sync::Arc;

use indexmap::IndexSet;
use simprove_core::cost::BoundCosts;
use simprove_core::expression::{Comparison, Constraint, Expression, Formula, Operand, Relation};
use simprove_core::{Error, Failure, FailureKind, Metrics, Outcome, Result, Value, names};
use simprove_search::Limit;

use crate::named::same_names;
use crate::study::{Quantity, Test};
use crate::{Setting, Study, Transform};

/// A run that gave everything the study needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    /// The model's metrics, then the costs.
    pub metrics: Metrics,
    /// Each objective, negated if it is maximised; then the excess over each limit.
    pub scores: Box<[f64]>,
    /// If some limit is on a share: for each limit, how far beyond its threshold the run went.
    pub distances: Box<[f64]>,
}

impl Scored {
    /// Whether two runs agree in what the study scores or, if it scores nothing, in every metric.
    /// Sums in another order may differ in their last digits.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let (ours, theirs) = match self.scores.is_empty() {
            true => (&self.metrics.values[..], &other.metrics.values[..]),
            false => (&self.scores[..], &other.scores[..]),
        };
        let close = |(a, b): (&f64, &f64)| {
            a.total_cmp(b).is_eq() || (a - b).abs() <= 1e-9 * a.abs().min(b.abs())
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(close)
    }
}

/// Scores the runs of one study.
pub struct Scorer {
    study: Study,
    wanted: Vec<String>,
    /// One for each layout of metrics and parameters seen lately; nearly always a single one.
    bindings: Vec<Binding>,
    /// Whether some run has had every name. Until then, a missing one is a slip in the study.
    names_are_right: bool,
    slots: Vec<f64>,
}

/// The study's names as positions among a run's metrics, then its costs, then its parameters.
struct Binding {
    measured: Arc<[String]>,
    inputs: Arc<[String]>,
    with_costs: Arc<[String]>,
    costs: BoundCosts,
    goals: Vec<BoundGoal>,
    limits: Vec<Comparison<Formula>>,
    /// The metrics and costs that the study names.
    used: Vec<usize>,
    /// Those among them that must be finite.
    needed: Vec<usize>,
    /// The metrics that have the name of a parameter in a constraint on decisions.
    namesakes: Vec<usize>,
}

enum BoundGoal {
    Formula(Formula),
    Transform(Transform),
}

impl Scorer {
    /// Checks every name that can be checked without running the model.
    pub fn new(study: &Study) -> Result<Self> {
        let info = study.model.info();
        let mut wanted = IndexSet::new();
        if info.metrics.is_none() {
            wanted.extend(study.goals.iter().flat_map(|goal| match &goal.quantity {
                Quantity::Written(Ok(expression)) => expression.names(),
                _ => &[],
            }));
            wanted.extend(study.costs.terms().iter().filter_map(|term| term.metric.as_ref()));
            wanted.extend(study.metrics.iter().map(|metric| &metric.0));
        }
        if let Some(declared) = &info.metrics {
            let decided = study.space.iter().flat_map(|space| space.names());
            let varied = study.scenarios.values().flat_map(|scenario| scenario.keys().cloned());
            let inputs = decided.chain(varied).chain(study.fixed.keys().cloned()).collect();
            let binding = Binding::new(study, declared[..].into(), inputs)?;
            wanted.extend(binding.used.iter().filter_map(|&slot| declared.get(slot)));
            let companions: Vec<_> =
                wanted.iter().filter_map(|&m| info.companions.get(m)).collect();
            wanted.extend(companions);
            if study.metrics.is_empty() {
                wanted.extend(&info.outputs);
            }
            let opaque = study.goals.iter().any(|g| matches!(g.quantity, Quantity::Computed(_)));
            let unnamed = study.goals.is_empty() && study.metrics.is_empty();
            if opaque || (unnamed && info.outputs.is_empty()) {
                wanted.extend(declared);
            }
        }
        Ok(Self {
            study: study.clone(),
            wanted: wanted.into_iter().cloned().collect(),
            bindings: Vec::new(),
            names_are_right: false,
            slots: Vec::new(),
        })
    }

    /// The metrics to ask the model for. If it declares none, these are names that the study uses,
    /// of which some may be costs or parameters.
    pub fn wanted(&self) -> &[String] {
        &self.wanted
    }

    /// Scores a run of `setting`, which holds the fixed parameters too. The outer error is a
    /// mistake in the study; the inner one is a failed run.
    pub fn score(
        &mut self,
        setting: &Setting,
        outcome: Outcome,
    ) -> Result<Result<Scored, Failure>> {
        let metrics = match outcome {
            Ok(metrics) => metrics,
            Err(failure) => return Ok(Err(failure)),
        };
        match self.binding(&metrics.names, &setting.names) {
            Ok(binding) => {
                self.bindings[binding].require_one_meaning(&self.study, setting, &metrics)?;
                Ok(self.apply(binding, setting, metrics.values))
            }
            Err(error) if self.names_are_right || metrics.values.is_empty() => {
                Ok(Err(Failure::new(FailureKind::NotFinite, error.cause())))
            }
            Err(error) => Err(error),
        }
    }

    fn binding(&mut self, measured: &Arc<[String]>, inputs: &Arc<[String]>) -> Result<usize> {
        const KEPT: usize = 16;
        let fits = |b: &Binding| same_names(&b.measured, measured) && same_names(&b.inputs, inputs);
        if let Some(known) = self.bindings.iter().position(fits) {
            return Ok(known);
        }
        self.bindings.insert(0, Binding::new(&self.study, measured.clone(), inputs.clone())?);
        self.bindings.truncate(KEPT);
        self.names_are_right = true;
        Ok(0)
    }

    fn apply(
        &mut self,
        binding: usize,
        setting: &Setting,
        mut values: Vec<f64>,
    ) -> Result<Scored, Failure> {
        let (binding, slots) = (&self.bindings[binding], &mut self.slots);
        let measured = values.len();
        values.reserve_exact(binding.with_costs.len() - measured);
        values.resize(binding.with_costs.len(), 0.0);
        slots.clone_from(&values);
        slots.extend(setting.values.iter().map(|value| value.number().unwrap_or(f64::NAN)));
        binding.costs.apply(slots, &mut values[measured..]);
        slots[..values.len()].copy_from_slice(&values);

        let metrics = Metrics { names: binding.with_costs.clone(), values };
        let finite = |name: &str, value: f64| match value.is_finite() {
            true => Ok(value),
            false => Err(Failure::new(FailureKind::NotFinite, format!("`{name}` is {value}"))),
        };
        for &slot in &binding.needed {
            finite(&metrics.names[slot], slots[slot])?;
        }
        let mut scores = Vec::with_capacity(binding.goals.len() + binding.limits.len());
        for (goal, bound) in self.study.goals.iter().zip(&binding.goals) {
            let value = match bound {
                BoundGoal::Formula(formula) => formula.value(slots),
                BoundGoal::Transform(transform) => transform(&metrics)?,
            };
            scores.push(goal.sign() * finite(&goal.name, value)?);
        }
        let has_share = self.study.limits.iter().any(|limit| limit.kind != Limit::Mean);
        let mut distances = Vec::new();
        for (limit, sides) in self.study.limits.iter().zip(&binding.limits) {
            let (left, right) = (sides.left.value(slots), sides.right.value(slots));
            let difference = finite(&limit.quantity, left - right)?;
            let towards_breach = match limit.kind {
                Limit::Mean => 0.0,
                Limit::Share { .. } => -limit.direction * sides.relation.direction().unwrap_or(0.0),
            };
            distances.extend(has_share.then_some(towards_breach * difference));
            let strict = matches!(sides.relation, Relation::Below | Relation::Above);
            scores.push(match limit.kind {
                Limit::Mean if strict && difference == 0.0 => f64::MIN_POSITIVE,
                Limit::Mean => limit.direction * difference,
                Limit::Share { allowed } => {
                    let breach = sides.relation.holds(left, right) == (limit.direction > 0.0);
                    f64::from(breach) - allowed
                }
            });
        }
        Ok(Scored { metrics, scores: scores.into(), distances: distances.into() })
    }
}

impl Binding {
    fn new(study: &Study, measured: Arc<[String]>, inputs: Arc<[String]>) -> Result<Self> {
        let costs = study.costs.metric_names();
        if let Some(twice) = costs.iter().find(|&name| measured.contains(name)) {
            let cause = format!("both the model and `costs` give the metric `{twice}`");
            return Err(study.place("costs").error(cause).fix("rename the model's metric"));
        }
        let with_costs: Arc<[String]> = measured.iter().cloned().chain(costs).collect();
        let mut scope = Scope::new(study, &with_costs, &inputs);
        let bound_costs = study.costs.bind(|name| match scope.look_up(name)? {
            Operand::Slot(slot) if (measured.len()..with_costs.len()).contains(&slot) => {
                Err(Error::input(format!("`{name}` is itself a cost")).fix("name a metric"))
            }
            operand => Ok(operand),
        })?;
        let by_costs = std::mem::take(&mut scope.used);

        let mut goals = Vec::new();
        for goal in &study.goals {
            goals.push(match &goal.quantity {
                Quantity::Computed(transform) => BoundGoal::Transform(transform.clone()),
                Quantity::Written(parsed) => {
                    let formula = match names::position(&goal.name, &scope.names) {
                        Some(_) => Ok(Expression::name(&goal.name)),
                        None => parsed.clone(),
                    }
                    .and_then(|expression| expression.bind(|name| scope.look_up(name)));
                    BoundGoal::Formula(formula.map_err(|error| error.at(&goal.place))?)
                }
            });
        }
        let mut limits = Vec::new();
        for limit in &study.limits {
            let (Test::Difference(sides) | Test::Event(sides)) = &limit.test;
            limits.push(sides.bind(|name| scope.look_up(name)).map_err(|e| e.at(&limit.place))?);
        }
        let needed = scope.used.clone();
        for (name, place) in &study.metrics {
            scope.used.push(names::find("metric", name, &with_costs).map_err(|e| e.at(place))?);
        }
        let used = [scope.used, by_costs].concat();
        let mut namesakes = Vec::new();
        for rule in study.space.iter().flat_map(|space| space.rules()) {
            if let Constraint::Plain(sides) = Constraint::parse(rule)? {
                namesakes.extend(
                    sides.names().filter_map(|name| measured.iter().position(|m| m == name)),
                );
            }
        }
        let costs = bound_costs;
        Ok(Self { measured, inputs, with_costs, costs, goals, limits, used, needed, namesakes })
    }

    /// A model may echo a parameter, but a constraint on a metric must not be taken for one on it.
    fn require_one_meaning(
        &self,
        study: &Study,
        setting: &Setting,
        metrics: &Metrics,
    ) -> Result<()> {
        let differs = |&&at: &&usize| {
            let given = setting.get(&metrics.names[at]).and_then(Value::number);
            given.is_some_and(|given| (given - metrics.values[at]).abs() > 1e-5 * given.abs())
        };
        let Some(&at) = self.namesakes.iter().find(differs) else { return Ok(()) };
        let cause =
            format!("`{}` is both a parameter and a metric with another value", metrics.names[at]);
        Err(study
            .place("constraints")
            .error(cause)
            .fix("rename the metric, so that the constraint is clear"))
    }
}

/// The names that an expression may use. A metric hides a parameter of the same name.
struct Scope<'a> {
    study: &'a Study,
    names: Vec<&'a str>,
    metrics: usize,
    slots: usize,
    used: Vec<usize>,
}

impl<'a> Scope<'a> {
    fn new(study: &'a Study, metrics: &'a [String], inputs: &'a [String]) -> Self {
        let mut names: Vec<&str> = metrics.iter().chain(inputs).map(String::as_str).collect();
        let slots = names.len();
        let declared = study.model.info().parameters.iter().flatten();
        names.extend(declared.map(|p| &*p.name).filter(|name| !inputs.iter().any(|i| i == name)));
        Self { study, names, metrics: metrics.len(), slots, used: Vec::new() }
    }

    fn look_up(&mut self, name: &str) -> Result<Operand> {
        let slot = names::find("metric", name, &self.names)?;
        if slot < self.metrics {
            self.used.push(slot);
            return Ok(Operand::Slot(slot));
        }
        let name = self.names[slot];
        let mut decisions = self.study.space.iter().flat_map(|space| space.decisions());
        decisions
            .find(|decision| decision.name == name)
            .map(|d| d.require_numeric())
            .transpose()?;
        if slot < self.slots {
            return Ok(Operand::Slot(slot));
        }
        let default = self.study.model.info().parameter(name)?.and_then(|p| p.default.as_ref());
        default.and_then(Value::number).map(Operand::Constant).ok_or_else(|| {
            Error::input(format!("the parameter `{name}` is not a number")).fix("name a metric")
        })
    }
}
