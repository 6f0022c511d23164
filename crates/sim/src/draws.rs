//! A distribution with a stream of its own.

use simprove_core::distribution::Distribution;
use simprove_core::random::Stream;

const BLOCK: usize = 32;

/// Successive draws of a distribution. They are those of [`Distribution::sample`], but made a
/// block at a time, so that the next event never waits for one.
#[derive(Clone, Debug)]
pub struct Draws {
    distribution: Distribution,
    stream: Stream,
    block: [f64; BLOCK],
    used: usize,
}

impl Draws {
    pub(crate) fn new(distribution: Distribution, stream: Stream) -> Self {
        Self { distribution, stream, block: [0.0; BLOCK], used: BLOCK }
    }

    /// The next draw.
    #[inline(always)]
    pub fn draw(&mut self) -> f64 {
        if self.used == BLOCK {
            self.refill();
        }
        self.used += 1;
        self.block[(self.used - 1) % BLOCK]
    }

    #[cold]
    fn refill(&mut self) {
        let mut stream = self.stream.clone();
        self.block.fill_with(|| self.distribution.sample(&mut stream));
        (self.stream, self.used) = (stream, 0);
    }
}
