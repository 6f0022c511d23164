//! What the reports of all jobs that run a model have in common.

use simprove::core::space::{Decision, Range};
use simprove::core::text::{counted, with_decimals};
use simprove::{Estimate, Fate, LimitEstimate, Selection, Tally, Value, Verdict};

use crate::figure::{
    Axis, BLUE, GREEN, GREY, INK, Marker, ORANGE, Point, RED, Scale, Series, Style,
};
use crate::page::{Block, Cell, Table};
use crate::{Figure, Report, number, text};

/// The most rows of a figure.
pub const ROWS: usize = 40;
/// The design that a report recommends.
pub const CHOSEN: Style = Style::of(BLUE);
/// What it is measured against.
pub const USUAL: Style = Style::of(GREY);

/// A metric's name with its unit, for an axis.
pub fn labelled(metric: &str, tally: &Tally) -> String {
    with_unit(metric, tally.units.get(metric).map(String::as_str))
}

pub fn with_unit(name: &str, unit: Option<&str>) -> String {
    unit.map_or_else(|| name.into(), |unit| format!("{name} ({unit})"))
}

/// The axis for a decision that is a number.
pub fn range_axis(decision: &Decision, range: &Range) -> Axis {
    let scale = if range.integer { Scale::Whole } else { Scale::Linear };
    let scale = if range.log && range.low >= 1e-16 { Scale::Log } else { scale };
    let label = with_unit(&decision.name, decision.unit.as_deref());
    Axis::new(label, scale).from(range.low).to(range.high)
}

/// A design in a line, which names at most eight values.
pub fn design<'a>(values: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let mut values = values.into_iter();
    let named = simprove::describe(values.by_ref().take(8));
    match values.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

pub fn whole(count: usize) -> String {
    with_decimals(count as f64, 0)
}

/// "Showing the first 40 of 120 scenarios.", if that is so.
pub fn cut_short(total: usize, shown: usize, noun: &str) -> String {
    match total > shown {
        true => format!(" These are the first {shown} of {}.", counted(total, noun)),
        false => String::new(),
    }
}

pub fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Feasible => "kept",
        Verdict::Undecided => "undecided",
        Verdict::Infeasible => "broken",
    }
}

pub fn verdict_cell(verdict: Verdict) -> Cell {
    Cell(verdict_word(verdict).into(), verdict.into())
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Feasible => Style::of(GREEN),
        Verdict::Undecided => Style::of(ORANGE).marker(Marker::Diamond),
        Verdict::Infeasible => Style::of(RED).marker(Marker::Square),
    }
}

/// One estimate in a figure of rows.
pub struct Entry {
    pub label: String,
    pub note: String,
    pub estimate: Estimate,
    /// Its entry in the legend, and its look.
    pub kind: (&'static str, Style),
}

/// Estimates with their intervals, one to a row, over an optional reference line.
pub fn forest(
    name: &str,
    title: impl Into<String>,
    x: Axis,
    rule: impl IntoIterator<Item = Series>,
    entries: impl IntoIterator<Item = Entry>,
) -> Figure {
    let entries: Vec<Entry> = entries.into_iter().take(ROWS).collect();
    let mut series: Vec<Series> = Vec::new();
    for (row, Entry { estimate, kind: (label, style), .. }) in entries.iter().enumerate() {
        let point = Point::in_row(estimate, row as f64);
        match series.iter_mut().find(|known| known.label == *label && known.style == *style) {
            Some(known) => known.points.push(point),
            None => series.push(Series::dots(*label, *style, [point])),
        }
    }
    let rows = Axis::rows(entries.into_iter().map(|entry| (entry.label, entry.note)));
    Figure::new(name, title, x, rows).with(rule).with(series)
}

/// How some designs stand against one limit.
pub fn limit(designs: &[(&str, &LimitEstimate)], tally: &Tally) -> Option<Figure> {
    let first = designs.first()?.1;
    let entry = |&(name, limit): &(&str, &LimitEstimate)| Entry {
        label: name.into(),
        note: number::mean(&limit.estimate),
        estimate: limit.estimate,
        kind: (verdict_word(limit.verdict), verdict_style(limit.verdict)),
    };
    let x = Axis::linear(labelled(&first.quantity, tally));
    let (name, bound) =
        (format!("limit-{}", first.quantity), Series::upright("limit", first.bound));
    let figure = forest(&name, &first.constraint, x, [bound], designs.iter().map(entry));
    Some(figure.caption(format!(
        "Kept only if the whole {} interval is within the limit.",
        tally.confidence
    )))
}

pub fn metrics<'a>(all: impl Iterator<Item = (&'a String, &'a Estimate)>, tally: &Tally) -> Table {
    let interval = format!("{} interval", tally.confidence);
    let mut table = Table::new(["Metric", "Mean", &interval, "Run-to-run deviation", "Unit"]);
    let all: Vec<_> = all.collect();
    for (name, estimate) in all.iter().take(1000) {
        let unit = tally.units.get(*name).map_or("", String::as_str);
        let (mean, std) =
            (number::mean(estimate), number::within(estimate.std, estimate.std / 10.0));
        table.row([name.as_str(), &mean, &number::interval(estimate), &std, unit]);
    }
    table.of(all.len())
}

