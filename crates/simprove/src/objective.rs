//! A model and an objective as a plain function, for other optimisers to call.

use indexmap::IndexMap;
use simprove_core::json::Real;
use simprove_core::{Error, ErrorKind, Kind, Parameter, Parameters, Result, Value};
use simprove_search::Record;

use crate::{Evaluation, Options, Phase, Request, Study, drive};

/// `f(x)` for a vector of decisions: the mean objective over runs that share their seeds.
///
/// Whole-number parameters are rounded and each design is run once. The best value that an
/// optimiser finds is optimistic; estimate its design again on other seeds.
pub struct Objective {
    study: Study,
    parameters: Vec<Parameter>,
    /// What [`call`](Self::call) returns for a design that is out of bounds or fails.
    pub invalid_value: f64,
    cache: IndexMap<String, Evaluation>,
    failed_designs: usize,
}

impl Objective {
    /// A function of `parameters`. The study gives the model, the objective, the fixed values, the
    /// costs, the `seed` and the `replications` (5 by default).
    pub fn new(mut study: Study, parameters: &[String]) -> Result<Self> {
        study.require_goal()?;
        let declared = |name: &String| {
            let declared = study.model.info().parameter(name)?.cloned();
            Ok(declared.unwrap_or_else(|| Parameter::new(name, Kind::Any)))
        };
        let parameters: Vec<Parameter> = parameters.iter().map(declared).collect::<Result<_>>()?;
        study.time_limit = None;
        let (cache, invalid_value) = (IndexMap::new(), f64::INFINITY);
        Ok(Self { study, parameters, invalid_value, cache, failed_designs: 0 })
    }

    /// The parameters, with the bounds that the model sets.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The values in `x` by name, whole-number parameters rounded.
    pub fn to_parameters(&self, x: &[Value]) -> Result<Parameters> {
        if x.len() != self.parameters.len() {
            let (given, wanted) = (x.len(), self.parameters.len());
            let error = Error::input(format!("{given} values were given for {wanted} parameters"));
            return Err(error.fix("give one value for each parameter, in their order"));
        }
        let rounded = |(parameter, value): (&Parameter, &Value)| match value {
            Value::Float(real) if parameter.kind == Kind::Int && real.is_finite() => {
                (parameter.name.clone(), Value::Int(real.round_ties_even() as i64))
            }
            _ => (parameter.name.clone(), value.clone()),
        };
        Ok(self.parameters.iter().zip(x).map(rounded).collect())
    }

    /// The value to minimise: the objective, negated if it is maximised.
    pub fn call(&mut self, x: &[Value], options: &mut Options) -> Result<f64> {
        let (sign, invalid) = (self.study.goals[0].sign(), self.invalid_value);
        let evaluation = self.evaluate(x, options)?;
        Ok(if evaluation.feasible { sign * evaluation.value } else { invalid })
    }

    /// Runs a design, unless that was done before. One that is out of bounds or fails too often is
    /// not `feasible`. It is an error if each of the first five designs crashes.
    pub fn evaluate(&mut self, x: &[Value], options: &mut Options) -> Result<&Evaluation> {
        let given = self.to_parameters(x)?;
        let accept = |(parameter, value): (&Parameter, &Value)| {
            Ok((parameter.name.clone(), parameter.accept(value)?))
        };
        let accepted: Result<Parameters> =
            self.parameters.iter().zip(given.values()).map(accept).collect();
        let key = serde_json::json!(accepted.as_ref().unwrap_or(&given)).to_string();
        if !self.cache.contains_key(&key) {
            let evaluation = match accepted {
                Ok(parameters) => self.run(&parameters, options)?,
                Err(_) => self.invalid(&given, 0),
            };
            self.cache.insert(key.clone(), evaluation);
        }
        Ok(&self.cache[&key])
    }

    /// Every design evaluated so far, in order.
    pub fn history(&self) -> impl ExactSizeIterator<Item = &Evaluation> {
        self.cache.values()
    }

    /// The valid design with the best value so far.
    pub fn best(&self) -> Option<&Evaluation> {
        let sign = self.study.goals[0].sign();
        let valid = self.history().filter(|evaluation| evaluation.feasible);
        valid.min_by(|a, b| (sign * a.value).total_cmp(&(sign * b.value)))
    }

    fn invalid(&self, parameters: &Parameters, runs: usize) -> Evaluation {
        Evaluation {
            parameters: parameters.clone().into_iter().collect(),
            value: self.study.goals[0].sign() * self.invalid_value,
            std: f64::NAN,
            runs,
            failures: runs,
            first_run: self.cache.last().map_or(0, |(_, last)| last.first_run + last.runs),
            feasible: false,
            metrics: std::iter::empty().collect(),
        }
    }

    fn run(&mut self, parameters: &Parameters, options: &mut Options) -> Result<Evaluation> {
        let runs = self.study.settings.replications.unwrap_or(5);
        self.study.scenarios = [(String::new(), parameters.clone())].into();
        let invalid = self.invalid(parameters, runs);
        let outcome = drive(&self.study, "objective", options, |driver| {
            let point = driver.point(parameters);
            let positions =
                driver.run_all(Request::each(&[point], Phase::Search, 0..runs as u32))?;
            driver.require_success()?;
            let mut record = Record::new(0);
            driver.log().runs().iter().for_each(|run| record.push(0, run.scores()));
            let (objective, means) = (record.moments(0), driver.log().moments(positions));
            Ok(Evaluation {
                value: self.study.goals[0].sign() * objective.mean(),
                std: objective.std(),
                failures: record.failures(),
                feasible: !record.unreliable(),
                metrics: means.iter().map(|(&name, m)| (name.into(), Real(m.mean()))).collect(),
                ..invalid.clone()
            })
        });
        match outcome {
            Err(error) if error.kind() == ErrorKind::Model => {
                self.failed_designs += 1;
                let never_worked =
                    self.history().all(|evaluation| evaluation.runs == evaluation.failures);
                if never_worked && self.failed_designs >= 5 { Err(error) } else { Ok(invalid) }
            }
            outcome => outcome,
        }
    }
}
