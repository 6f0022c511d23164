//! Road networks, traffic assignment and its certifier.
//!
//! A [`Scenario`] is a [`Network`] with its [`Demand`]. [`assign`] finds its equilibrium and has the
//! [`Certifier`] score it; the certifier scores anybody else's flows in the same way. Each
//! [`Solver`] can also be run under a [`Budget`], reporting a [`Checkpoint`] for every iteration.
//!
//! ```
//! use simprove_traffic::{AssignOptions, Scenario, Workers, assign};
//! let braess = Scenario::builtin("braess")?;
//! let found = assign(&braess, &AssignOptions::default(), None, Workers::ONE, &mut |_| Ok(()))?;
//! assert!(found.result.certificate.relative_gap < 1e-10);
//! assert!((found.flows()[2] - 2.0).abs() < 1e-6);
//! # Ok::<(), simprove_core::Error>(())
//! ```

mod assign;
mod certify;
mod cost;
mod demand;
mod fetch;
mod files;
mod generate;
mod graph;
mod loading;
mod model;
mod network;
mod routes;
mod scenario;
mod solve;
mod sum;
mod workers;

pub use assign::{
    AssignOptions, AssignResult, Assignment, CertifyResult, Description, LoadedLink, Progress,
    assign,
};
pub use certify::{Bound, Certificate, Certifier, CertifyOptions, PathFlow};
pub use demand::Demand;
pub use fetch::{Fetched, PUBLIC_NETWORKS, PublicNetwork};
pub use files::{Factors, Flows, read_demand, read_flows, read_network, write_tntp};
pub use generate::generate_city;
pub use model::TrafficModel;
pub use network::{Header, Link, MAX_LINKS, MAX_NODES, MAX_ZONES, Network};
pub use scenario::{RouteChoice, Scenario};
pub use solve::{Budget, Checkpoint, Observer, Paradigm, RunOptions, Solver};
pub use workers::Workers;
