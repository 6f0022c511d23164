//! Holding a contest among designs, and saying what it showed.

use serde::{Deserialize, Serialize};
use simprove_core::stats::{Confidence, Estimate, Moments};
use simprove_core::{Result, text};
use simprove_search::Record;
use simprove_search::contest::{Contest, Fate, Rules};

use crate::jumps::Jumps;
use crate::{Driver, Goal, Phase, Point, Request, Setting};

const OUT_OF_RUNS: &str = "The budget ended before the comparison did";
const MISSED_JUMPS: &str = "The comparison was too short to see the objective's rare jumps";

/// How the finalists were compared on fresh seeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The name of the chosen design.
    pub best: String,
    /// `kim-nelson` with an indifference, otherwise `race`.
    pub procedure: String,
    /// The smallest difference that matters.
    pub indifference: Option<f64>,
    /// The level of the guarantee.
    pub confidence: Confidence,
    /// Whether the comparison came to its end, so that there is a guarantee.
    pub guaranteed: bool,
    /// The designs that the guarantee covers; none without one.
    pub covers: Vec<String>,
    /// The designs that the runs could not tell from the chosen one.
    pub as_good: Vec<String>,
    /// All of that in words.
    pub statement: String,
    /// The runs it took.
    pub runs: usize,
    /// Each design.
    pub finalists: Vec<Finalist>,
}

/// One design in a [`Selection`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finalist {
    /// Its scenario's name, or its values in words.
    pub name: String,
    /// Its values.
    pub parameters: Setting,
    /// What became of it.
    pub fate: Fate,
    /// Its objective in the contest. These runs chose the winner, so they flatter it.
    pub value: Estimate,
    /// Its objective less the winner's, on the seeds they share.
    pub difference: Estimate,
    /// How many of its runs failed.
    pub failures: usize,
}

/// A design that enters a contest.
pub(crate) struct Entrant {
    pub name: String,
    pub point: Point,
    pub prior: Record,
}

/// Runs a contest to its end, on confirmation seeds from `first_replication` on. `shifts` are
/// added to the scores, where the rules have other bounds than the study.
pub(crate) fn hold(
    driver: &mut Driver,
    rules: &Rules,
    entrants: &[Entrant],
    first_replication: u32,
    shifts: &[f64],
) -> Result<Contest> {
    let priors = entrants.iter().map(|entrant| entrant.prior.clone()).collect();
    let mut contest = Contest::new(rules.clone(), priors);
    loop {
        let round = contest.next_round();
        let runs: Vec<(usize, u32)> =
            round.into_iter().flat_map(|(i, range)| range.map(move |r| (i, r))).collect();
        let request = |&(i, replication): &(usize, u32)| {
            Request::new(entrants[i].point, Phase::Confirmation, first_replication + replication)
        };
        let positions = driver.run_all(runs.iter().map(request))?;
        // A round that time cut short would compare designs on different seeds.
        if runs.is_empty() || positions.len() < runs.len() {
            return Ok(contest);
        }
        for (&(i, _), position) in runs.iter().zip(positions) {
            contest.tell(i, driver.log().runs()[position].shifted(shifts).as_deref());
        }
    }
}

impl Selection {
    /// Describes a contest that has ended.
    pub(crate) fn of(
        contest: &Contest,
        rules: &Rules,
        entrants: &[Entrant],
        goal: &Goal,
        driver: &Driver,
    ) -> Self {
        let (standing, confidence) = (contest.standing(), rules.validation.confidence);
        let values = |i| contest.runs_of(i).runs().map(|run| Some(goal.sign() * run.1?[0]));
        let finalist = |(i, entrant): (usize, &Entrant)| {
            let pairs = values(i).zip(values(standing.winner));
            let differences: Moments = pairs.filter_map(|(a, b)| Some(a? - b?)).collect();
            Finalist {
                name: entrant.name.clone(),
                parameters: driver.log().varied(entrant.point),
                fate: standing.fates[i],
                value: values(i).flatten().collect::<Moments>().estimate(confidence),
                difference: differences.estimate(confidence),
                failures: contest.runs_of(i).failures(),
            }
        };
        let mut selection = Self {
            best: entrants[standing.winner].name.clone(),
            procedure: if rules.indifference.is_some() { "kim-nelson" } else { "race" }.into(),
            indifference: rules.indifference,
            confidence,
            guaranteed: standing.settled && standing.fates.contains(&Fate::Beaten),
            covers: Vec::new(),
            as_good: Vec::new(),
            statement: String::new(),
            runs: (0..entrants.len()).map(|i| contest.runs_of(i).count()).sum(),
            finalists: entrants.iter().enumerate().map(finalist).collect(),
        };
        selection.sum_up(OUT_OF_RUNS);
        selection
    }

