//! Splitting text into records, each with its line.

use std::io::{self, Read};

use csv::StringRecord;

use crate::{Error, Place, Result, text};

const MAX_ROW_MEGABYTES: usize = 16;

/// What ends cells and lines.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    /// Lines end in a bare carriage return, as in a spreadsheet's "CSV (Macintosh)".
    pub bare_returns: bool,
}

/// Bounds how much is read for one row, and notes the end of the input.
struct Source<R> {
    bytes: io::Chain<R, &'static [u8]>,
    bare_returns: bool,
    read_for_row: usize,
    ended: bool,
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.read_for_row > MAX_ROW_MEGABYTES << 20 {
            return Ok(0);
        }
        let count = self.bytes.read(buffer)?;
        self.read_for_row += count;
        self.ended = count == 0;
        if self.bare_returns {
            buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|b| *b = b'\n');
        }
        Ok(count)
    }
}

pub struct Records<R> {
    reader: csv::Reader<Source<R>>,
    file: Place,
}

impl<R: Read> Records<R> {
    pub fn new(bytes: R, dialect: Dialect, file: &Place) -> Self {
        // With a line end added, only a record with an open quote runs into the end of the input.
        let bytes = bytes.chain(&b"\n"[..]);
        let Dialect { separator, bare_returns } = dialect;
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            // The return of CRLF is trimmed with the spaces, and line numbers stay exact.
            .terminator(csv::Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(Source { bytes, bare_returns, read_for_row: 0, ended: false });
        Self { reader, file: file.clone() }
    }

    /// Fills `cells` with the next record and returns the line on which it starts.
    #[inline]
    pub fn next(&mut self, cells: &mut StringRecord) -> Result<Option<u64>> {
        let from = self.reader.position().line();
        self.reader.get_mut().read_for_row = 0;
        let found = self.reader.read_record(cells);
        let to = self.reader.position().line();
        let source = self.reader.get_ref();
        if source.read_for_row > MAX_ROW_MEGABYTES << 20 {
            let cause = format!("this row is longer than the limit of {MAX_ROW_MEGABYTES} MB");
            return Err(self.file.line(from).error(cause).fix("look for a quote left open"));
        }
        match found.map_err(csv::Error::into_kind) {
            Ok(false) => Ok(None),
            Ok(true) if to == from + 1 && !source.ended => Ok(Some(from)),
            Ok(true) => {
                let breaks = cells.as_slice().bytes().filter(|&byte| byte == b'\n').count() as u64;
                if source.ended {
                    let error = self.file.line(to - breaks).error("a quote is never closed");
                    return Err(error.fix("close it; if the file was cut off, copy it again"));
                }
                Ok(Some(to - 1 - breaks))
            }
            Err(csv::ErrorKind::Io(cause)) => Err(unreadable(&self.file, &cause)),
            Err(_) => Err(text::not_text(&self.file.line(from.max(to - 1)))),
        }
    }
}

pub fn unreadable(file: &Place, cause: &io::Error) -> Error {
    text::unreadable(file.file.as_deref().unwrap_or("the table".as_ref()), cause)
}
