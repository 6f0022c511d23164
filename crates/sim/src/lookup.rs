//! Looking a user's name up among many.

use indexmap::IndexMap;
use simprove_core::{Result, names};

/// Like [`names::find`], but in constant time when the name is spelt exactly.
pub fn find<T>(what: &str, name: &str, known: &IndexMap<String, T>) -> Result<usize> {
    match known.get_index_of(name) {
        Some(found) => Ok(found),
        None => names::find(what, name, &known.keys().collect::<Vec<_>>()),
    }
}
