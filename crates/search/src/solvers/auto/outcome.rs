//! Whether more runs could still change the answer, once every design has been tried.

use std::collections::HashMap;

use simprove_core::space::Design;

use super::beliefs::Beliefs;
use crate::{Ledger, Record};

/// The runs that the leader needs, so that an occasional bad one has had its chance to show.
const LEADER_RUNS: usize = 60;
/// The shared seeds on which two designs must agree exactly to tie.
const TIE_RUNS: usize = 20;
/// The lead that is clear, in standard deviations. It is large because it is tested every round.
const CLEAR: f64 = 5.0;
/// The chance of passing validation, or of failing it, that counts as none.
const NO_CHANCE: f64 = 1e-4;

/// Whether every other design ties with the leader, is clearly worse, or clearly breaks a limit.
pub fn is_decided(beliefs: &Beliefs, ledger: &Ledger, leader: &Design) -> bool {
    let record = &ledger.records()[leader];
    if record.count() < LEADER_RUNS {
        return false;
    }
    let at_worst = beliefs.standings(std::slice::from_ref(leader), CLEAR)[0];
    let others = beliefs.known.iter().map(|known| &known.0).filter(|&design| design != leader);
    let others: Vec<Design> = others.cloned().collect();
    let mut at_best = others.iter().zip(beliefs.standings(&others, -CLEAR));
    at_best.all(|(design, standing)| {
        let beaten = standing.value > at_worst.value || standing.chance < NO_CHANCE;
        beaten && at_worst.chance > 1.0 - NO_CHANCE
            || agreements(record, &ledger.records()[design]) >= Some(TIE_RUNS)
    })
}

/// The designs that have never differed from the leader, but have not yet tied with it. The leader
/// comes first if there are any.
pub fn possible_ties(beliefs: &Beliefs, ledger: &Ledger, leader: &Design) -> Vec<Design> {
    let records = ledger.records();
    let open = |design: &&Design| {
        agreements(&records[leader], &records[*design]).is_some_and(|count| count < TIE_RUNS)
    };
    let mut ties: Vec<Design> =
        beliefs.known.iter().map(|known| &known.0).filter(open).cloned().collect();
    if !ties.is_empty() {
        ties.insert(0, leader.clone());
    }
    ties
}

/// On how many seeds two designs scored the same; nothing if they differed on any.
fn agreements(leader: &Record, other: &Record) -> Option<usize> {
    let scores: HashMap<_, _> = leader.runs().collect();
    let mut shared = other.runs().filter_map(|(seed, own)| Some(*scores.get(&seed)? == own));
    shared.try_fold(0, |count, same| same.then_some(count + 1))
}
