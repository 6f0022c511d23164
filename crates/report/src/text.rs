//! Results as text for a terminal: one function for each job.

mod bench;
mod check;
mod compare;
mod fit;
mod optimize;
mod page;
mod pareto;
mod run;
mod surrogate;
mod traffic;

use simprove::core::Place;
use simprove::{Result, Saved};

pub use bench::{bench, profile, suite};
pub use check::{check, list};
pub use compare::{compare, selection};
pub use fit::fit;
pub use optimize::{fate, gain, optimize};
pub use page::{Page, Table};
pub use pareto::pareto;
pub use run::run;
pub use surrogate::surrogate;
pub(crate) use traffic::{aim, named_scores};
pub use traffic::{assign, certify, fetched};

/// The text for the JSON of any result.
pub fn any(json: &str) -> Result<String> {
    Ok(match Saved::from_json(json, &Place::default())? {
        Saved::Optimize(result) => optimize(&result),
        Saved::Run(result) => run(&result),
        Saved::Compare(result) => compare(&result),
        Saved::Select(result) => selection(&result),
        Saved::Bench(result) => bench(&result),
        Saved::Profile(result) => profile(&result),
        Saved::Pareto(result) => pareto(&result),
        Saved::Surrogate(result) => surrogate(&result),
        Saved::Assign(result) => assign(&result),
        Saved::Certify(result) => certify(&result),
    })
}
