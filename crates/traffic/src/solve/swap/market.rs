//! How much each swap should move: the equilibrium over the paths that are known.

use super::{Batch, ByKey, knob};
use crate::Workers;
use crate::solve::averaging::line_search;
use crate::solve::roads::{Roads, cancel_shared};

/// Two sets of links between which flow can be moved without breaking any path.
#[derive(Clone, Copy)]
struct Swap {
    /// The links of side 0 start here and those of side 1 follow, up to the last bound.
    bounds: [u32; 3],
    /// The flow that can leave each side.
    room: [f64; 2],
    /// The flow moved from side 0 to side 1; negative for the other way.
    moved: f64,
}

impl Swap {
    #[inline]
    fn sides<'a>(&self, links: &'a [u32]) -> (&'a [u32], &'a [u32]) {
        let [start, middle, end] = self.bounds.map(|bound| bound as usize);
        (&links[start..middle], &links[middle..end])
    }

    /// The sum of `values` on side 0, less that on side 1.
    #[inline]
    fn difference(&self, links: &[u32], values: &[f64]) -> f64 {
        let sum = |side: &[u32]| side.iter().map(|&link| values[link as usize]).sum::<f64>();
        let (from, to) = self.sides(links);
        sum(from) - sum(to)
    }

    /// The most that the trips would gain at this saving for each.
    #[inline]
    fn excess(&self, saving: f64) -> f64 {
        (saving * (self.room[0] - self.moved)).max(-saving * (self.room[1] + self.moved))
    }

    /// Adds to `moved`, landing exactly on a limit that it reaches, so that paths become empty.
    #[inline]
    fn advance(&mut self, amount: f64) {
        self.moved = if amount >= self.room[0] - self.moved {
            self.room[0]
        } else if amount <= -self.room[1] - self.moved {
            -self.room[1]
        } else {
            (self.moved + amount).clamp(-self.room[1], self.room[0])
        };
    }
}

pub(super) struct Market {
    swaps: Vec<Swap>,
    links: Vec<u32>,
    link_count: usize,
    known: ByKey,
}

impl Market {
    pub fn new(link_count: usize) -> Self {
        Self { swaps: Vec::new(), links: Vec::new(), link_count, known: ByKey::default() }
    }

    /// Merges the offers of all batches into swaps.
    pub fn collect(&mut self, batches: &mut [Batch], workers: &Workers) {
        self.known.clear();
        self.swaps.clear();
        self.links.clear();
        let mut firsts = Vec::with_capacity(batches.len());
        for batch in batches.iter_mut() {
            firsts.push(self.swaps.len() as u32);
            for offer in &mut batch.offers {
                offer.swap = *self.known.entry(offer.key).or_insert_with(|| {
                    self.swaps.push(Swap { bounds: [0; 3], room: [0.0; 2], moved: 0.0 });
                    self.swaps.len() as u32 - 1
                });
                let room = &mut self.swaps[offer.swap as usize].room;
                *room = [room[0] + offer.room[0], room[1] + offer.room[1]];
            }
        }
        // The batch that first offered a swap spells out its links.
        let scratch = || (Vec::new(), Vec::new(), vec![0; self.link_count]);
        let batches = batches.iter().zip(firsts);
        let spelt = workers.map(batches, scratch, |(from, to, counts), (batch, first)| {
            let (mut links, mut lengths) = (Vec::new(), Vec::new());
            for offer in batch.offers.iter().filter(|offer| offer.swap >= first) {
                batch.routes[offer.lane as usize].since_parting(offer.ends, from, to);
                cancel_shared(from, to, counts);
                lengths.push([from.len() as u32, to.len() as u32]);
                links.append(from);
                links.append(to);
            }
            (links, lengths)
        });
        let mut swaps = self.swaps.iter_mut();
        for (links, lengths) in spelt {
            let mut start = self.links.len() as u32;
            for ([from, to], swap) in lengths.into_iter().zip(&mut swaps) {
                swap.bounds = [start, start + from, start + from + to];
                start += from + to;
            }
            self.links.extend(links);
        }
    }

    /// For each swap, the part of each side's room that moves.
    pub fn parts(&self) -> Vec<[f64; 2]> {
        let part = |moved: f64, room: f64| if moved > 0.0 { moved / room } else { 0.0 };
        let parts = |swap: &Swap| [part(swap.moved, swap.room[0]), part(-swap.moved, swap.room[1])];
        self.swaps.iter().map(parts).collect()
    }

    /// Moves flow until little of the `excess` cost is left among the known paths.
    pub fn clear(&mut self, roads: &mut Roads, gap: f64, excess: f64) -> String {
        let enough = excess * knob("TOL", 0.02);
        let (mut rounds, mut inner) = (0, 0);
        let mut left = 0.0;
        while rounds < knob("ROUNDS", 8.0) as usize {
            rounds += 1;
            if gap > knob("EXACT", 1e-3) {
                left = self.sweep(roads);
                if left < excess * knob("TOL0", 0.1) {
                    break;
                }
            } else {
                let n;
                (left, n) = self.newton(roads, enough);
                inner += n;
                if n <= 1 {
                    break;
                }
            }
        }
        format!(
            "links {} rounds {rounds} inner {inner} left {:.1e}",
            self.links.len(),
            left / excess
        )
    }

    fn sweep(&mut self, roads: &mut Roads) -> f64 {
        let mut left = 0.0;
        for swap in &mut self.swaps {
            let (from, to) = swap.sides(&self.links);
            let excess = swap.excess(swap.difference(&self.links, &roads.costs));
            left += excess;
            if excess > 0.0 {
                let (least, most) = (-swap.room[1] - swap.moved, swap.room[0] - swap.moved);
                swap.advance(roads.balance(from, to, least, most));
            }
        }
        left
    }

    fn newton(&mut self, roads: &mut Roads, enough: f64) -> (f64, usize) {
        let before: Vec<f64> = self.swaps.iter().map(|swap| swap.moved).collect();
        let mut costs = roads.costs.clone();
        let slopes = &roads.slopes;
        let omega = knob("OMEGA", 1.3);
        let inverse: Vec<f64> = self
            .swaps
            .iter()
            .map(|swap| {
                let (from, to) = swap.sides(&self.links);
                omega / (roads.cost_and_slope(from).1 + roads.cost_and_slope(to).1).max(1e-300)
            })
            .collect();
        let (mut left, mut n) = (0.0, 0);
        let limit = knob("INNER", 30.0) as usize;
        while n < limit {
            n += 1;
            left = 0.0;
            for (swap, inverse) in self.swaps.iter_mut().zip(&inverse) {
                let saving = swap.difference(&self.links, &costs);
                left += swap.excess(saving);
                let old = swap.moved;
                swap.advance(saving * inverse);
                let amount = swap.moved - old;
                if amount != 0.0 {
                    let (from, to) = swap.sides(&self.links);
                    from.iter()
                        .for_each(|&link| costs[link as usize] -= amount * slopes[link as usize]);
                    to.iter()
                        .for_each(|&link| costs[link as usize] += amount * slopes[link as usize]);
                }
            }
            if left < enough {
                break;
            }
        }
        let mut point = roads.flows.clone();
        for (swap, old) in self.swaps.iter().zip(&before) {
            let (from, to) = swap.sides(&self.links);
            let amount = swap.moved - old;
            from.iter().for_each(|&link| point[link as usize] -= amount);
            to.iter().for_each(|&link| point[link as usize] += amount);
        }
        for (link, flow) in point.into_iter().enumerate() {
            if flow != roads.flows[link] {
                roads.set(link, flow);
            }
        }
        let _ = line_search;
        (left, n)
    }
}
