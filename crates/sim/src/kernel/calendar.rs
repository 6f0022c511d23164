//! The event list and priority queues: a tournament tree, whose nodes hold their lesser child.
//!
//! A change replays one path from a leaf to the root. Unlike in a heap, that path is known in
//! advance, so no branch depends on a random time, and an event can be cancelled where it stands.

use std::hint::select_unpredictable;

use super::NONE;

/// Keys order by their first half, and then by their second. The first is below `u64::MAX`.
pub(super) type Key = (u64, u64);

/// The key of a slot without an event, which is later than any.
const NEVER: Key = (u64::MAX - 1, u64::MAX);

#[derive(Debug, Default)]
pub(super) struct Calendar {
    /// The root is at 1, and the second half are the slots.
    nodes: Vec<Key>,
    vacant: Vec<u32>,
    /// A slot that is free but still holds its key: the next event will probably overwrite it.
    stale: u32,
}

impl Calendar {
    pub fn restart(&mut self) {
        self.nodes.clear();
        self.nodes.extend([NEVER; 2]);
        self.vacant.clear();
        self.stale = 0;
    }

    pub fn len(&self) -> usize {
        self.nodes.len() / 2 - self.vacant.len() - usize::from(self.stale != NONE)
    }

    /// Adds a key, and returns its slot.
    #[inline(always)]
    pub fn insert(&mut self, key: Key) -> u32 {
        let slot = std::mem::replace(&mut self.stale, NONE);
        if slot == NONE {
            return self.insert_apart(key);
        }
        self.replay(slot, key);
        slot
    }

    #[inline(never)]
    fn insert_apart(&mut self, key: Key) -> u32 {
        let slot = self.vacant.pop().unwrap_or_else(|| self.grow());
        self.replay(slot, key);
        slot
    }

    #[inline(always)]
    pub fn remove(&mut self, slot: u32) {
        self.tidy();
        self.stale = slot;
    }

    #[inline(always)]
    pub fn least(&mut self) -> Key {
        self.tidy();
        self.nodes[1]
    }

    #[inline(always)]
    fn tidy(&mut self) {
        if self.stale != NONE {
            let slot = std::mem::replace(&mut self.stale, NONE);
            self.replay(slot, NEVER);
            self.vacant.push(slot);
        }
    }

    #[inline(always)]
    fn replay(&mut self, slot: u32, mut key: Key) {
        let nodes = &mut self.nodes[..];
        // The length is a power of two, so masking changes no index, but it spares the bounds checks.
        let Some(mask) = nodes.len().checked_sub(1) else { return };
        let mut node = (nodes.len() / 2 + slot as usize) & mask;
        nodes[node] = key;
        while node > 1 {
            let rival = nodes[(node ^ 1) & mask];
            // Written half by half, this compiles to conditional moves and not to a branch.
            let wins = rival.0 < key.0 + u64::from(rival.1 < key.1);
            key = (rival.0.min(key.0), select_unpredictable(wins, rival.1, key.1));
            node = (node / 2) & mask;
            nodes[node] = key;
        }
    }

    /// Doubles the slots, and returns one of the new ones.
    #[cold]
    fn grow(&mut self) -> u32 {
        let slots = self.nodes.len() / 2;
        self.nodes.resize(4 * slots, NEVER);
        self.nodes.copy_within(slots..2 * slots, 2 * slots);
        for node in (1..2 * slots).rev() {
            self.nodes[node] = self.nodes[2 * node].min(self.nodes[2 * node + 1]);
        }
        self.vacant.extend((slots as u32 + 1..2 * slots as u32).rev());
        slots as u32
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_least_key_is_that_of_a_plain_list(steps in prop::collection::vec((0..10_u8, (0..9_u64, 0..300_u64)), 0..300)) {
            let (mut calendar, mut list) = (Calendar::default(), Vec::new());
            calendar.restart();
            for (action, key) in steps {
                if action < 5 {
                    list.push((key, calendar.insert(key)));
                } else if action < 8 && !list.is_empty() {
                    calendar.remove(list.swap_remove(key.1 as usize % list.len()).1);
                } else {
                    prop_assert_eq!(calendar.least(), list.iter().map(|it| it.0).min().unwrap_or(NEVER));
                }
                prop_assert_eq!(calendar.len(), list.len());
            }
        }
    }
}
