//! Models with known answers, and ways to run them.

use std::sync::Arc;

use serde_json::Value as Json;
use simprove::core::random::Stream;
use simprove::{
    FnModel, Metrics, OptimizationResult, Options, Outcome, Parameters, Study, Workers,
};

/// A study of a plain function.
pub fn study_of(
    model: impl Fn(&Parameters, u64) -> Outcome + Send + Sync + 'static,
    keys: Json,
) -> Study {
    try_study_of(model, keys).unwrap()
}

pub fn try_study_of(
    model: impl Fn(&Parameters, u64) -> Outcome + Send + Sync + 'static,
    keys: Json,
) -> simprove::Result<Study> {
    Study::with_model(Arc::new(FnModel::new("test", model)), &keys.into())
}

pub fn inline() -> Options {
    Options { workers: Workers::Inline, ..Options::default() }
}

pub fn threads(count: usize) -> Options {
    Options { workers: Workers::Threads(count.try_into().unwrap()), ..Options::default() }
}

pub fn solve(study: &Study) -> OptimizationResult {
    simprove::optimize(study, &mut inline()).unwrap()
}

/// The same study under each of `count` seeds.
pub fn reseeded(study: &Study, count: u64) -> impl Iterator<Item = Study> {
    (0..count).map(|seed| Study { seed, ..study.clone() })
}

pub fn number(parameters: &Parameters, name: &str) -> f64 {
    parameters[name].number().unwrap()
}

pub fn metrics<const N: usize>(values: [(&str, f64); N]) -> Outcome {
    Ok(values.into_iter().collect::<Metrics>())
}

/// Standard normal noise that is the same for every design.
pub fn shared_noise(seed: u64) -> f64 {
    thread_local!(static KEY: simprove::core::random::StreamKey = simprove::core::random::StreamKey::new("noise"));
    KEY.with(|key| key.stream(seed).normal())
}

/// Random numbers that are independent from design to design.
pub fn own_stream(design: f64, seed: u64) -> Stream {
    Stream::new(seed ^ simprove::core::random::mix(design.to_bits()), "own")
}

pub fn own_noise(design: f64, seed: u64) -> f64 {
    shared_noise(seed ^ simprove::core::random::mix(design.to_bits() ^ 1))
}

/// Prints a measured rate, which the manual quotes, and passes its count on.
pub fn measured(what: &str, hits: usize, count: u64) -> usize {
    println!("{}: {hits} of {count} {what}", std::thread::current().name().unwrap_or(""));
    hits
}

pub fn has_note(notes: &[String], words: &str) -> bool {
    notes.iter().any(|note| note.contains(words))
}

pub fn as_json(result: &impl serde::Serialize) -> Json {
    serde_json::to_value(result).unwrap()
}

/// A file of the checkout's `examples` folder.
pub fn example(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(path)
}
