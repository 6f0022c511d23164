//! Gamma draws by Marsaglia and Tsang (2000), "A simple method for generating gamma variables".

use super::{MoreBits, standard_normal};
use crate::random::{GOLDEN_GAMMA, mix, unit_interval};

/// The gamma distribution of scale 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct StandardGamma {
    shape: f64,
    d: f64,
    c: f64,
}

impl StandardGamma {
    pub fn new(shape: f64) -> Self {
        let d = if shape < 1.0 { shape + 1.0 } else { shape } - 1.0 / 3.0;
        Self { shape, d, c: 1.0 / (9.0 * d).sqrt() }
    }

    pub fn shape(&self) -> f64 {
        self.shape
    }

    pub fn at(&self, bits: u64) -> f64 {
        let draw = self.of_shape_above_one(bits);
        if self.shape < 1.0 { draw * libm::exp(self.log_shrinkage(bits)) } else { draw }
    }

    /// This distribution's draw over another's, formed so that two tiny draws do not give 0 / 0.
    pub fn ratio(&self, bits: u64, other: &Self, other_bits: u64) -> f64 {
        let ratio = self.of_shape_above_one(bits) / other.of_shape_above_one(other_bits);
        let shrinkage = self.log_shrinkage(bits) - other.log_shrinkage(other_bits);
        if shrinkage == 0.0 { ratio } else { ratio * libm::exp(shrinkage) }
    }

    /// A draw of shape a below 1 is one of shape a + 1 times U^(1/a).
    fn log_shrinkage(&self, bits: u64) -> f64 {
        if self.shape >= 1.0 {
            return 0.0;
        }
        libm::log(unit_interval(mix(bits.wrapping_sub(GOLDEN_GAMMA)))) / self.shape
    }

    /// At least 95% of first tries are accepted, so that similar shapes give similar draws.
    #[inline]
    fn of_shape_above_one(&self, bits: u64) -> f64 {
        let (mut normal_bits, mut more) = (bits, MoreBits(bits));
        loop {
            let x = standard_normal(normal_bits);
            let root = 1.0 + self.c * x;
            let (v, square, u) = (root * root * root, x * x, more.uniform());
            if v > 0.0
                && (u < 1.0 - 0.0331 * square * square
                    || libm::log(u) < 0.5 * square + self.d * (1.0 - v + libm::log(v)))
            {
                return self.d * v;
            }
            normal_bits = more.bits();
        }
    }
}
