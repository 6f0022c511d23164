//! Means with intervals, and the quantile functions behind them.

mod estimate;
mod quantiles;

pub use estimate::{Confidence, Estimate, Moments};
pub use quantiles::{
    normal_cdf, normal_quantile, quantile_of_sorted, share_upper_bound, t_cdf, t_quantile,
};
