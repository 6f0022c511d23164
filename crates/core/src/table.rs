//! Tables in CSV files, as programs write them and as people and spreadsheets save them.
//!
//! [`Reader`] streams the rows of a file of any size, [`Table`] holds a whole one, and [`Writer`]
//! writes one. The separator, the header and the decimal mark are found from the first megabyte.

mod layout;
mod number;
mod records;
mod write;

use std::io::Read;
use std::path::Path;

use csv::StringRecord;

use crate::{Error, Place, Result, Value, names, text};
use number::{Mark, Reading};
use records::Records;
pub use write::{Writer, write};

/// The names of a table's columns, and how each writes its numbers.
#[derive(Clone, Debug)]
pub struct Header {
    names: Vec<String>,
    marks: Vec<Mark>,
    place: Place,
}

impl Header {
    /// The names as written, without the spaces around them. A column may have an empty name.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The file and the header's line.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// The column of this name, in any letter case, or an error that suggests the nearest name.
    pub fn column(&self, name: &str) -> Result<usize> {
        self.optional_column(name)?.ok_or_else(|| {
            let named: Vec<&String> = self.names.iter().filter(|name| !name.is_empty()).collect();
            names::unknown("column", name, &named).at(&self.place)
        })
    }

    /// The column of this name if there is one. Two columns of this name are an error.
    pub fn optional_column(&self, name: &str) -> Result<Option<usize>> {
        let Some(found) = names::position(name.trim(), &self.names) else { return Ok(None) };
        if self.names[found + 1..].contains(&self.names[found]) {
            let cause = format!("two columns are called `{name}`");
            return Err(self.place.error(cause).fix("rename or remove one of them"));
        }
        Ok(Some(found))
    }
}

/// One row. Cells are addressed by the positions that [`Header::column`] gives.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    header: &'a Header,
    cells: &'a StringRecord,
    line: u64,
}

impl<'a> Row<'a> {
    /// The line on which the row starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The file and the line.
    pub fn place(&self) -> Place {
        self.header.place.line(self.line)
    }

    /// An error that names the file, the line and the column.
    pub fn error(&self, column: usize, cause: impl std::fmt::Display) -> Error {
        self.place().error(format!("column `{}`: {cause}", self.header.names[column]))
    }

    /// Whether the row has a cell, empty or not, for every column. Missing cells read as empty.
    pub fn is_complete(&self) -> bool {
        self.cells.len() >= self.header.names.len()
    }

    /// The cell without the spaces around it.
    #[inline]
    pub fn text(&self, column: usize) -> &'a str {
        write::unguarded(trimmed(self.cells.get(column).unwrap_or("")))
    }

    /// The cell as a number, which may be infinite or NaN, or `None` if the cell is empty.
    #[inline]
    pub fn optional_number(&self, column: usize) -> Result<Option<f64>> {
        let cell = self.text(column);
        if cell.is_empty() {
            return Ok(None);
        }
        match number::read(cell, self.header.marks[column]) {
            Reading::Number(number) => Ok(Some(number)),
            unclear => Err(self.not_a_number(column, unclear)),
        }
    }

    /// The cell as a finite number.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        match self.optional_number(column)? {
            Some(number) if number.is_finite() => Ok(number),
            Some(number) => Err(self
                .error(column, format!("`{number}` is not a finite number"))
                .fix("correct the cell or remove the row")),
            None => Err(self.error(column, "the cell is empty").fix("fill it or remove the row")),
        }
    }

    /// The cell as a whole number from 0, which may be written as `12.0` or `1e3`.
    #[inline]
    pub fn whole(&self, column: usize) -> Result<u64> {
        self.text(column).parse().or_else(|_| match self.number(column)? {
            number if number.fract() == 0.0 && (0.0..9e15).contains(&number) => Ok(number as u64),
            number => Err(self.error(column, format!("{number} is not a whole number from 0"))),
        })
    }

    /// The cell as a whole number, a real number, true or false, or else a word.
    pub fn value(&self, column: usize) -> Result<Value> {
        let cell = self.text(column);
        if let Ok(whole) = cell.parse() {
            return Ok(Value::Int(whole));
        }
        match number::read(cell, self.header.marks[column]) {
            Reading::Number(number) if number.is_finite() => Ok(Value::Float(number)),
            Reading::Number(_) | Reading::Word => {
                Ok(cell.to_lowercase().parse().map_or_else(|_| cell.into(), Value::Bool))
            }
            unclear => Err(self.not_a_number(column, unclear)),
        }
    }

    #[cold]
    fn not_a_number(&self, column: usize, reading: Reading) -> Error {
        let cell: String = self.text(column).escape_debug().take(60).collect();
        let (cause, fix) = match reading {
            Reading::Ambiguous => (
                "may have a decimal mark or a thousands separator",
                "save the file without thousands separators, or add a 0 after the decimals",
            ),
            Reading::OtherMark => (
                "has another decimal mark than the numbers above it",
                "use one decimal mark in the whole column",
            ),
            _ => ("is not a number", "leave only a number in the cell, or remove the row"),
        };
        self.error(column, format!("`{cell}` {cause}")).fix(fix)
    }
}

