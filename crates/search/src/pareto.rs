//! Trade-offs between objectives: fronts of known points, and the search for a simulation's front.

mod corner_tree;
mod explorer;
mod field;
mod front;
mod hypervolume;
mod plan;
mod rays;
mod search;

pub use field::{Candidate, Status};
pub use front::{Sense, dominates, pareto_front};
pub use hypervolume::hypervolume;
pub use search::{Candidates, Front, FrontProblem, Simulator, Tell, search_front};
