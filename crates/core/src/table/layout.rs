//! Finding the separator, the header and the decimal marks from the start of a file.

use csv::StringRecord;

use super::number::{self, Evidence, Mark, Reading};
use super::records::{Dialect, Records};
use super::{Header, trimmed, write};
use crate::{Place, Result, text};

pub const SAMPLE_BYTES: usize = 1 << 20;
/// The header is looked for among this many rows.
const LEADING_ROWS: usize = 200;
/// In the order that decides a tie: commas also stand in names and numbers, tabs hardly ever.
const SEPARATORS: [u8; 3] = *b"\t;,";
/// ASCII's own unit separator stands for "none" in a file of one column.
const NO_SEPARATOR: u8 = 0x1f;

pub struct Layout {
    pub dialect: Dialect,
    pub header: Header,
}

/// A row that is not empty.
struct Line {
    number: u64,
    /// Without the empty cells at the end.
    cells: Vec<String>,
    /// Counting those too.
    split_into: usize,
    numbers: usize,
    after_gap: bool,
}

impl Line {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn is_comment(&self) -> bool {
        let first = &self.cells[0];
        is_remark(first) || (first.starts_with('#') && first.len() > 1 && self.cells.len() == 1)
    }
}

/// A comment, or the fence around a table pasted from Markdown.
#[inline]
pub fn is_remark(first_cell: &str) -> bool {
    first_cell.starts_with("# ") || first_cell.starts_with("```")
}

#[inline]
pub fn is_total(label: &str) -> bool {
    const LABELS: [&str; 7] =
        ["total", "totals", "grand total", "sum", "summe", "gesamt", "average"];
    LABELS.iter().any(|total| label.trim_end_matches(':').eq_ignore_ascii_case(total))
}

