//! Putting a driver back where its journal left off.

use std::time::Instant;

use simprove_core::{Error, Outcome, Result};

use super::{Driver, Phase, Request, TICK};
use crate::journal::{Extent, Line};
use crate::{Scored, Task};

type Stage = Vec<Option<(Request, Outcome)>>;

impl Driver<'_> {
    /// Reads the journal, if there is one, and returns whether it held any run.
    pub(super) fn restore(&mut self, job: &str, new_stage: bool) -> Result<bool> {
        let Some(journal) = &mut self.journal else { return Ok(false) };
        let (mut stages, mut last_extent) = (vec![Stage::new()], None);
        journal.read(job, self.study, |line| {
            match line {
                Line::Stage(extent) => {
                    last_extent = Some(extent);
                    stages.push(Stage::new());
                }
                Line::Run(entry) => {
                    let point = self.log.point(&entry.parameters);
                    let request = Request::new(point, entry.phase, entry.replication);
                    let last = stages.len() - 1;
                    let stage = &mut stages[last];
                    stage.resize_with(stage.len().max(entry.run + 1), || None);
                    stage[entry.run] = Some((request, entry.outcome));
                }
            }
            Ok(())
        })?;
        let place = journal.place();
        let extent = Extent { runs: self.study.runs, budget: self.study.settings.budget };
        if let Some(last) = last_extent {
            may_follow(last, extent).map_err(|error| error.at(&place))?;
        }
        let resumed = stages.iter().any(|stage| !stage.is_empty());
        if !new_stage && !self.study.model.info().native {
            self.check_model_is_unchanged(&stages).map_err(|error| error.at(&place))?;
        }
        let continues = last_extent == Some(extent) && !new_stage;
        if continues {
            self.replay = stages.pop().unwrap_or_default();
        }
        if let Some(journal) = self.journal.as_mut().filter(|_| !continues) {
            journal.add_stage(extent);
            journal.write(Instant::now())?;
        }
        for (request, outcome) in stages.into_iter().flatten().flatten() {
            let position = self.record(request, outcome)?;
            self.earlier.insert(request, position);
        }
        Ok(resumed)
    }

    /// Repeats one run, since a model can change in files that its fingerprint does not cover.
    fn check_model_is_unchanged(&mut self, stages: &[Stage]) -> Result<()> {
        let runs = || stages.iter().flatten().flatten();
        let mut score = |(request, outcome): &(Request, Outcome)| {
            self.scorer.score(&self.log.setting(request.point), outcome.clone()).map(Result::ok)
        };
        if let Some(probe) = runs().find(|run| run.0.phase == Phase::Repeat) {
            let original = Request { phase: Phase::Validation, ..probe.0 };
            if let Some(original) = runs().find(|run| run.0 == original)
                && !agree(&score(probe)?, &score(original)?)
            {
                return Ok(());
            }
        }
        let scored = runs().find_map(|run| Some((run.0, score(run).ok()??)));
        let Some((request, before)) = scored else { return Ok(()) };
        let now = self.repeat(request)?;
        // Two repeats that differ from each other show a model that is not repeatable at all.
        if agree(&Some(before), &now) || !agree(&now, &self.repeat(request)?) {
            return Ok(());
        }
        let parameters = self.log.json(request.point);
        Err(Error::input(format!(
            "cannot resume: the model has changed, as a run with {parameters} now ends differently"
        ))
        .fix("undo the change, or start afresh in another folder"))
    }

    fn repeat(&mut self, request: Request) -> Result<Option<Scored>> {
        let setting = self.log.setting(request.point);
        let seed = self.log.seed(request);
        self.evaluator.submit(Task { ticket: usize::MAX, setting: setting.clone(), seed });
        loop {
            self.evaluator.wait(TICK, &mut self.finished)?;
            self.show_progress();
            if self.options.interrupt.is_raised() {
                return Err(Error::interrupted());
            }
            if let Some((_, outcome)) = self.finished.pop() {
                return self.scorer.score(&setting, outcome).map(Result::ok);
            }
        }
    }
}

fn agree(a: &Option<Scored>, b: &Option<Scored>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.agrees_with(b),
        _ => a.is_none() && b.is_none(),
    }
}

fn may_follow(last: Extent, next: Extent) -> Result<()> {
    for (key, before, now) in [("runs", last.runs, next.runs), ("budget", last.budget, next.budget)]
    {
        if let Some((before, now)) = before.zip(now).filter(|(before, now)| now < before) {
            let cause = format!("cannot resume: `{key}` has fallen from {before} to {now}");
            return Err(Error::input(cause).fix(format!("set `{key}` to {before} or more")));
        }
    }
    Ok(())
}
