//! Writing a run pair.

use std::path::{Path, PathBuf};

use serde_json::{Map, json};
use simprove_core::{Result, table, text};

use super::read::manifest_path;
use super::{BLANK, Manifest, Run, is_blank};
use crate::progress::Series;
use crate::{Bootstrap, Measure};

impl Run {
    /// Adds to the manifest what only the rows can tell: their number, their checksum, and the
    /// interval for each random solver's mean final value.
    pub fn sealed(mut self) -> Result<Self> {
        let mut intervals = Map::new();
        if self.manifest.shard().is_none() {
            let series = Series::unchecked(&self, &Measure::default())?;
            let bootstrap =
                Bootstrap::new(self.manifest.get("seed").as_u64().unwrap_or(0), 10_000, 0.95)?;
            for solver in self.solvers.iter().filter(|solver| self.traces_of(solver).len() > 1) {
                let traces = self.traces_of(solver).iter();
                let finals: Vec<f64> =
                    traces.map(|trace| series.value(trace.rows.end - 1)).collect();
                let mut entry = json!(bootstrap.interval(&finals)?);
                entry["metric"] = series.metric.clone().into();
                entry["n_macroreps"] = finals.len().into();
                intervals.insert(solver.clone(), entry);
            }
        }
        self.manifest.set("bootstrap", intervals);
        self.manifest.set("format", Manifest::FORMAT);
        self.manifest.set("rows", self.rows());
        self.manifest.set("checksum", self.checksum_text());
        Ok(self)
    }

    /// Writes the rows to `csv` and the manifest beside it, and returns the manifest's path.
    pub fn write(&self, csv: &Path) -> Result<PathBuf> {
        let columns: Vec<(&str, &[f64])> = self.columns().collect();
        let labels = ["scenario", "scenario_hash", "model", "macrorep"];
        let header: Vec<&str> = labels.into_iter().chain(columns.iter().map(|c| c.0)).collect();
        let hash = self.manifest.get("scenario_hash").as_str().unwrap_or("");
        let hash = hash.get(..16).unwrap_or(hash);
        let is_count: Vec<bool> = columns
            .iter()
            .map(|c| ["iterations", "sp_calls", "runs", "designs", "failures"].contains(&c.0))
            .collect();
        table::write(csv, &header, |out| {
            for trace in &self.traces {
                for row in trace.rows.clone() {
                    out.text(self.manifest.scenario()).text(hash);
                    out.text(&self.solvers[trace.solver]).whole(trace.macrorep);
                    for ((_, cells), &is_count) in columns.iter().zip(&is_count) {
                        match cells.get(row).copied().unwrap_or(BLANK) {
                            cell if is_blank(cell) => out.empty(),
                            cell if is_count && cell == cell as u64 as f64 => {
                                out.whole(cell as u64)
                            }
                            cell => out.number(cell),
                        };
                    }
                    out.end_row()?;
                }
            }
            Ok(())
        })?;
        let path = manifest_path(csv);
        text::write_whole(&path, |file| Ok(serde_json::to_writer_pretty(file, &self.manifest)?))?;
        Ok(path)
    }
}
