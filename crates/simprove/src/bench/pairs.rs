//! From finished jobs to each problem's rows and manifest.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value as Json, json};
use simprove_core::Result;
use simprove_core::random::fingerprint;
use simprove_profiles::Run;
use simprove_profiles::run::{BLANK, Builder, Manifest, Shard, TRAFFIC_COLUMNS};

use super::Suite;
use super::journal::{Cell, Journal};
use super::schedule::{Job, Plan};
use super::simulation::{OBJECTIVE, PROGRESS};
use super::suite::Kind;

const STREAMS: &str = "xoshiro256++ keyed by (root_seed, macrorep, purpose, replication); search, \
                       post-replication, certificate and bootstrap never share a stream";

pub(super) fn assemble(
    suite: &Suite,
    plan: &Plan,
    journal: &Journal,
    shard: Option<&Shard>,
) -> Result<Vec<Run>> {
    let cell = |job: &Job| journal.get(&job.key).expect("every job has been done");
    let assemble = |prepared: &Job| {
        let from = plan.traces.partition_point(|job| job.problem < prepared.problem);
        let jobs = plan.traces[from..].iter().take_while(|job| job.problem == prepared.problem);
        let traces: Vec<(&Job, &Cell)> = jobs.map(|job| (job, cell(job))).collect();
        let manifest = Manifest::new(manifest(suite, (prepared, cell(prepared)), &traces, shard))?;
        // An optimum that the solvers have to find is known only when all shards are together.
        let scale =
            manifest.normalisation().filter(|scale| shard.is_none() || !scale.best_is_empirical);
        let columns = match &suite.problems[prepared.problem].kind {
            Kind::Simulation(problem) => problem.columns(),
            Kind::Traffic(_) => TRAFFIC_COLUMNS.map(String::from).into(),
        };
        let (mut builder, mut cells) = (Builder::new(manifest, &columns), Vec::new());
        for (job, row) in
            traces.iter().flat_map(|(job, cell)| cell.rows.iter().map(move |row| (job, row)))
        {
            cells.clone_from(row);
            cells.resize(columns.len(), BLANK);
            if let Some(scale) = &scale {
                cells[PROGRESS] = scale.progress(cells[OBJECTIVE]);
            }
            builder.push(&suite.solvers[job.solver].name, job.macrorep, &cells)?;
        }
        builder.finish()?.sealed()
    };
    plan.preparations.iter().map(assemble).collect()
}

fn manifest(
    suite: &Suite,
    (prepared, known): (&Job, &Cell),
    traces: &[(&Job, &Cell)],
    shard: Option<&Shard>,
) -> Json {
    let problem = &suite.problems[prepared.problem];
    let models: Json =
        suite.solvers.iter().map(|entrant| (&entrant.name, entrant.description())).collect();
    let macroreps = suite.solvers.iter().map(|entrant| suite.macroreps_of(entrant)).max();
    let names: Vec<&String> = suite.problems.iter().map(|problem| &problem.name).collect();
    let entry = |(job, cell): &(&Job, &Cell)| {
        let mut entry = json!({
            "model": suite.solvers[job.solver].name,
            "macrorep": format!("m{}", job.macrorep),
            "seed_info": {"root_seed": suite.seed, "macrorep": job.macrorep},
        });
        cell.failure.iter().for_each(|failure| entry["failure"] = json!(failure));
        cell.best.iter().for_each(|best| entry["best"] = json!(best));
        entry
    };
    let platform = format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH);
    let experiment = json!([prepared.key, models, macroreps, names]).to_string();
    let rest = json!({
        "models": models,
        "seed": suite.seed,
        "macroreps": macroreps,
        "rng": {"root_seed": suite.seed, "schema": STREAMS},
        "runs": Vec::from_iter(traces.iter().map(entry)),
        "environment": {"platform": platform, "simprove": crate::VERSION, "git_commit": null},
        "notes": "wall_ms is recorded and never ranked",
        "experiment": fingerprint(experiment.as_bytes()),
        "position": prepared.problem,
        "shard": shard,
    });
    let known = match &problem.kind {
        Kind::Simulation(problem) => json!({"anchors": problem.anchors(known)}),
        Kind::Traffic(_) => super::assignment::ends(known),
    };
    let parts = [json!({"created_utc": now()}), problem.facts.clone(), rest, known];
    parts
        .into_iter()
        .filter_map(|part| if let Json::Object(map) = part { Some(map) } else { None })
        .flatten()
        .collect()
}

/// Writes each pair, and returns the paths.
pub(super) fn write(runs: &[Run], folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for run in runs {
        let csv = folder.join(format!("{}.csv", stem(run.manifest())));
        let manifest = run.write(&csv)?;
        files.extend([csv, manifest]);
    }
    Ok(files)
}

/// TABenchmark's stem, then a hash of all that it leaves out, so that no run overwrites another.
fn stem(manifest: &Manifest) -> String {
    let safe = |text: &str, most| -> String {
        let keep = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        text.chars().map(keep).take(most).collect()
    };
    let short = |key| safe(manifest.get(key).as_str().unwrap_or(""), 8);
    let models =
        manifest.get("models").as_object().into_iter().flat_map(|models| models.keys().cloned());
    let limits = [
        ("iterations", "it"),
        ("sp_calls", "sp"),
        ("runs", "runs"),
        ("wall_seconds", "ws"),
        ("target_relative_gap", "gap"),
    ];
    let limit = |(key, tag): &(&str, &str)| {
        manifest.budget(key).map(|_| format!("{tag}{}", manifest.get("budget")[key]))
    };
    let (shard, seed) = (manifest.get("shard"), manifest.get("seed"));
    let part = if shard.is_null() {
        String::new()
    } else {
        format!("_shard-{}-of-{}", shard["index"], shard["of"])
    };
    let (scenario, models) =
        (safe(manifest.scenario(), 40), safe(&Vec::from_iter(models).join("-"), 60));
    let budget = Vec::from_iter(limits.iter().filter_map(limit)).join("-");
    format!(
        "{scenario}-{}_{models}_{budget}_seed-{seed}_{}{part}",
        short("scenario_hash"),
        short("experiment")
    )
}

fn now() -> String {
    iso_8601(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())
}

fn iso_8601(seconds: u64) -> String {
    let (mut day, mut year, mut month) = (seconds / 86_400, 1970_u64, 1);
    loop {
        let is_leap =
            year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length =
            [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
        if day < length {
            break;
        }
        (day, year, month) = (day - length, year + month as u64 / 12, month % 12 + 1);
    }
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year}-{month:02}-{:02}T{hour:02}:{minute:02}:{second:02}+00:00", day + 1)
}

#[test]
fn times_are_written_as_calendars_have_them() {
    assert_eq!(iso_8601(1_709_210_096), "2024-02-29T12:34:56+00:00");
    assert_eq!(iso_8601(1_735_689_599), "2024-12-31T23:59:59+00:00");
}
