//! Collecting rows, in any order, into a run.

use indexmap::IndexSet;
use simprove_core::random::{StreamKey, mix};
use simprove_core::{Error, Place, Result, text};

use super::{BLANK, Manifest, Run, Trace, is_blank};

/// A run under construction.
pub struct Builder {
    manifest: Manifest,
    pub(super) place: Place,
    names: Vec<String>,
    keys: Vec<u64>,
    columns: Vec<Result<Vec<f64>>>,
    solvers: IndexSet<String>,
    traces: IndexSet<(usize, u64)>,
    /// The trace of each row.
    owners: Vec<u32>,
    /// The hash of the latest row's solver and macroreplication.
    trace_key: u64,
    checksum: u64,
}

impl Builder {
    /// The most rows of one run.
    pub const MAX_ROWS: usize = 200_000_000;
    /// The most solvers of one run.
    pub const MAX_SOLVERS: usize = 1000;

    /// Starts a run with these numeric columns, one of them `feasible`.
    pub fn new<S: AsRef<str>>(manifest: Manifest, columns: &[S]) -> Self {
        let names: Vec<String> = columns.iter().map(|name| name.as_ref().into()).collect();
        Self {
            manifest,
            place: Place::default(),
            keys: names.iter().map(|name| StreamKey::new(&name.to_lowercase()).bits()).collect(),
            columns: vec![Ok(Vec::new()); names.len()],
            names,
            solvers: IndexSet::new(),
            traces: IndexSet::new(),
            owners: Vec::new(),
            trace_key: 0,
            checksum: 0,
        }
    }

    /// Stops keeping a column. Whoever asks for it gets `reason`.
    pub fn withhold(&mut self, column: usize, reason: Error) {
        self.columns[column] = Err(reason);
    }

    /// Adds a row, with a cell for each column.
    pub fn push(&mut self, solver: &str, macrorep: u64, cells: &[f64]) -> Result<()> {
        let row = self.owners.len();
        if row == Self::MAX_ROWS {
            let cause = format!("the run passes the limit of {}", text::counted(row, "row"));
            return Err(self.place.error(cause).fix("keep fewer checkpoints"));
        }
        let continued = self.owners.last().copied().filter(|&owner| {
            let latest = self.traces[owner as usize];
            latest.1 == macrorep && self.solvers[latest.0] == solver
        });
        let owner = continued.unwrap_or_else(|| {
            self.trace_key = StreamKey::new(solver).nth(macrorep).bits();
            let solver = self.solvers.insert_full(solver.into()).0;
            self.traces.insert_full((solver, macrorep)).0 as u32
        });
        if self.solvers.len() > Self::MAX_SOLVERS {
            return Err(too_many(Self::MAX_SOLVERS, "solver").at(&self.place));
        }
        self.owners.push(owner);
        let mut hash = self.trace_key;
        for ((&cell, column), key) in cells.iter().zip(&mut self.columns).zip(&self.keys) {
            if !cell.is_nan() {
                hash = hash.wrapping_add(mix(key ^ (cell + 0.0).to_bits()));
            }
            if let (Ok(column), false) = (column, is_blank(cell)) {
                column.resize(row, BLANK);
                column.push(cell);
            }
        }
        // Sums do not depend on the order of rows and columns, nor values on how they are spelt.
        self.checksum = self.checksum.wrapping_add(mix(hash));
        Ok(())
    }

    /// The run, with each trace's rows together and in the order given.
    pub fn finish(mut self) -> Result<Run> {
        let mut order: Vec<usize> = (0..self.traces.len()).collect();
        order.sort_by_key(|&trace| self.traces[trace]);
        let mut next_row = vec![0; order.len()];
        self.owners.iter().for_each(|&owner| next_row[owner as usize] += 1);
        let mut traces: Vec<Trace> = Vec::with_capacity(order.len());
        for trace in order {
            let start = traces.last().map_or(0, |previous| previous.rows.end);
            let rows = start..start + std::mem::replace(&mut next_row[trace], start);
            let (solver, macrorep) = self.traces[trace];
            traces.push(Trace { solver, macrorep, rows });
        }
        let mut targets = self.owners;
        for target in &mut targets {
            let next = &mut next_row[*target as usize];
            (*target, *next) = (*next as u32, *next + 1);
        }
        let in_order = targets.is_sorted();
        for column in self.columns.iter_mut().flatten().filter(|column| !column.is_empty()) {
            column.resize(targets.len(), BLANK);
            if !in_order {
                let mut moved = vec![BLANK; targets.len()];
                targets.iter().zip(&*column).for_each(|(&to, &cell)| moved[to as usize] = cell);
                *column = moved;
            }
        }
        let run = Run {
            manifest: self.manifest,
            place: self.place,
            solvers: self.solvers.into_iter().collect(),
            traces,
            columns: self.names.into_iter().zip(self.columns).collect(),
            checksum: self.checksum,
        };
        if run.rows() > 0 && run.column("column", "feasible")?.iter().any(|&f| f != 0.0 && f != 1.0)
        {
            return Err(run
                .error("a row's `feasible` is blank, or neither 1 nor 0")
                .fix(FEASIBLE_FIX));
        }
        Ok(run)
    }
}

pub(super) fn too_many(limit: usize, what: &str) -> Error {
    Error::input(format!("the rows pass the limit of {}", text::counted(limit, what)))
        .fix(format!("check that the right column is read as the {what}"))
}

pub(super) const FEASIBLE_FIX: &str = "write 1 for an answer that was checked and 0 for any other";
