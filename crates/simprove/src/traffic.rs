//! Road networks, traffic assignment and its certifier.

use std::path::Path;

use simprove_core::Result;
pub use simprove_traffic::*;

use crate::{Stored, folder};

impl Stored for AssignResult {
    const FORMAT: &str = "simprove-assign";
    const VERSION: u32 = 1;
}

impl Stored for CertifyResult {
    const FORMAT: &str = "simprove-certify";
    const VERSION: u32 = 1;
}

/// Writes `flows.csv` and `result.json` into a folder that holds no results yet.
pub fn save(assignment: &Assignment, out: &Path) -> Result<()> {
    folder::claim(out)?;
    assignment.write_flows(&out.join("flows.csv"))?;
    folder::save_result(out, &assignment.result)
}
