//! The random inputs of the problems.

use simprove_core::random::{Stream, StreamKey};

/// The streams of one replication. Inputs on separate streams stay aligned between points.
#[derive(Clone, Copy)]
pub struct Streams {
    pub key: StreamKey,
    pub seed: u64,
}

impl Streams {
    pub fn open(self, index: u64) -> Stream {
        self.key.nth(index).stream(self.seed)
    }
}

/// An exponential number with mean 1.
#[inline]
pub fn exponential(stream: &mut Stream) -> f64 {
    -libm::log(stream.uniform())
}

/// A gamma number with scale 1, by Marsaglia and Tsang (2000), "A simple method for generating
/// gamma variables".
pub fn gamma(stream: &mut Stream, shape: f64) -> f64 {
    if shape < 1.0 {
        return gamma(stream, shape + 1.0) * libm::pow(stream.uniform(), 1.0 / shape);
    }
    let d = shape - 1.0 / 3.0;
    let c = 1.0 / (9.0 * d).sqrt();
    loop {
        let z = stream.normal();
        let root = 1.0 + c * z;
        let v = root * root * root;
        let u = stream.uniform();
        let squeezed = u < 1.0 - 0.0331 * (z * z) * (z * z);
        if v > 0.0 && (squeezed || libm::log(u) < 0.5 * z * z + d * (1.0 - v + libm::log(v))) {
            return d * v;
        }
    }
}

/// A Poisson number with a small mean, by inversion.
#[inline]
pub fn poisson(stream: &mut Stream, mean: f64) -> usize {
    let (mut left, mut mass, mut count) = (stream.uniform(), libm::exp(-mean), 0);
    while left > mass && mass > 0.0 {
        left -= mass;
        count += 1;
        mass *= mean / count as f64;
    }
    count
}
