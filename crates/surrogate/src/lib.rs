//! Space-filling designs, Gaussian processes and sensitivity analysis.
//!
//! Points are passed as one slice, a point after another: `points[i * dimensions + j]`.

mod design;
mod gp;

pub use design::{latin_hypercube, latin_hypercube_from};
pub use gp::{
    Axis, Data, FitOptions, GaussianProcess, Hyperparameters, Kernel, LengthPrior, MAX_POINTS,
    Prediction,
};
