//! Exponential and normal draws by Marsaglia and Tsang (2000), "The ziggurat method for generating
//! random variables". Some 98% of them take one multiplication, where inverting takes a logarithm.

use std::sync::LazyLock;

use super::MoreBits;

const LAYERS: usize = 256;

/// Boxes of equal area under a density that falls from 1 at 0; the lowest includes the tail.
struct Ziggurat {
    /// The width of each box, from the lowest up, and then 0.
    widths: [f64; LAYERS + 1],
    density: fn(f64) -> f64,
    /// A draw beyond this point, made from these bits.
    tail: fn(f64, &mut MoreBits) -> f64,
}

static EXPONENTIAL: LazyLock<Ziggurat> = LazyLock::new(|| {
    let (edge, tail) =
        (7.697_117_470_131_05, |edge, more: &mut MoreBits| edge - libm::log(more.uniform()));
    Ziggurat::new(edge, libm::exp(-edge), |x| libm::exp(-x), |y| -libm::log(y), tail)
});

static NORMAL: LazyLock<Ziggurat> = LazyLock::new(|| {
    use crate::stats::{normal_cdf, normal_quantile};
    let edge = 3.654_152_885_361_009;
    let area = normal_cdf(-edge) * std::f64::consts::TAU.sqrt();
    let tail =
        |edge: f64, more: &mut MoreBits| -normal_quantile(more.uniform() * normal_cdf(-edge));
    Ziggurat::new(edge, area, |x| libm::exp(-x * x / 2.0), |y| (-2.0 * libm::log(y)).sqrt(), tail)
});

impl Ziggurat {
    fn new(
        edge: f64,
        tail_area: f64,
        density: fn(f64) -> f64,
        inverse: fn(f64) -> f64,
        tail: fn(f64, &mut MoreBits) -> f64,
    ) -> Self {
        let (mut widths, mut height) = ([0.0; LAYERS + 1], density(edge));
        let area = edge * height + tail_area;
        (widths[0], widths[1]) = (area / height, edge);
        for layer in 2..LAYERS {
            height += area / widths[layer - 1];
            widths[layer] = inverse(height);
        }
        Self { widths, density, tail }
    }

    /// The lowest byte picks a box, and the highest 52 bits a place in it.
    #[inline(always)]
    fn place(&self, bits: u64) -> (usize, f64) {
        let layer = bits as usize % LAYERS;
        (layer, (bits >> 11 | 1) as i64 as f64 * (self.widths[layer] / (1u64 << 53) as f64))
    }

    #[inline(always)]
    fn at(&self, bits: u64) -> f64 {
        let (layer, x) = self.place(bits);
        if x < self.widths[layer + 1] { x } else { self.near_the_curve(bits) }
    }

    #[cold]
    fn near_the_curve(&self, bits: u64) -> f64 {
        let (mut more, (mut layer, mut x)) = (MoreBits(bits.rotate_left(32)), self.place(bits));
        while x >= self.widths[layer + 1] {
            if layer == 0 {
                return (self.tail)(self.widths[1], &mut more);
            }
            let [low, high] = [layer, layer + 1].map(|layer| (self.density)(self.widths[layer]));
            if low + (high - low) * more.uniform() < (self.density)(x) {
                break;
            }
            (layer, x) = self.place(more.bits());
        }
        x
    }
}

/// The exponential draw with mean 1 that these random bits stand for.
#[inline(always)]
pub fn standard_exponential(bits: u64) -> f64 {
    EXPONENTIAL.at(bits)
}

#[inline(always)]
pub fn standard_normal(bits: u64) -> f64 {
    // The ninth bit is the sign.
    f64::from_bits(NORMAL.at(bits).to_bits() | (bits >> 8) << 63)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;
    use crate::stats::normal_cdf;

    #[test]
    fn the_top_box_has_the_area_of_the_others() {
        for Ziggurat { widths, density, .. } in [&*EXPONENTIAL, &*NORMAL] {
            let top = widths[LAYERS - 1] * (1.0 - density(widths[LAYERS - 1]));
            assert!((top / (widths[0] * density(widths[1])) - 1.0).abs() < 1e-9);
        }
    }

    #[test]
    fn draws_fill_every_part_of_their_distribution_evenly() {
        type Case = (fn(u64) -> f64, fn(f64) -> f64);
        let cases: [Case; 2] =
            [(standard_exponential, |x| (-x).exp()), (standard_normal, normal_cdf)];
        for (draw, cdf) in cases {
            let (mut stream, mut counts) = (Stream::new(1, "ziggurat"), vec![0.0_f64; 10_000]);
            (0..2_000_000).for_each(|_| counts[(cdf(draw(stream.bits())) * 1e4) as usize] += 1.0);
            let chi_square: f64 = counts.iter().map(|count| (count - 200.0).powi(2) / 200.0).sum();
            assert!((chi_square - 1e4).abs() < 4.5 * 2e4_f64.sqrt(), "{chi_square}");
            assert!(counts.iter().all(|count| (count - 200.0).abs() < 75.0));
        }
    }
}