/// Most cells have nothing to trim, which two bytes can tell.
#[inline]
fn trimmed(cell: &str) -> &str {
    let plain = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
    if plain(cell.as_bytes().first()) && plain(cell.as_bytes().last()) {
        return cell;
    }
    cell.trim_matches(|c: char| c.is_whitespace() || c == '\0')
}

/// Reads a table row by row, in memory that does not grow with the file.
///
/// Empty rows, and rows that start with `# `, are passed over.
pub struct Reader {
    header: Header,
    records: Records<Box<dyn Read + Send>>,
    cells: StringRecord,
    rows: u64,
    /// The line of the latest row if it is labelled as a total, and how many rows were.
    total: (Option<u64>, u64),
}

impl Reader {
    /// Opens a file and finds its header.
    ///
    /// `expected` holds column names that the caller will look for, and may be empty. None has to
    /// be there: they tell the header from rows above it that look like one.
    pub fn open(path: &Path, expected: &[&str]) -> Result<Self> {
        Self::new(text::open(path)?, &Place::file(path), expected)
    }

    /// Like [`Reader::open`], for a stream of UTF-8 that errors attribute to `file`.
    pub fn new(
        mut source: impl Read + Send + 'static,
        file: &Place,
        expected: &[&str],
    ) -> Result<Self> {
        let mut sample = Vec::new();
        let read = source.by_ref().take(layout::SAMPLE_BYTES as u64).read_to_end(&mut sample);
        read.map_err(|cause| records::unreadable(file, &cause))?;
        let layout = layout::find(&sample, file, expected)?;
        let source: Box<dyn Read + Send> = Box::new(std::io::Cursor::new(sample).chain(source));
        let mut records = Records::new(source, layout.dialect, file);
        let mut cells = StringRecord::new();
        while records.next(&mut cells)?.is_some_and(|line| Some(line) < layout.header.place.line) {}
        Ok(Self { header: layout.header, records, cells, rows: 0, total: (None, 0) })
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next row, or `None` after the last.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        while let Some(line) = self.records.next(&mut self.cells)? {
            let Some(first) = self.cells.iter().map(trimmed).find(|cell| !cell.is_empty()) else {
                continue;
            };
            if layout::is_remark(trimmed(&self.cells[0])) {
                continue;
            }
            let is_total = layout::is_total(first);
            self.total = (is_total.then_some(line), self.total.1 + u64::from(is_total));
            self.rows += 1;
            let width = self.header.names.len();
            if (width..self.cells.len()).any(|extra| !trimmed(&self.cells[extra]).is_empty()) {
                let cause = format!("this row has more cells than the header's {width}");
                let fix = "name every column, and put quotes around a cell that holds a separator";
                return Err(self.header.place.line(line).error(cause).fix(fix));
            }
            return Ok(Some(Row { header: &self.header, cells: &self.cells, line }));
        }
        match self.total {
            (Some(line), 1) if self.rows > 2 => {
                let error = self.header.place.line(line).error("the last row is a total, not data");
                Err(error.fix("remove the row, or give it another label if it is data"))
            }
            _ => Ok(None),
        }
    }
}

/// A whole table in memory.
#[derive(Clone, Debug)]
pub struct Table {
    header: Header,
    rows: Vec<(u64, StringRecord)>,
}

impl Table {
    /// The most rows that a table may have.
    pub const MAX_ROWS: usize = 2_000_000;
    /// The most memory that its cells may take: their text and 8 bytes each.
    pub const MAX_MEGABYTES: usize = 512;

    /// Reads a file. For `expected`, see [`Reader::open`].
    pub fn read(path: &Path, expected: &[&str]) -> Result<Self> {
        Self::collect(Reader::open(path, expected)?)
    }

    /// Reads the remaining rows of `reader`.
    pub fn collect(mut reader: Reader) -> Result<Self> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while let Some(row) = reader.next_row()? {
            let length = row.cells.as_slice().len();
            bytes += length + 8 * row.cells.len();
            if rows.len() == Self::MAX_ROWS || bytes > Self::MAX_MEGABYTES << 20 {
                let (rows, megabytes) = (text::counted(Self::MAX_ROWS, "row"), Self::MAX_MEGABYTES);
                let cause = format!("the table passes the limit of {rows} or {megabytes} MB");
                return Err(row.place().error(cause).fix("keep only the rows and columns needed"));
            }
            // A clone would keep the spare capacity left by the longest row so far.
            let mut cells = StringRecord::with_capacity(length, row.cells.len());
            cells.extend(row.cells);
            rows.push((row.line, cells));
        }
        Ok(Self { header: reader.header, rows })
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The rows, in the file's order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|(line, cells)| Row { header: &self.header, cells, line: *line })
    }

    /// The finite numbers of the column of this name.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let column = self.header.column(name)?;
        self.rows().map(|row| row.number(column)).collect()
    }
}

#[cfg(test)]
mod tests;
