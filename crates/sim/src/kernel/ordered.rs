//! A priority queue of numbers that is quickest when it is short, as most event lists are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Up to this many keys, shifting a sorted array beats a heap.
const FRONT: usize = 48;

/// Keys, smallest first. Every operation takes O(log n).
#[derive(Clone, Debug)]
pub(crate) struct Ordered {
    /// The smallest keys, descending.
    front: [u128; FRONT],
    in_front: usize,
    /// The others, none smaller than any in front.
    rest: BinaryHeap<Reverse<u128>>,
}

impl Default for Ordered {
    fn default() -> Self {
        Self { front: [0; FRONT], in_front: 0, rest: BinaryHeap::new() }
    }
}

impl Ordered {
    #[inline(always)]
    pub fn push(&mut self, key: u128) {
        if self.in_front >= FRONT || self.rest.peek().is_some_and(|least| key > least.0) {
            return self.push_far(key);
        }
        let mut place = self.in_front;
        self.in_front += 1;
        while place > 0 && self.front[place - 1] < key {
            self.front[place] = self.front[place - 1];
            place -= 1;
        }
        self.front[place] = key;
    }

    #[inline(never)]
    fn push_far(&mut self, key: u128) {
        if self.in_front < FRONT || key > self.front[0] {
            return self.rest.push(Reverse(key));
        }
        self.rest.push(Reverse(self.front[0]));
        let place = self.front.partition_point(|&other| other > key).max(1) - 1;
        self.front.copy_within(1..=place, 0);
        self.front[place] = key;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<u128> {
        let Some(&key) = self.front.get(self.in_front.wrapping_sub(1)) else {
            return self.pop_far();
        };
        self.in_front -= 1;
        Some(key)
    }

    #[inline(never)]
    fn pop_far(&mut self) -> Option<u128> {
        self.rest.pop().map(|least| least.0)
    }

    #[inline]
    pub fn peek(&self) -> Option<u128> {
        let front = self.front.get(self.in_front.wrapping_sub(1));
        front.or_else(|| self.rest.peek().map(|least| &least.0)).copied()
    }

    pub fn len(&self) -> usize {
        self.in_front + self.rest.len()
    }

    pub fn clear(&mut self) {
        self.in_front = 0;
        self.rest.clear();
    }

    pub fn retain(&mut self, mut keep: impl FnMut(u128) -> bool) {
        let mut kept = 0;
        for i in 0..self.in_front {
            self.front[kept] = self.front[i];
            kept += usize::from(keep(self.front[i]));
        }
        self.in_front = kept;
        self.rest.retain(|key| keep(key.0));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn keys_leave_as_they_would_a_heap(steps in prop::collection::vec((0..10_u8, 0..300_u128), 0..900)) {
            let (mut ordered, mut heap) = (Ordered::default(), BinaryHeap::new());
            for (action, key) in steps {
                if action < 7 {
                    ordered.push(key);
                    heap.push(Reverse(key));
                } else if key < 6 {
                    ordered.retain(|other| other % 3 != 0);
                    heap.retain(|other| other.0 % 3 != 0);
                } else {
                    prop_assert_eq!(ordered.pop(), heap.pop().map(|least| least.0));
                }
                prop_assert_eq!((ordered.len(), ordered.peek()), (heap.len(), heap.peek().map(|least| least.0)));
            }
        }
    }
}
