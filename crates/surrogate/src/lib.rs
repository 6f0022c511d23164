//! Space-filling designs, Gaussian processes and sensitivity analysis.
