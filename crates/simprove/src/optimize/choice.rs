//! From a search to one design: finalists, their contest, the validation, and the way back to a
//! safer design if that goes badly.

use indexmap::IndexSet;
use simprove_core::Result;
use simprove_core::space::Design;
use simprove_search::contest::{self, Contest, Rules};
use simprove_search::{Method, Validation, Verdict};

use super::{Baseline, Budget, Exploration, Plan, Sample};
use crate::selection::{self, Entrant};
use crate::{Driver, Phase, Selection, Study};

/// The design that one solve ends with.
pub(super) struct Choice {
    pub design: Design,
    pub sample: Sample,
    pub selection: Option<Selection>,
}

/// A contest that has been held.
struct Final {
    designs: Vec<Design>,
    contest: Contest,
    winner: usize,
    selection: Option<Selection>,
}

pub(super) fn choose(
    study: &Study,
    driver: &mut Driver,
    exploration: &mut Exploration,
    budget: &Budget,
) -> Result<Choice> {
    let validates = budget.plan.validation > 0;
    budget.allow_time(driver, if validates { 0.65 } else { 1.0 });
    exploration.explore(driver)?;
    let mut plan = budget.plan.after_search(budget.left(driver));

    budget.allow_time(driver, if validates { 0.8 } else { 1.0 });
    let finalists = finalists(study, exploration, &plan)?;
    let mut held = Final::hold(study, driver, exploration, &plan, finalists, true)?;
    if held.selection.is_some() && held.contest.chance(held.winner) < plan.safe_chance() {
        plan = plan.for_second_contest(budget.left(driver));
        held = held.again_with_safer(study, driver, exploration, &plan)?;
    }

    budget.allow_time(driver, 1.0);
    let design = held.designs[held.winner].clone();
    let mut sample =
        Sample::new(driver.design(&design), &exploration.limits, exploration.shifts.clone());
    sample.extend(driver, plan.validation)?;
    if !sample.is_fresh() {
        sample = exploration.sample(driver, &design);
    }
    let mut choice = Choice { design, sample, selection: held.selection.take() };
    if let Some(selection) = &mut choice.selection {
        let sign = exploration.goal.sign();
        selection.allow_for(choice.sample.jumps(driver, 0, sign), sign);
    }
    plan = plan.after_validation(budget.left(driver));
    if choice.sample.is_fresh()
        && plan.reserve > 0
        && choice.verdict(study, driver) != Verdict::Feasible
    {
        choice.try_once_more(study, driver, exploration, &plan, &held)?;
    }
    choice.sample.require_success(study, driver)?;
    Ok(choice)
}

/// The designs that the search cannot rule out, as far as the confirmation can afford them.
fn finalists(study: &Study, exploration: &Exploration, plan: &Plan) -> Result<Vec<Design>> {
    let (most, runs_each) = match study.indifference {
        Some(_) => (100, 2 * study.n0),
        None if study.limits.is_empty() => (10, 10),
        None => (6, 20),
    };
    let least = study.confirm_top.min(plan.confirmation / contest::LEAST_RUNS);
    let affordable =
        if least < 2 { 1 } else { (plan.confirmation / runs_each).min(most).max(least) };
    let shortlist = exploration.shortlist(affordable)?;
    if !study.limits.is_empty() {
        return Ok(shortlist);
    }
    let records: Vec<_> = shortlist.iter().map(|design| exploration.record(design)).collect();
    let kept = contest::screen(&records.iter().collect::<Vec<_>>(), least, study.confidence);
    Ok(kept.into_iter().map(|i| shortlist[i].clone()).collect())
}

impl Final {
    fn hold(
        study: &Study,
        driver: &mut Driver,
        exploration: &Exploration,
        plan: &Plan,
        designs: Vec<Design>,
        trust_search: bool,
    ) -> Result<Self> {
        let rules = Rules {
            limits: exploration.limits.iter().map(|limit| limit.kind).collect(),
            validation: Validation { runs: plan.validation, confidence: study.confidence },
            safe_chance: plan.safe_chance(),
            indifference: study.indifference,
            head_start: if trust_search && study.method == Method::Auto { 1.0 } else { 0.0 },
            n0: study.n0,
            runs: plan.confirmation,
            max_replications: study.max_replications,
            batch: study.batch,
        };
        let mut entrants: Vec<Entrant> =
            designs.iter().map(|d| exploration.entrant(driver, d)).collect();
        if !trust_search {
            entrants
                .iter_mut()
                .for_each(|e| e.prior = simprove_search::Record::new(rules.limits.len()));
        }
        let first = driver.log().fresh_replication(Phase::Confirmation);
        let contest = selection::hold(driver, &rules, &entrants, first, &exploration.shifts)?;
        let selection = Selection::of(&contest, &rules, &entrants, exploration.goal, driver);
        let winner = contest.standing().winner;
        Ok(Self { designs, contest, winner, selection: (selection.runs > 0).then_some(selection) })
    }

