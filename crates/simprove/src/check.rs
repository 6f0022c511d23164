//! What can be said about a study or a model without spending runs on it.

use serde::Serialize;
use simprove_core::space::Decision;
use simprove_core::{Parameter, Parameters, Result};
use simprove_search::Method;

use crate::{Study, builtin_names, load_model};

/// A study or a model in which nothing is wrong, as far as can be told without running it.
#[derive(Clone, Debug, Serialize)]
pub struct Checked {
    /// The model.
    pub model: ModelSummary,
    /// The decisions, as they were read.
    pub decisions: Vec<Decision>,
    /// The parameters that keep one value.
    pub fixed: Parameters,
    /// The names of the scenarios.
    pub scenarios: Vec<String>,
    /// Each objective with its sense.
    pub objectives: Vec<String>,
    /// The constraints on decisions.
    pub rules: Vec<String>,
    /// The constraints on outputs.
    pub limits: Vec<String>,
    /// The commands that the study is written for.
    pub commands: Vec<&'static str>,
    /// The flowchart as text.
    pub drawing: Option<String>,
    /// What may make the results misleading.
    pub warnings: Vec<String>,
}

/// What a model says about itself.
#[derive(Clone, Debug, Serialize)]
pub struct ModelSummary {
    /// Its name.
    pub name: String,
    /// What it simulates.
    pub description: Option<String>,
    /// Its parameters, if it declares them.
    pub parameters: Option<Vec<Parameter>>,
    /// Its metrics, if it declares them.
    pub metrics: Option<Vec<String>>,
    /// The names of its presets.
    pub presets: Vec<String>,
}

impl ModelSummary {
    fn of(model: &dyn crate::Model) -> Self {
        let info = model.info().clone();
        Self {
            name: info.name,
            description: info.description,
            parameters: info.parameters,
            metrics: info.metrics,
            presets: info.presets.into_keys().collect(),
        }
    }
}

/// Makes the checks that the jobs a study is written for make before their first run.
pub fn check(study: &Study) -> Result<Checked> {
    let mut commands = Vec::new();
    let has_designs = study.space.is_some() || !study.scenarios.is_empty();
    if study.space.is_some() && study.goals.len() == 1 {
        crate::optimize::check(study)?;
        commands.push("optimize");
    }
    if study.goals.len() > 1 && has_designs {
        crate::pareto::check(study)?;
        commands.push("pareto");
    } else if study.grid || !study.scenarios.is_empty() {
        crate::compare::prepared(study)?;
        commands.push("compare");
    }
    if study.space.is_some() && !study.metrics.is_empty() {
        crate::surrogate::check(study)?;
        commands.push("surrogate");
    }
    if commands.is_empty() && study.space.is_some() {
        study.require_goal()?;
    }
    if commands.is_empty() && !study.goals.is_empty() {
        study.require_space()?;
    }
    commands.push("run");
    let objective = |goal: &crate::Goal| {
        format!("{} {}", if goal.minimize { "minimize" } else { "maximize" }, goal.name)
    };
    let (drawing, warnings) = review(study)?;
    Ok(Checked {
        model: ModelSummary::of(&*study.model),
        decisions: study.space.iter().flat_map(|space| space.decisions().to_vec()).collect(),
        fixed: study.fixed.clone(),
        scenarios: study.scenarios.keys().cloned().collect(),
        objectives: study.goals.iter().map(objective).collect(),
        rules: study.space.iter().flat_map(|space| space.rules()).map(Into::into).collect(),
        limits: study.limits.iter().map(|limit| limit.text.clone()).collect(),
        commands,
        drawing,
        warnings,
    })
}

/// The model's drawing under today's design, and its warnings under that and each scenario.
fn review(study: &Study) -> Result<(Option<String>, Vec<String>)> {
    let under = |design: &Parameters| {
        study.model.review(&study.fixed.clone().into_iter().chain(design.clone()).collect())
    };
    let (label, today) = match (&study.space, &study.start) {
        (Some(space), Some(start)) => ("at `start`, ", under(&space.parameters(start))?),
        // The defaults of the decisions may never be run, so a fault under them is none of the study's.
        (Some(_), None) => {
            ("at the decisions' defaults, ", under(&Parameters::new()).unwrap_or(None))
        }
        (None, _) => ("", under(&Parameters::new())?),
    };
    let Some(today) = today else { return Ok((None, Vec::new())) };
    let mut warnings: Vec<_> = today.warnings.iter().map(|it| format!("{label}{it}")).collect();
    for (name, design) in &study.scenarios {
        let found = under(design)?.into_iter().flat_map(|review| review.warnings);
        let new = found.filter(|warning| !today.warnings.contains(warning));
        warnings.extend(new.map(|warning| format!("in `{name}`, {warning}")));
    }
    Ok((Some(today.drawing), warnings))
}

/// Everything that is built in.
#[derive(Clone, Debug, Serialize)]
pub struct Catalogue {
    /// The models that `builtin:NAME` gives.
    pub models: Vec<ModelSummary>,
    /// The search methods.
    pub methods: Vec<Listed>,
    /// The solvers of `assign`.
    pub traffic_solvers: Vec<Listed>,
    /// The networks that `fetch` downloads.
    pub networks: Vec<&'static str>,
}

/// A name with what it stands for.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    /// The name.
    pub name: &'static str,
    /// What it does.
    pub description: &'static str,
}

/// Lists what is built in.
pub fn catalogue() -> Result<Catalogue> {
    let model = |name: &str| {
        let model = load_model(&format!("builtin:{name}"), "".as_ref(), None)?;
        Ok(ModelSummary { name: name.into(), ..ModelSummary::of(&*model) })
    };
    Ok(Catalogue {
        models: builtin_names().into_iter().map(model).collect::<Result<_>>()?,
        methods: Method::ALL
            .iter()
            .map(|&(_, name, description)| Listed { name, description })
            .collect(),
        traffic_solvers: crate::traffic::Solver::ALL
            .map(|solver| Listed { name: solver.name(), description: solver.description() })
            .into(),
        networks: crate::traffic::PUBLIC_NETWORKS.iter().map(|network| network.folder).collect(),
    })
}
