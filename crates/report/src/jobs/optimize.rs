//! The report of an optimisation: the answer first, then the evidence for it.

mod evidence;
mod search;

use simprove::core::space::Domain;
use simprove::core::text::{counted, readable};
use simprove::{Baseline, OptimizationResult, Parameters, Verdict};

use super::parts;
use crate::page::{Block, Cell, Table, Tile, Tone};
use crate::{Report, number, text};

impl From<&OptimizationResult> for Report {
    fn from(result: &OptimizationResult) -> Self {
        let (best, tally) = (&result.assessment, &result.tally);
        let mut report = Self::new("Optimisation report", &tally.title, &result.notes);
        report.headline = headline(result);
        report.answer = answer(result);
        report.tone = match result.interrupted || !best.validated {
            true => Tone::Unsure,
            false => best.verdict.into(),
        };
        let gain = result.baseline.as_ref().map(|today| gain_tile(result, today));
        report.tiles = [Some(value_tile(result)), gain, limits_tile(result)]
            .into_iter()
            .flatten()
            .chain([runs_tile(result)])
            .take(3)
            .collect();
        report.opening = [decisions(result), limits(result)].map(Block::Table).into();
        let near = search::near_the_answer(result);
        let first = if near.iter().any(|figure| figure.name.starts_with("tradeoff")) {
            "tradeoff"
        } else {
            "progress"
        };
        (report.main, report.highlights) = (Some("progress"), vec![first, "outcomes"]);

        report.section("Costs", evidence::costs(result).map(Block::from));
        let metrics = Block::Table(parts::metrics(best.metrics.iter(), tally));
        let metrics = Block::Folded("Every metric of the chosen design".into(), vec![metrics]);
        let outcomes = evidence::outcomes(result).map(Block::from);
        let limits = Block::Figures(evidence::limits(result));
        report.section("What to expect", outcomes.into_iter().chain([limits, metrics]));
        report.section("One step away", evidence::steps(result));
        let finalists = result.selection.iter();
        let finalists = finalists.flat_map(|held| parts::finalists(held, &result.metric, tally));
        report.section("Finalists", finalists);
        report.section("Under other limits", evidence::sweep(result));
        report.section("The search", [search::progress(result).into(), Block::Figures(near)]);
        report.section("Each decision", search::responses(result));
        let method = ("Method", format!("{}, over {}", result.method, designs(result)));
        report.close(&format!("optimize --method {}", result.method), tally, vec![method]);
        report
    }
}

fn design(parameters: &Parameters) -> String {
    parts::design(parameters.iter().map(|(name, value)| (&**name, value)))
}

fn designs(result: &OptimizationResult) -> String {
    counted(result.history.len(), "design")
}

/// Today's design, unless it is the chosen one.
fn today(result: &OptimizationResult) -> Option<&Baseline> {
    result.baseline.as_ref().filter(|today| today.parameters != result.best_parameters)
}

fn headline(result: &OptimizationResult) -> String {
    let design = design(&result.best_parameters);
    match result.assessment.verdict {
        _ if result.interrupted => format!("Stopped early. The best so far is {design}."),
        Verdict::Feasible => format!("The best design found is {design}."),
        Verdict::Undecided => format!("The best candidate is {design}, but it may break a limit."),
        Verdict::Infeasible => {
            format!("No design was found that keeps the limits. The nearest miss is {design}.")
        }
    }
}

fn answer(result: &OptimizationResult) -> String {
    let (best, tally, value) = (&result.assessment, &result.tally, result.assessment.value());
    let unit = tally.units.get(&result.metric).map(|unit| format!(" {unit}")).unwrap_or_default();
    let (metric, mean) = (&result.metric, number::mean(&value));
    let mut sentences = vec![match number::interval(&value) {
        _ if value.mean.is_nan() => format!("No run gave a value for its {metric}."),
        _ if !best.validated => format!(
            "Its {metric} averaged {mean}{unit} in the search, which flatters it: no fresh runs checked it."
        ),
        interval if interval.is_empty() => {
            format!("Its {metric} was {mean}{unit} in {}.", counted(value.n, "fresh run"))
        }
        interval => format!(
            "Its {metric} averages {mean}{unit}, with a {} interval of {interval}.",
            tally.confidence
        ),
    }];
    let with = |verdict: Verdict| {
        let limits = best.constraints.iter().filter(|limit| limit.verdict == verdict);
        limits.map(|limit| &*limit.constraint).collect::<Vec<_>>().join(" and ")
    };
    let gain = result.baseline.as_ref().map(|baseline| match today(result) {
        Some(_) => format!("That is {}", text::gain(result, baseline)),
        None => text::gain(result, baseline),
    });
    let limits = match (best.verdict, best.constraints.len()) {
        (_, 0) => None,
        (Verdict::Feasible, 1) => Some("The chosen design keeps the limit.".into()),
        (Verdict::Feasible, 2) => Some("The chosen design keeps both limits.".into()),
        (Verdict::Feasible, all) => Some(format!("The chosen design keeps all {all} limits.")),
        (Verdict::Undecided, _) => Some(format!(
            "The runs cannot tell whether the candidate keeps {}.",
            with(Verdict::Undecided)
        )),
        (Verdict::Infeasible, _) => {
            Some(format!("The nearest miss breaks {}.", with(Verdict::Infeasible)))
        }
    };
    sentences.extend(gain.into_iter().chain(limits));
    sentences.join(" ")
}

