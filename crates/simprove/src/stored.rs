//! Results that are saved, and opened again by any later version.

use std::path::Path;

use serde::de::DeserializeOwned;
use simprove_core::{Place, Result, json, text};

/// A result with a `format` key that names its kind and version.
pub trait Stored: DeserializeOwned {
    /// The kind, such as `simprove-optimize`.
    const FORMAT: &str;
    /// The newest version that this program writes and reads.
    const VERSION: u32;

    /// The value of the `format` key.
    fn format() -> String {
        format!("{}-v{}", Self::FORMAT, Self::VERSION)
    }

    /// Reads it from JSON that came from `place`.
    fn from_json(json: &str, place: &Place) -> Result<Self> {
        json::read_versioned(json, Self::FORMAT, Self::VERSION, place)
    }
}

impl Saved {
    /// Reads a `result.json` of at most 4 GB.
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_json(&text::read(path, 4096)?, &Place::file(path))
    }
}

macro_rules! saved {
    ($($(#[$doc:meta])* $variant:ident($result:ty),)*) => {
        /// The result of any job.
        #[derive(Clone, Debug)]
        pub enum Saved {
            $($(#[$doc])* $variant(Box<$result>),)*
        }

        $(impl From<$result> for Saved {
            fn from(result: $result) -> Self {
                Self::$variant(Box::new(result))
            }
        })*

        impl Saved {
            /// Reads whichever result the `format` key names.
            pub fn from_json(json: &str, place: &Place) -> Result<Self> {
                #[derive(serde::Deserialize)]
                struct Head {
                    format: String,
                }
                let format = serde_json::from_str(json).map_or(String::new(), |head: Head| head.format);
                $(if format.rsplit_once("-v").is_some_and(|kind| kind.0 == <$result as Stored>::FORMAT) {
                    return <$result>::from_json(json, place).map(Self::from);
                })*
                Err(place.error("this is not a whole result of simprove").fix("check the path"))
            }
        }
    };
}

saved! {
    /// Of `optimize`.
    Optimize(crate::OptimizationResult),
    /// Of `run`.
    Run(crate::RunResult),
    /// Of `compare`.
    Compare(crate::Comparison),
    /// Of `select_best`.
    Select(crate::SelectionResult),
    /// Of `bench`.
    Bench(crate::bench::BenchResult),
    /// Of `profile`.
    Profile(simprove_profiles::Analysis),
    /// Of `pareto`.
    Pareto(crate::ParetoResult),
    /// Of `surrogate`.
    Surrogate(crate::SurrogateResult),
    /// Of `assign`.
    Assign(crate::traffic::AssignResult),
    /// Of `certify`.
    Certify(crate::traffic::CertifyResult),
}
