//! Writing tables whose numbers read back exactly and whose text stays text.

use std::io::{self, Write};
use std::path::Path;

use crate::{Result, Value, text};

/// Writes a table to `path`, whole or not at all. `fill` writes the rows.
pub fn write<S: AsRef<str>>(
    path: &Path,
    header: &[S],
    fill: impl FnOnce(&mut Writer<&mut dyn Write>) -> io::Result<()>,
) -> Result<()> {
    text::write_whole(path, |file| {
        let mut writer = Writer::new(file, header)?;
        fill(&mut writer)?;
        writer.finish().map(drop)
    })
}

/// Writes comma-separated rows, cell by cell: `writer.text("a").number(0.5).end_row()?`.
pub struct Writer<W: Write> {
    out: csv::Writer<W>,
    row: csv::ByteRecord,
}

impl<W: Write> Writer<W> {
    /// Starts a table with its header. Every row must have as many cells.
    pub fn new<S: AsRef<str>>(out: W, header: &[S]) -> io::Result<Self> {
        let mut writer = Self::without_header(out);
        for name in header {
            writer.text(name.as_ref());
        }
        writer.end_row()?;
        Ok(writer)
    }

    /// Writes rows only, to go below a header that is written elsewhere.
    pub fn without_header(out: W) -> Self {
        let out = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        Self { out, row: csv::ByteRecord::new() }
    }

    /// Adds text. If a spreadsheet would take it for a formula, it gets an apostrophe in front,
    /// which [`Row::text`](super::Row::text) takes off again.
    pub fn text(&mut self, text: &str) -> &mut Self {
        if needs_guard(text) { self.cell(&format!("'{text}")) } else { self.cell(text) }
    }

    /// Adds the shortest number that reads back exactly, or `inf`, `-inf` or `nan`.
    pub fn number(&mut self, number: f64) -> &mut Self {
        if number.is_nan() {
            self.cell("nan")
        } else {
            self.cell(zmij::Buffer::new().format(number))
        }
    }

    /// Adds a whole number.
    pub fn whole(&mut self, whole: u64) -> &mut Self {
        self.cell(itoa::Buffer::new().format(whole))
    }

    /// Adds a parameter's value.
    pub fn value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::Int(whole) => self.cell(itoa::Buffer::new().format(*whole)),
            Value::Float(number) => self.number(*number),
            Value::Text(text) => self.text(text),
            Value::Bool(_) | Value::Other(_) => self.text(&value.to_string()),
        }
    }

    /// Adds an empty cell.
    pub fn empty(&mut self) -> &mut Self {
        self.cell("")
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> io::Result<()> {
        let written = self.out.write_byte_record(&self.row);
        self.row.clear();
        Ok(written?)
    }

    /// Writes what is still buffered, and hands back the destination.
    pub fn finish(self) -> io::Result<W> {
        self.out.into_inner().map_err(csv::IntoInnerError::into_error)
    }

    fn cell(&mut self, cell: &str) -> &mut Self {
        self.row.push_field(cell.as_bytes());
        self
    }
}

/// Looks past apostrophes, so that text which only looks guarded gets one more and reads back.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace());
    bare.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || super::layout::is_remark(bare)
}

#[inline]
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}