pub fn find(sample: &[u8], file: &Place, expected: &[&str]) -> Result<Layout> {
    let is_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
    if sample.starts_with(b"PK\x03\x04") {
        return Err(file.error("this is a workbook or an archive").fix("save the sheet as CSV"));
    }
    let sample = match sample.iter().rposition(is_end) {
        _ if sample.len() < SAMPLE_BYTES => sample,
        Some(end) => &sample[..end],
        None => return Err(file.error("the first line is longer than the limit of 1 MB")),
    };
    if let Err(bad) = str::from_utf8(sample) {
        let breaks = sample[..bad.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        return Err(text::not_text(&file.line(1 + breaks as u64)));
    }
    let first_end = sample.iter().position(is_end).unwrap_or(sample.len());
    let bare_returns = matches!(sample[first_end..], [b'\r', next, ..] if next != b'\n')
        && !sample[first_end..].starts_with(b"\r\r\n");
    let stated = match sample[..first_end].to_ascii_lowercase()[..] {
        [b's', b'e', b'p', b'=', mark, ..] | [b'"', b's', b'e', b'p', b'=', mark, ..] => Some(mark),
        _ => None,
    };
    let split = |separator| {
        let dialect = Dialect { separator, bare_returns };
        let mut lines = leading_lines(sample, dialect, file);
        lines.retain(|line| stated.is_none() || line.number > 1);
        header_among(&lines, expected).map(|header| (dialect, lines.split_off(header)))
    };
    let found = match stated {
        Some(separator) => split(separator),
        None => (SEPARATORS.into_iter().rev().filter_map(split))
            .filter_map(|(dialect, lines)| Some((fit(&lines)?, (dialect, lines))))
            .max_by(|a, b| a.0.0.total_cmp(&b.0.0).then(b.0.1.cmp(&a.0.1)))
            .map(|(_, best)| best)
            .or_else(|| split(NO_SEPARATOR)),
    };
    let found = found.filter(|(dialect, lines)| {
        // Rows of numbers alone are no header for one wide column either.
        dialect.separator != NO_SEPARATOR || lines[0].cells[0].contains(char::is_alphabetic)
    });
    let Some((dialect, lines)) = found else {
        if sample.trim_ascii().is_empty() {
            return Err(file.error("the file is empty").fix("export the table again"));
        }
        let error = file.error("the table has no header");
        return Err(error.fix("put a row with the names of the columns above the numbers"));
    };
    let name = |cell: &String| write::unguarded(cell.trim_start_matches("# ")).to_owned();
    let names: Vec<String> = lines[0].cells.iter().map(name).collect();
    let marks = decimal_marks(sample, dialect, lines[0].number, names.len());
    Ok(Layout { dialect, header: Header { names, marks, place: file.line(lines[0].number) } })
}

/// Reading stops at a fault, which the reader reports when it gets there.
fn leading_lines(sample: &[u8], dialect: Dialect, file: &Place) -> Vec<Line> {
    let mut records = Records::new(sample, dialect, file);
    let (mut record, mut lines) = (StringRecord::new(), Vec::<Line>::new());
    while let (true, Ok(Some(number))) = (lines.len() < LEADING_ROWS, records.next(&mut record)) {
        let width = (0..record.len()).rfind(|&i| !trimmed(&record[i]).is_empty());
        let Some(last) = width else { continue };
        let cells: Vec<String> = record.iter().take(last + 1).map(|c| trimmed(c).into()).collect();
        let is_number = |cell: &&String| {
            cell.contains(|c: char| c.is_ascii_digit())
                && number::read(cell, Mark::LikelyPoint) != Reading::Word
        };
        let numbers = cells.iter().filter(is_number).count();
        let after_gap = lines.last().is_some_and(|above| above.number + 1 < number);
        lines.push(Line { number, cells, split_into: record.len(), numbers, after_gap });
    }
    lines
}

/// The share of rows that suit the header, and its line; `None` if the separator splits too few.
fn fit(lines: &[Line]) -> Option<(f64, u64)> {
    let header = &lines[0];
    let rows = || lines[1..].iter().filter(|line| !line.is_comment());
    let split = || rows().filter(|line| line.split_into > 1);
    let suited = split().filter(|line| line.cells.len() <= header.split_into).count();
    let share = if rows().count() == 0 { 0.5 } else { suited as f64 / rows().count() as f64 };
    (header.split_into > 1 && 2 * split().count() >= rows().count())
        .then_some((share, header.number))
}

fn header_among(lines: &[Line], expected: &[&str]) -> Option<usize> {
    let expected: Vec<String> = expected.iter().map(|name| name.to_lowercase()).collect();
    let hits = |line: &Line| {
        line.cells.iter().filter(|cell| expected.contains(&cell.to_lowercase())).count()
    };
    let by_shape = header_by_shape(lines);
    let by_name = (0..lines.len()).rev().max_by_key(|&i| hits(&lines[i]));
    let to_beat = by_shape.map_or(0, |i| hits(&lines[i]));
    by_name.filter(|&i| hits(&lines[i]) > to_beat && lines[i].numbers == 0).or(by_shape)
}

/// The fullest row of words above the first row of data.
fn header_by_shape(lines: &[Line]) -> Option<usize> {
    let rows: Vec<usize> = (0..lines.len()).filter(|&i| !lines[i].is_comment()).collect();
    let mut widths: Vec<usize> =
        rows[rows.len() / 2..].iter().map(|&i| lines[i].cells.len()).collect();
    widths.sort_unstable();
    let usual = *widths.get(widths.len().saturating_sub(1) / 2)?;
    let wide: Vec<usize> = rows.into_iter().filter(|&i| lines[i].cells.len() >= usual).collect();
    let data = wide.iter().position(|&i| lines[i].numbers > 0);
    let mut above = &wide[..data.unwrap_or(wide.len())];
    if let (Some(_), Some(gap)) = (data, above.iter().rposition(|&i| lines[i].after_gap)) {
        // What an empty row parts from the data is a title or a note, unless it is fuller.
        let fullest = |part: &[usize]| part.iter().map(|&i| lines[i].filled()).max();
        if fullest(&above[gap..]) >= fullest(&above[..gap]) {
            above = &above[gap..];
        }
    }
    above.iter().rev().copied().max_by_key(|&i| lines[i].filled()).or_else(|| {
        // NumPy writes the header as a comment, and years or sizes may name columns.
        let first = *wide.first()?;
        let comment = first.checked_sub(1).filter(|&i| lines[i].is_comment());
        let named = (lines[first].numbers < lines[first].filled()).then_some(first);
        comment.filter(|&i| lines[i].cells.len() == lines[first].cells.len()).or(named)
    })
}

fn decimal_marks(sample: &[u8], dialect: Dialect, header_line: u64, width: usize) -> Vec<Mark> {
    let mut records = Records::new(sample, dialect, &Place::default());
    let (mut record, mut columns) = (StringRecord::new(), vec![Evidence::default(); width]);
    while let Ok(Some(line)) = records.next(&mut record) {
        if line > header_line && !is_remark(trimmed(&record[0])) {
            columns.iter_mut().zip(&record).for_each(|(column, cell)| column.add(trimmed(cell)));
        }
    }
    Evidence::marks(&columns, dialect.separator)
}
