//! Problems whose replication is one formula.

use libm::{lgamma, log};

use crate::draws::{Streams, exponential, gamma};

pub fn sphere(x: &[f64], streams: Streams) -> [f64; 2] {
    [x[0] * x[0] + x[1] * x[1] + streams.open(0).normal(), 0.0]
}

/// Units cost 5, sell for 9 and are worth 1 if left. P(demand > d) = (1 + d²)^−20.
pub fn newsvendor(x: &[f64], streams: Streams) -> [f64; 2] {
    let demand = libm::expm1(exponential(&mut streams.open(0)) / 20.0).sqrt();
    [9.0 * x[0].min(demand) + (x[0] - demand).max(0.0) - 5.0 * x[0], 0.0]
}

/// The log-likelihood of V ~ Gamma(x2) and U ~ Gamma(x1 V), for data drawn at (2, 5).
pub fn gamma_likelihood(x: &[f64], streams: Streams) -> [f64; 2] {
    let v = gamma(&mut streams.open(0), 5.0);
    let u = gamma(&mut streams.open(1), 2.0 * v);
    let log_density = |at: f64, shape: f64| (shape - 1.0) * log(at) - at - lgamma(shape);
    [log_density(u, x[0] * v) + log_density(v, x[1]), 0.0]
}

/// Thirty customers each buy a whole unit of any product whose stock is above 0. All prices are
/// equal, so their random tastes cancel.
pub fn substitution(x: &[f64], _: Streams) -> [f64; 2] {
    let sold = x.iter().map(|stock| stock.ceil()).sum::<f64>().min(30.0);
    [9.0 * sold - 5.0 * x.iter().sum::<f64>(), 0.0]
}

/// The total capacity, and whether demand passes it anywhere.
pub fn facilities(x: &[f64], streams: Streams) -> [f64; 2] {
    // The Cholesky factor of the covariances [2000 1500 500; 1500 2000 750; 500 750 2000].
    let l11 = 2000f64.sqrt();
    let (l21, l31) = (1500.0 / l11, 500.0 / l11);
    let l22 = (2000.0 - l21 * l21).sqrt();
    let l32 = (750.0 - l31 * l21) / l22;
    let l33 = (2000.0 - l31 * l31 - l32 * l32).sqrt();
    let mut stream = streams.open(0);
    loop {
        let [a, b, c] = [(); 3].map(|()| stream.normal());
        let demands = [l11 * a, l21 * a + l22 * b, l31 * a + l32 * b + l33 * c].map(|d| 100.0 + d);
        if demands.iter().all(|&demand| demand >= 0.0) {
            let short = demands.iter().zip(x).any(|(demand, capacity)| demand > capacity);
            return [x.iter().sum(), f64::from(short)];
        }
    }
}
