//! The runs from which a design's reported value and verdicts come.

use indexmap::IndexSet;
use simprove_core::json::Real;
use simprove_core::stats::Moments;
use simprove_core::{Error, ErrorKind, Result};
use simprove_search::{Record, Validation, Verdict};

use super::Assessment;
use crate::jumps::{Jumps, Seen};
use crate::{Driver, LimitEstimate, OutputLimit, Phase, Point, Request, Run, Study};

/// One design's validation runs or, failing those, its search runs.
#[derive(Clone)]
pub(super) struct Sample {
    pub point: Point,
    pub limits: Vec<OutputLimit>,
    shifts: Vec<f64>,
    positions: Vec<usize>,
    fresh: bool,
    /// Its verdicts may err only at the study's rate over this. A later try must be stricter.
    pub strictness: usize,
}

impl Sample {
    pub fn new(point: Point, limits: &[OutputLimit], shifts: Vec<f64>) -> Self {
        Self {
            point,
            limits: limits.to_vec(),
            shifts,
            positions: Vec::new(),
            fresh: true,
            strictness: 1,
        }
    }

    pub fn of_search_runs(self, positions: Vec<usize>) -> Self {
        Self { positions, fresh: false, ..self }
    }

    /// An empty sample of another design, under the same limits.
    pub fn for_point(&self, point: Point) -> Self {
        Self::new(point, &self.limits, self.shifts.clone())
    }