    /// Takes back each defeat that jumps which the contest has missed could turn round. `sign`
    /// makes the objective one to minimise.
    pub(crate) fn allow_for(&mut self, jumps: Jumps, sign: f64) {
        let mut cause = OUT_OF_RUNS;
        for finalist in self.finalists.iter_mut().filter(|f| f.fate == Fate::Beaten) {
            let plain = finalist.difference;
            finalist.difference = jumps.of_difference().allow_in(plain, self.confidence);
            let doubt = jumps.doubt_between(&plain, self.confidence);
            if doubt > 0.0 && doubt >= sign * plain.mean + self.indifference.unwrap_or(0.0) {
                cause = if self.guaranteed { MISSED_JUMPS } else { cause };
                (finalist.fate, self.guaranteed) = (Fate::Close, false);
            }
        }
        self.sum_up(cause);
    }

    /// `cause` says why designs may be as good, if any are.
    fn sum_up(&mut self, cause: &str) {
        let named = |fates: &[Fate]| -> Vec<String> {
            let finalists = self.finalists.iter().filter(|f| fates.contains(&f.fate));
            finalists.map(|f| f.name.clone()).collect()
        };
        self.covers = named(if self.guaranteed { &[Fate::Winner, Fate::Beaten] } else { &[] });
        self.as_good = named(&[Fate::Tied, Fate::Close]);
        self.statement = self.in_words(cause);
    }

    /// Takes the guarantee back, because the design of this name is reported after all.
    pub(crate) fn overrule(&mut self, name: &str) {
        for finalist in &mut self.finalists {
            finalist.fate = match finalist.fate {
                _ if finalist.name == name => Fate::Winner,
                Fate::Winner | Fate::Tied | Fate::Close => Fate::Risky,
                other => other,
            };
        }
        self.statement = format!(
            "The comparison chose {}, but its validation did not show it to keep the limits. \
             A safer design is reported, with no guarantee that it is the best.",
            std::mem::replace(&mut self.best, name.into())
        );
        (self.guaranteed, self.covers, self.as_good) = (false, Vec::new(), Vec::new());
    }

    fn in_words(&self, cause: &str) -> String {
        let count = |fate| self.finalists.iter().filter(|f| f.fate == fate).count();
        let others = |count| text::counted(count, "other design");
        let mut sentences = Vec::new();
        if self.guaranteed {
            let rank = match self.indifference {
                Some(delta) => format!("the best, or within {} of it,", text::readable(delta, 6)),
                None => "the best".into(),
            };
            sentences.push(format!(
                "With {} confidence the winner is {rank} of the {} designs told apart on fresh \
                 seeds. This covers no other design.",
                self.confidence,
                self.covers.len()
            ));
        } else if count(Fate::Close) > 0 {
            sentences.push(format!(
                "{cause}, so there is no guarantee that the winner is the best: {} may be as good.",
                others(count(Fate::Close))
            ));
        } else {
            sentences.push("There is no guarantee that the winner is the best.".into());
        }
        for (fate, words) in [
            (
                Fate::Tied,
                "tied with it in every run, though a rare difference may have gone unseen.",
            ),
            (Fate::Risky, "looked less likely to keep the limits."),
            (Fate::Fails, "failed too often."),
        ] {
            sentences.extend((count(fate) > 0).then(|| format!("{} {words}", others(count(fate)))));
        }
        sentences.join(" ")
    }
}