fn value_tile(result: &OptimizationResult) -> Tile {
    let value = result.assessment.value();
    let basis = match (result.assessment.validated, number::interval(&value)) {
        (false, _) => format!("unvalidated, from {}", counted(value.n, "search run")),
        (true, interval) if interval.is_empty() => format!("in {}", counted(value.n, "fresh run")),
        (true, interval) => format!("{interval}, from {}", counted(value.n, "fresh run")),
    };
    Tile::new(parts::labelled(&result.metric, &result.tally), number::mean(&value), basis)
}

fn gain_tile(result: &OptimizationResult, baseline: &Baseline) -> Tile {
    let (label, gain) = ("Against today's design", baseline.gain);
    if today(result).is_none() {
        return Tile::new(label, "No change".into(), "it is the chosen one");
    }
    let change = if result.minimize { -gain.mean } else { gain.mean };
    let size = number::within(change.abs(), gain.margin());
    let before = number::mean(&baseline.assessment.value());
    let share = 100.0 * change.abs() / baseline.assessment.best_value;
    let word = if change < 0.0 { "less" } else { "more" };
    let detail = match share > 0.0 && share.is_finite() {
        true => format!("{}% {word} than {before}", readable(share, 2)),
        false => format!("{word} than {before}"),
    };
    let tile = Tile::new(label, format!("{}{size}", if change < 0.0 { "−" } else { "+" }), detail);
    match gain.low > 0.0 || gain.high < 0.0 {
        true if gain.low > 0.0 && result.assessment.verdict == Verdict::Feasible => {
            tile.tone(Tone::Good)
        }
        true => tile,
        false => Tile { detail: tile.detail + ", which may be chance", ..tile },
    }
}

fn limits_tile(result: &OptimizationResult) -> Option<Tile> {
    let best = &result.assessment;
    let kept = best.constraints.iter().filter(|limit| limit.verdict == Verdict::Feasible).count();
    let value = format!("{kept} of {}", best.constraints.len());
    let detail = format!("with {} confidence", result.tally.confidence);
    let tile = Tile::new("Limits shown to be kept", value, detail).tone(best.verdict.into());
    (!best.constraints.is_empty()).then_some(tile)
}

fn runs_tile(result: &OptimizationResult) -> Tile {
    Tile::new("Runs", parts::whole(result.tally.runs), format!("over {}", designs(result)))
}

fn decisions(result: &OptimizationResult) -> Table {
    let mut table = Table::new(["Decision", "Chosen", "Today", "Searched"]);
    for decision in &result.decisions {
        let value = |design: &Parameters| design.get(&decision.name).map(number::value);
        let searched = match &decision.domain {
            Domain::Range(range) => {
                format!("{} to {}", number::plain(range.low), number::plain(range.high))
            }
            Domain::Choices { choices } => counted(choices.len(), "choice"),
        };
        table.row([
            parts::with_unit(&decision.name, decision.unit.as_deref()),
            value(&result.best_parameters).unwrap_or_default(),
            today(result).and_then(|today| value(&today.parameters)).unwrap_or_default(),
            searched,
        ]);
    }
    table
}

fn limits(result: &OptimizationResult) -> Table {
    let interval = format!("{} interval", result.tally.confidence);
    let mut table = Table::new(["Limit", "Verdict", "Chosen", &interval, "Today", ""]);
    for (i, limit) in result.assessment.constraints.iter().enumerate() {
        let today = today(result).and_then(|today| today.assessment.constraints.get(i));
        let today =
            today.map(|t| [number::mean(&t.estimate).into(), parts::verdict_cell(t.verdict)]);
        let ours: [Cell; 4] = [
            (&limit.constraint).into(),
            parts::verdict_cell(limit.verdict),
            number::mean(&limit.estimate).into(),
            number::interval(&limit.estimate).into(),
        ];
        table.row(ours.into_iter().chain(today.into_iter().flatten()));
    }
    table
}