    /// A second contest, between this one's doubtful winner and designs that should be safer.
    fn again_with_safer(
        self,
        study: &Study,
        driver: &mut Driver,
        exploration: &Exploration,
        plan: &Plan,
    ) -> Result<Self> {
        let evidence: Vec<_> =
            self.designs.iter().enumerate().map(|(i, d)| (d, self.contest.runs_of(i))).collect();
        let mut designs: IndexSet<Design> = exploration.safer(&evidence).into_iter().collect();
        designs.retain(|design| !self.designs.contains(design));
        let affordable = plan.confirmation / contest::LEAST_RUNS;
        if designs.is_empty() || affordable < 2 || driver.out_of_time() {
            return Ok(self);
        }
        let safest = designs.len().saturating_sub(affordable - 1);
        let designs = std::iter::once(self.designs[self.winner].clone())
            .chain(designs.into_iter().skip(safest));
        let second = Self::hold(study, driver, exploration, plan, designs.collect(), false)?;
        Ok(if second.selection.is_some() { second } else { self })
    }
}

impl Choice {
    fn verdict(&self, study: &Study, driver: &Driver) -> Verdict {
        self.sample.verdict(study, driver)
    }

    /// Spends the reserve on more runs of the winner, or on a safer design. The first try calls a
    /// design feasible wrongly at most α/2 of the time, this one α/4 and today's design α/8.
    fn try_once_more(
        &mut self,
        study: &Study,
        driver: &mut Driver,
        exploration: &Exploration,
        plan: &Plan,
        held: &Final,
    ) -> Result<()> {
        const LIKELY: f64 = 0.8;
        let validation = self.sample.record(driver);
        let finalist = exploration.reserve(&held.contest, held.winner, &validation);
        let reserve = finalist.map(|i| held.designs[i].clone()).or_else(|| {
            let mut safer = exploration.safer(&[(&self.design, &validation)]);
            safer.retain(|design| *design != self.design);
            // The boldest two are for a contest to try; here there is one shot.
            safer.get(2).or(safer.last()).cloned()
        });
        match reserve.filter(|_| self.sample.chance_with_more(study, driver, plan.reserve) < LIKELY)
        {
            Some(design) => {
                let mut sample = self.sample.for_point(driver.design(&design));
                sample.strictness = 2;
                sample.extend(driver, plan.reserve)?;
                if sample.is_fresh() && sample.verdict(study, driver) < self.verdict(study, driver)
                {
                    self.replace(driver, design, sample);
                }
                Ok(())
            }
            None if self.verdict(study, driver) == Verdict::Undecided => {
                self.sample.strictness = 2;
                self.sample.extend(driver, plan.reserve)
            }
            None => Ok(()),
        }
    }

    fn replace(&mut self, driver: &Driver, design: Design, sample: Sample) {
        let name = crate::describe(driver.log().varied(sample.point).iter());
        self.selection.iter_mut().for_each(|selection| selection.overrule(&name));
        (self.design, self.sample) = (design, sample);
    }

    /// Runs today's design on the winner's seeds. If only today's design clearly keeps the limits,
    /// it becomes the choice; to see that, it may take all the runs that are `left`.
    pub fn against_today(
        &mut self,
        study: &Study,
        driver: &mut Driver,
        runs: usize,
        left: Option<usize>,
    ) -> Result<Option<Baseline>> {
        let Some(start) = &study.start else { return Ok(None) };
        let (point, feasible) =
            (driver.design(start), self.verdict(study, driver) == Verdict::Feasible);
        let runs = if feasible { runs } else { left.unwrap_or(usize::MAX) };
        let sample = match point == self.sample.point {
            true => self.sample.clone(),
            false => self.sample.paired(driver, &[point], Phase::Baseline, runs)?.remove(0),
        };
        let mut third_try = sample.clone();
        third_try.strictness = 4;
        if !feasible && third_try.verdict(study, driver) == Verdict::Feasible {
            self.replace(driver, start.clone(), third_try);
        }
        let parameters = study.require_space()?.parameters(start);
        let jumps = self.sample.jumps(driver, 0, 1.0).of_difference();
        let gain = sample.less(&self.sample, driver, 0, 1.0).estimate(study.confidence);
        Ok((sample.len() > 1).then(|| Baseline {
            parameters,
            gain: jumps.allow_in(gain, study.confidence),
            assessment: sample.assess(study, driver),
        }))
    }
}
