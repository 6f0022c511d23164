//! Space-filling designs, Gaussian processes and sensitivity analysis.
//!
//! Points are passed as one slice, a point after another: `points[i * dimensions + j]`.

mod design;
mod gp;
mod points;
mod response;
mod runs;
mod sensitivity;
mod surrogate;
mod warp;

pub use design::{latin_hypercube, latin_hypercube_from, spanning_hypercube};
pub use gp::{
    Axis, Data, FitOptions, GaussianProcess, Hyperparameters, Kernel, LengthPrior, MAX_INPUTS,
    MAX_POINTS, Prediction,
};
pub use gp::{Joint, SeedBlock, SeededProcess, SeededScales};
pub use points::{point_of, read_points};
pub use response::{Accuracy, Forecast, Response};
pub use runs::Runs;
pub use sensitivity::{Contour, Effect, Sensitivity, sensitivity};
pub use surrogate::Surrogate;
pub use warp::Warp;
