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

    /// Reads it from a file of at most 4 GB.
    fn load(path: &Path) -> Result<Self> {
        Self::from_json(&text::read(path, 4096)?, &Place::file(path))
    }
}
