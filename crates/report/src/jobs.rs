//! The report of each kind of result.

mod assign;
mod compare;
mod optimize;
mod pareto;
mod parts;
mod profile;
mod run;
mod surrogate;

use simprove::Saved;

use crate::Report;
pub use pareto::Front;

impl From<&Saved> for Report {
    fn from(saved: &Saved) -> Self {
        match saved {
            Saved::Optimize(result) => Self::from(&**result),
            Saved::Run(result) => Self::from(&**result),
            Saved::Compare(result) => Self::from(&**result),
            Saved::Select(result) => Self::from(&**result),
            Saved::Bench(result) => Self::from(&**result),
            Saved::Profile(result) => Self::from(&**result),
            Saved::Pareto(result) => Self::from(&**result),
            Saved::Surrogate(result) => Self::from(&**result),
            Saved::Assign(result) => Self::from(&**result),
            Saved::Certify(result) => Self::from(&**result),
        }
    }
}