/// The contest among the finalists.
pub fn finalists(selection: &Selection, metric: &str, tally: &Tally) -> [Block; 2] {
    let mut finalists: Vec<_> = selection.finalists.iter().collect();
    finalists.sort_by(|a, b| {
        let key = |f: &simprove::Finalist| (f.fate as u8, f.difference.mean.abs());
        key(a).0.cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1))
    });
    let entries = finalists.iter().map(|finalist| {
        let style = match finalist.fate {
            Fate::Winner => CHOSEN.marker(Marker::Diamond).radius(5.5),
            Fate::Tied => CHOSEN,
            Fate::Close => CHOSEN.hollow(),
            Fate::Beaten => USUAL,
            Fate::Risky => Style::of(RED).marker(Marker::Square),
            Fate::Fails => Style::of(INK).marker(Marker::Cross),
        };
        let runs = counted(finalist.value.n + finalist.failures, "run");
        Entry {
            label: finalist.name.clone(),
            note: match finalist.fate {
                Fate::Winner => runs,
                _ => format!("{} in {runs}", number::change(&finalist.difference)),
            },
            estimate: finalist.difference,
            kind: (text::fate(finalist.fate), style),
        }
    });
    let x = Axis::linear(format!("{} less the chosen design's", labelled(metric, tally)));
    let zero = [Series::upright("", 0.0)];
    let figure = forest("finalists", "The finalists beside the chosen one", x, zero, entries);
    let caption = format!(
        "Differences on the same fresh seeds, with {} intervals.{}",
        tally.confidence,
        cut_short(finalists.len(), ROWS, "finalist")
    );
    [Block::Text(selection.statement.clone()), figure.caption(caption).into()]
}

fn failures(tally: &Tally) -> Vec<Block> {
    let Some(first) = tally.failed_runs.first() else { return Vec::new() };
    let mut table = Table::new(["Design", "Seed", "Cause"]);
    for run in tally.failed_runs.iter().take(10) {
        let cause = run.failure.message.chars().take(300).collect();
        table.row([design(run.parameters.iter()), run.seed.to_string(), cause]);
    }
    let repeat = first.replay.iter().flat_map(|command| {
        [
            Block::Text("This command repeats the first of them:".into()),
            Block::Code(command.clone()),
        ]
    });
    let detail = Block::Code(first.failure.detail.chars().take(20_000).collect());
    let count = format!(
        "{} of {} failed. A failed run never improves a design's standing. `runs.csv` lists them all.",
        whole(tally.failures),
        counted(tally.runs, "run")
    );
    let detail = Block::Folded("What the first one reported".into(), vec![detail]);
    let opening = [Block::Text(count), Block::Table(table.of(tally.failures))];
    opening.into_iter().chain(repeat).chain([detail]).collect()
}

impl Report {
    /// Ends the report with the failed runs and with what is needed to reproduce it. `command`
    /// is empty if the study alone does not say what was run.
    pub(super) fn close(
        &mut self,
        command: &str,
        tally: &Tally,
        more: Vec<(&'static str, String)>,
    ) {
        self.section("Failures", failures(tally));
        let phases = tally.runs_by_phase.iter();
        let phases = phases.map(|(phase, runs)| format!("{} {}", phase.name(), whole(*runs)));
        let fixed = tally.fixed.iter().map(|(name, value)| (&**name, value));
        let fixed = (!tally.fixed.is_empty()).then(|| simprove::describe(fixed));
        let facts = [
            ("Source", tally.study.clone().unwrap_or_default()),
            ("Model", tally.model.clone()),
            ("Its fingerprint", tally.model_fingerprint.clone()),
            ("Fixed values", fixed.unwrap_or_default().chars().take(2000).collect()),
            ("Runs", whole(tally.runs)),
            ("By phase", phases.collect::<Vec<_>>().join(", ")),
            ("Failed runs", whole(tally.failures)),
            ("Confidence", tally.confidence.to_string()),
            ("Seed", tally.seed.to_string()),
            ("Version", format!("simprove {}", tally.version)),
        ];
        let study = tally.study.as_deref().filter(|_| !command.is_empty());
        let study = study.and_then(|study| shlex::try_quote(study).ok());
        let command =
            study.map(|study| format!("simprove {command} {study} --seed {}", tally.seed));
        let promise = "The same study, seed and version give the same result on a machine, with any \
                       number of workers. Repeat any option that changed the study, such as `--runs`.";
        self.section(
            "Reproducing this",
            [
                Block::Text(promise.into()),
                Block::Code(command.unwrap_or_default()),
                Block::Facts(facts.into_iter().chain(more).collect()),
            ],
        );
    }
}