    /// Whether it has runs that played no part in the search.
    pub fn is_fresh(&self) -> bool {
        self.fresh && !self.positions.is_empty()
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Adds runs on seeds that no run has had.
    pub fn extend(&mut self, driver: &mut Driver, runs: usize) -> Result<()> {
        let first = driver.log().fresh_replication(Phase::Validation);
        let replications = first..first + runs as u32;
        let positions =
            driver.run_all(Request::each(&[self.point], Phase::Validation, replications))?;
        self.positions.extend(positions);
        Ok(())
    }

    /// Runs other designs on the seeds of this sample's first `runs` runs.
    pub fn paired(
        &self,
        driver: &mut Driver,
        points: &[Point],
        phase: Phase,
        runs: usize,
    ) -> Result<Vec<Self>> {
        let replications: Vec<u32> =
            self.runs(driver).take(runs).map(|run| run.request.replication).collect();
        let run = |driver: &mut Driver, points: &[Point], replications: &[u32]| {
            driver
                .run_all(replications.iter().flat_map(|&r| Request::each(points, phase, r..r + 1)))
        };
        // A design that fails twice at once gets no more runs: each may cost a whole time-out.
        let (trial, rest) = replications.split_at(replications.len().min(2));
        let mut positions = run(driver, points, trial)?;
        let tried = positions.iter().map(|&at| &driver.log().runs()[at]);
        let working: IndexSet<Point> =
            tried.filter(|run| run.result.is_ok()).map(|run| run.request.point).collect();
        positions.extend(run(driver, &Vec::from_iter(working), rest)?);
        let sample = |&point: &Point| {
            let own = |&at: &usize| driver.log().runs()[at].request.point == point;
            Self {
                positions: positions.iter().copied().filter(own).collect(),
                ..self.for_point(point)
            }
        };
        Ok(points.iter().map(sample).collect())
    }

    pub fn runs<'a>(&'a self, driver: &'a Driver) -> impl Iterator<Item = &'a Run> {
        self.positions.iter().map(|&position| &driver.log().runs()[position])
    }

    /// By how much one score of this sample exceeds that of `other`, seed by seed.
    pub fn less(&self, other: &Self, driver: &Driver, score: usize, sign: f64) -> Moments {
        let pairs = self.runs(driver).zip(other.runs(driver));
        let pairs = pairs.filter(|(a, b)| a.request.replication == b.request.replication);
        pairs.filter_map(|(a, b)| Some(sign * (a.scores()?[score] - b.scores()?[score]))).collect()
    }

    /// Makes a successful run again, and returns whether it ends the same.
    pub fn repeats(&self, driver: &mut Driver) -> Result<bool> {
        let success = |run: &Run| Some((run.request, run.result.clone().ok()?));
        let Some((request, before)) = self.runs(driver).find_map(success) else { return Ok(true) };
        let again = driver.run_all([Request { phase: Phase::Repeat, ..request }])?;
        let now = again.first().and_then(|&at| driver.log().runs()[at].result.as_ref().ok());
        Ok(now.is_none_or(|now| now.agrees_with(&before)))
    }

    pub fn record(&self, driver: &Driver) -> Record {
        let mut record = Record::new(self.limits.len());
        for run in self.runs(driver) {
            record.push(run.request.replication, run.shifted(&self.shifts).as_deref());
        }
        record
    }

    pub fn limit_estimates(&self, study: &Study, driver: &Driver) -> Vec<LimitEstimate> {
        let record = self.record(driver);
        let confidence = study.confidence.shared_among(self.strictness);
        let jumps = |i: usize| self.jumps(driver, 1 + i, self.limits[i].direction);
        let mut estimates = LimitEstimate::of_record(&self.limits, &record, 1, confidence, jumps);
        if !self.fresh {
            // The search favoured designs whose runs were lucky, so these runs prove nothing.
            for LimitEstimate { estimate, verdict, .. } in &mut estimates {
                (estimate.low, estimate.high, *verdict) = (f64::NAN, f64::NAN, Verdict::Undecided);
            }
        }
        estimates
    }

    /// The rare jumps of `sign` times a score, at designs like this one.
    pub fn jumps(&self, driver: &Driver, score: usize, sign: f64) -> Jumps {
        Seen::of(driver.log(), score, sign).near(self.values(driver, score, 1.0).into_iter())
    }

    fn values(&self, driver: &Driver, score: usize, sign: f64) -> Vec<f64> {
        self.runs(driver).filter_map(|run| Some(sign * run.scores()?[score])).collect()
    }

    pub fn verdict(&self, study: &Study, driver: &Driver) -> Verdict {
        LimitEstimate::overall(&self.limit_estimates(study, driver))
    }

    /// The chance of a feasible verdict once `more` runs are added.
    pub fn chance_with_more(&self, study: &Study, driver: &Driver, more: usize) -> f64 {
        let record = self.record(driver);
        let validation = Validation { runs: self.len() + more, confidence: study.confidence };
        let limits: Vec<_> = self.limits.iter().map(|limit| limit.kind).collect();
        if record.unreliable() { 0.0 } else { record.pass_chance(&limits, validation) }
    }

    pub fn require_success(&self, study: &Study, driver: &Driver) -> Result<()> {
        let failures: Vec<_> =
            self.runs(driver).filter_map(|run| run.result.as_ref().err()).collect();
        match failures.first() {
            Some(failure) if failures.len() == self.len() => {
                let design = crate::describe(driver.log().varied(self.point).iter());
                let cause = format!(
                    "the best design found ({design}) failed in every fresh run: {failure}"
                );
                let error = Error::new(ErrorKind::Model, cause).at(&study.place("model"));
                Err(error.fix("mend the model, or narrow the decisions to where it works"))
            }
            _ => Ok(()),
        }
    }

    pub fn assess(&self, study: &Study, driver: &Driver) -> Assessment {
        const KEPT_OUTCOMES: usize = 2000;
        let sign = study.goals[0].sign();
        let outcomes = self.values(driver, 0, sign);
        let moments: Moments = outcomes.iter().copied().collect();
        let (plain, wary) =
            (moments.estimate(study.confidence), moments.wary_estimate(study.confidence));
        let value = self.jumps(driver, 0, sign).allow_in(wary, study.confidence);
        let mut metrics = driver.log().estimates(self.positions.iter().copied(), study.confidence);
        if let Some(own) = metrics.get_mut(&study.goals[0].name).filter(|own| **own == plain) {
            *own = value;
        }
        if !self.fresh {
            metrics
                .values_mut()
                .for_each(|metric| (metric.low, metric.high) = (f64::NAN, f64::NAN));
        }
        let constraints = self.limit_estimates(study, driver);
        Assessment {
            best_value: value.mean,
            interval: if self.fresh { [value.low, value.high] } else { [f64::NAN; 2] }.map(Real),
            std: value.std,
            validated: self.fresh,
            replications: self.len(),
            failed_replications: self.len() - outcomes.len(),
            verdict: LimitEstimate::overall(&constraints),
            constraints,
            metrics,
            outcomes: outcomes.into_iter().take(KEPT_OUTCOMES).collect(),
        }
    }
}
