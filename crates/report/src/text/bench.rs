//! Benchmarks and their profiles.

use simprove::bench::profiles::Analysis;
use simprove::bench::profiles::analysis::SolverSummary;
use simprove::bench::{BenchResult, Outline};
use simprove::core::text::{counted, readable, with_decimals};

use super::{Page, Table};

/// How many problems, and how many solvers, the table of problems shows.
const SHOWN: (usize, usize) = (40, 12);

/// What `simprove bench` prints.
pub fn bench(result: &BenchResult) -> String {
    let mut page = Page::default();
    let (runs, problems) = (counted(result.traces, "solver run"), result.files.len() / 2);
    if let Some(shard) = &result.shard {
        page.block(&format!(
            "Shard {}/{}: {runs} on {}.",
            shard.index,
            shard.of,
            counted(problems, "problem")
        ));
        page.paragraph("When every shard is done, give their folders to `simprove profile`.");
    }
    if result.resumed > 0 {
        page.block(&format!(
            "{} of {runs} came from the journal.",
            with_decimals(result.resumed as f64, 0)
        ));
    }
    result.profile.iter().for_each(|analysis| describe(&mut page, analysis));
    let notes =
        result.notes.iter().chain(result.profile.iter().flat_map(|analysis| &analysis.notes));
    page.notes(&Vec::from_iter(notes.cloned()));
    page.finish()
}

/// What `simprove check` prints for the suite in the file `name`.
pub fn suite(outline: &Outline, name: &str) -> String {
    let (mut page, mut problems, mut solvers) =
        (Page::default(), Table::default(), Table::default());
    for (problem, budget) in &outline.problems {
        problems.row([problem, budget]);
    }
    for (solver, macroreps) in &outline.solvers {
        solvers.row([solver, &counted(*macroreps as usize, "macrorep")]);
    }
    page.block("Problems").table(&problems).block("Solvers").table(&solvers).notes(&outline.notes);
    page.block("No errors. Next:").line(&format!("simprove bench {name}"));
    page.finish()
}

/// What `simprove profile` prints.
pub fn profile(analysis: &Analysis) -> String {
    let mut page = Page::default();
    describe(&mut page, analysis);
    page.notes(&analysis.notes);
    page.finish()
}

fn describe(page: &mut Page, analysis: &Analysis) {
    let protocol = &analysis.protocol;
    let (metric, axis, alpha) = (&protocol.metric, &protocol.axis, readable(protocol.alpha, 4));
    if !analysis.ranking.is_empty() {
        let (solvers, problems) = (
            counted(analysis.ranking.len(), "solver"),
            counted(analysis.problems.len(), "problem"),
        );
        let verb = if protocol.crossing.starts_with("lasting") { "stays" } else { "falls" };
        page.block(&format!(
            "{solvers} on {problems}. A run is solved when `{metric}` {verb} below {alpha}."
        ));
        page.table(&ranking(analysis));
        page.block(&format!(
            "The score is the mean share of the `{axis}` budget that is left when a run is \
             solved, and 0 if it never is. The claims under \"beats\" hold together at {} \
             confidence, for these problems; any other difference in rank may be chance.",
            protocol.confidence
        ));
    }
    if analysis.ranking.len() > 1 && analysis.comparisons.iter().all(|pair| !pair.supported) {
        page.block("No solver is shown to beat another.");
    }
    page.block(&format!("Median `{axis}` to get below {alpha}, and (median final `{metric}`)"));
    page.table(&problems(analysis));
    let solvers =
        analysis.problems.values().map(|problem| problem.solvers.len()).max().unwrap_or(0);
    if analysis.problems.len() > SHOWN.0 || solvers > SHOWN.1 {
        page.paragraph("The rest is in result.json.");
    }
}

fn ranking(analysis: &Analysis) -> Table {
    let interval = format!("{} interval", analysis.protocol.confidence);
    let mut table = Table::new(["rank", "solver", "score", &interval, "solved", "beats"]);
    for (position, standing) in analysis.ranking.iter().enumerate() {
        let below = analysis.ranking.len() - position - 1;
        table.row([
            standing.rank.to_string(),
            standing.solver.clone(),
            format!("{:.3}", standing.score),
            standing
                .interval
                .map(|(low, high)| format!("{low:.3} to {high:.3}"))
                .unwrap_or_default(),
            format!("{:.0}%", 100.0 * standing.solved),
            if below > 2 && standing.beats.len() == below {
                "all below".into()
            } else {
                standing.beats.join(", ")
            },
        ]);
    }
    table
}

fn problems(analysis: &Analysis) -> Table {
    let mut solvers: Vec<&String> =
        analysis.ranking.iter().map(|standing| &standing.solver).collect();
    for solver in analysis.problems.values().flat_map(|problem| problem.solvers.keys()) {
        solvers.extend((!solvers.contains(&solver)).then_some(solver));
    }
    solvers.truncate(SHOWN.1);
    let mut table =
        Table::new(["", "budget"].into_iter().chain(solvers.iter().map(|solver| solver.as_str())));
    for (name, problem) in analysis.problems.iter().take(SHOWN.0) {
        let cell = |summary: &SolverSummary| {
            let or = |value: f64, digits, word: &str| {
                if value.is_finite() { readable(value, digits) } else { word.into() }
            };
            format!(
                "{} ({})",
                or(summary.median_solve_time.0, 4, "–"),
                or(summary.median_terminal.0, 2, "censored")
            )
        };
        let cells =
            solvers.iter().map(|solver| problem.solvers.get(*solver).map(cell).unwrap_or_default());
        table.row([name.clone(), readable(problem.budget, 4)].into_iter().chain(cells));
    }
    table
}
