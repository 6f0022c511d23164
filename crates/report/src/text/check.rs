//! What a study or a model holds, and what is built in.

use simprove::{Catalogue, Checked, Listed, ModelSummary};

use super::{Page, Table};
use crate::number;

/// What `simprove check` prints for the file or model `name`.
pub fn check(checked: &Checked, name: &str) -> String {
    let (mut page, model) = (Page::default(), &checked.model);
    page.block(
        &[Some(&model.name), model.description.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join(": "),
    );
    if let Some(drawing) = &checked.drawing {
        drawing.lines().fold(page.block("Flow"), |page, line| page.line(line));
    }
    let mut decisions = Table::default();
    for decision in &checked.decisions {
        decisions.row([&decision.name, &decision.to_string()]);
    }
    for (name, value) in &checked.fixed {
        decisions.row([name, &format!("fixed at {}", number::value(value))]);
    }
    if checked.commands.len() == 1 {
        describe_model(&mut page, model);
    } else if !checked.decisions.is_empty() {
        page.block("Decisions").table(&decisions);
    }
    for (heading, lines) in [
        ("Scenarios", &checked.scenarios),
        ("Objective", &checked.objectives),
        ("Designs that are run must keep", &checked.rules),
        ("Limits on outputs", &checked.limits),
    ] {
        if !lines.is_empty() {
            lines.iter().fold(page.block(heading), |page, line| page.line(line));
        }
    }
    for warning in &checked.warnings {
        page.block(&format!("Warning: {warning}"));
    }
    page.block(match model.metrics {
        Some(_) => "No errors. Next:",
        None => "No errors; the names of metrics are checked at the first run. Next:",
    });
    page.line(&format!("simprove {} {name}", checked.commands[0]));
    page.finish()
}

fn describe_model(page: &mut Page, model: &ModelSummary) {
    let mut table = Table::new(["", "default", "from", "to", "unit", ""]);
    for parameter in model.parameters.iter().flatten() {
        let bound = |bound: Option<f64>| bound.map(number::plain).unwrap_or_default();
        let choices: Vec<String> = parameter.choices.iter().map(number::value).collect();
        let meaning = parameter
            .description
            .iter()
            .cloned()
            .chain((!choices.is_empty()).then(|| choices.join(", ")));
        table.row([
            parameter.name.clone(),
            parameter.default.as_ref().map(number::value).unwrap_or_default(),
            bound(parameter.low),
            bound(parameter.high),
            parameter.unit.clone().unwrap_or_default(),
            meaning.collect::<Vec<_>>().join(": "),
        ]);
    }
    if model.parameters.as_ref().is_some_and(|parameters| !parameters.is_empty()) {
        page.block("Parameters").table(&table);
    }
    if !model.presets.is_empty() {
        page.block("Presets").paragraph(&model.presets.join(", "));
    }
    if let Some(metrics) = &model.metrics {
        // Metrics that differ only after the last point share a line.
        let family = |name: &'_ String| name.rsplit_once('.').map(|parts| parts.0.to_owned());
        page.block("Metrics");
        for names in metrics.chunk_by(|a, b| family(a) == family(b)) {
            let endings: Vec<&str> =
                names.iter().filter_map(|name| name.rsplit('.').next()).collect();
            match family(&names[0]).filter(|_| names.len() > 1) {
                Some(family) => page.paragraph(&format!("{family}.{{{}}}", endings.join(", "))),
                None => page.paragraph(&names.join(", ")),
            };
        }
    }
}

/// What `simprove list` prints.
pub fn list(catalogue: &Catalogue) -> String {
    let (mut page, mut models) = (Page::default(), Table::default());
    for model in &catalogue.models {
        models
            .row([&format!("builtin:{}", model.name), model.description.as_deref().unwrap_or("")]);
    }
    page.block("Models (`simprove check builtin:NAME` lists parameters and metrics)")
        .table(&models);
    let listing = |entries: &[Listed]| {
        let mut table = Table::default();
        entries.iter().for_each(|entry| _ = table.row([entry.name, entry.description]));
        table
    };
    page.block("Search methods").table(&listing(&catalogue.methods));
    page.block("Traffic solvers").table(&listing(&catalogue.traffic_solvers));
    page.block("Road networks (`simprove fetch NAME`)").paragraph(&catalogue.networks.join(", "));
    page.finish()
}
