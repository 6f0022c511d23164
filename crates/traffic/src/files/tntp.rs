//! What TNTP files share: `<TAG> value` lines, `~` comments and rows of numbers.

use std::path::Path;

use simprove_core::{Error, Place, Result, text};

use super::Factors;
use crate::Workers;
use crate::network::{non_negative, numbered};

/// The largest file, in megabytes.
const MAX_MEGABYTES: u64 = 4096;
/// The body is shared out in pieces of about this many bytes.
const PIECE: usize = 1 << 16;

pub(super) struct File {
    text: String,
    pub place: Place,
    /// Each tag's name in capitals, and where its value starts.
    tags: Vec<(String, usize)>,
    body: usize,
}

/// A place in a file. Lines are counted only when there is an error to report.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    file: &'a File,
    /// The text up to the end of this piece.
    bytes: &'a [u8],
    at: usize,
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let text = text::read(path, MAX_MEGABYTES)?;
        let mut file = Self { text, place: Place::file(path), tags: Vec::new(), body: 0 };
        let (mut cursor, mut tags) = (file.cursor(0, file.text.len()), Vec::new());
        // Without an end tag, the metadata ends at the first row.
        let at_row = |cursor: &Cursor| {
            cursor.peek().is_some_and(|byte| byte.is_ascii_digit() || byte == b'(')
                || cursor.at_word("origin")
        };
        while cursor.next_row() && !at_row(&cursor) {
            let (start, line) = (cursor.at, cursor.rest_of_line());
            if let Some((name, _)) = line.strip_prefix('<').and_then(|tag| tag.split_once('>')) {
                let words = name.split_whitespace().collect::<Vec<_>>();
                tags.push((words.join(" ").to_uppercase(), start + name.len() + 2));
                if tags.last().is_some_and(|tag| tag.0.starts_with("END OF METADATA")) {
                    break;
                }
            }
        }
        (file.body, file.tags) = (cursor.at, tags);
        Ok(file)
    }

    fn cursor(&self, at: usize, end: usize) -> Cursor<'_> {
        Cursor { file: self, bytes: &self.text.as_bytes()[..end], at }
    }

    pub fn body(&self) -> Cursor<'_> {
        self.cursor(self.body, self.text.len())
    }

    /// The number in a tag, if the file has it, and the place of the tag.
    pub fn tag(&self, name: &str) -> Result<Option<(f64, Cursor<'_>)>> {
        let mut found: Option<(f64, Cursor)> = None;
        for (_, start) in self.tags.iter().filter(|tag| tag.0 == name) {
            let mut cursor = self.cursor(*start, self.text.len());
            let number = cursor.number(&format!("the value of <{name}>"))?;
            if found.is_some_and(|(earlier, _)| earlier != number) {
                return Err(cursor.error(format!("<{name}> is given twice, with different values")));
            }
            found = Some((number, cursor));
        }
        Ok(found)
    }

    /// A tag that must be there and hold a whole number from 1 to `highest`.
    pub fn count(&self, name: &str, highest: u32) -> Result<u32> {
        let (number, cursor) = self.tag(name)?.ok_or_else(|| {
            let fix = format!("check that this is the right file, or add `<{name}> n` at its top");
            self.place.error(format!("the tag <{name}> is missing")).fix(fix)
        })?;
        cursor.locate(numbered(&format!("<{name}>"), number, highest))
    }

    pub fn factors(&self) -> Result<Factors> {
        let factor = |name: &str| {
            let checked = |(number, cursor): (f64, Cursor)| {
                cursor.locate(non_negative(&format!("<{name}>"), number)).map(|()| number)
            };
            self.tag(name)?.map(checked).transpose()
        };
        Ok(Factors { toll: factor("TOLL FACTOR")?, distance: factor("DISTANCE FACTOR")? })
    }

    /// Reads the body in pieces, each starting with a row that `may_start` one.
    pub fn in_pieces<'a, T: Send>(
        &'a self,
        workers: &Workers,
        may_start: impl Fn(&Cursor) -> bool,
        read: impl Fn(Cursor<'a>) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let (mut starts, end) = (vec![self.body], self.text.len());
        let mut cursor = self.body();
        while cursor.at + PIECE < end {
            cursor.at += PIECE;
            cursor.skip_line();
            while cursor.next_row() && !may_start(&cursor) {
                cursor.skip_line();
            }
            starts.push(cursor.at);
        }
        starts.push(end);
        let read = |_: &mut (), piece: &[usize]| read(self.cursor(piece[0], piece[1]));
        let pieces: Vec<_> =
            workers.map(starts.windows(2), || (), read).into_iter().collect::<Result<_>>()?;
        let mut all = Vec::with_capacity(pieces.iter().map(Vec::len).sum());
        pieces.into_iter().for_each(|piece| all.extend(piece));
        Ok(all)
    }
}

fn ends_row(byte: u8) -> bool {
    matches!(byte, b';' | b'~' | b'\n' | b'\r')
}

impl<'a> Cursor<'a> {
    #[inline]
    fn peek(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    #[inline]
    fn skip(&mut self, wanted: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(&wanted) {
            self.at += 1;
        }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        self.skip(|byte| byte == b' ' || byte == b'\t');
    }

    pub fn skip_line(&mut self) {
        self.skip(|byte| byte != b'\n' && byte != b'\r');
    }

    /// Passes over the values that are left in this row.
    pub fn skip_row(&mut self) {
        self.skip(|byte| !ends_row(byte));
    }

    fn rest_of_line(&mut self) -> &'a str {
        let start = self.at;
        self.skip_line();
        &self.file.text[start..self.at]
    }

    /// Passes over white space, semicolons and comments. False at the end.
    #[inline]
    pub fn next_row(&mut self) -> bool {
        loop {
            self.skip(|byte| byte <= b' ' || byte == b';');
            match self.peek() {
                Some(b'~') => self.skip_line(),
                next => return next.is_some(),
            }
        }
    }

    /// Whether the row has no more values.
    #[inline]
    pub fn at_row_end(&mut self) -> bool {
        self.skip_blanks();
        self.peek().is_none_or(ends_row)
    }

    #[inline]
    pub fn at_number(&self) -> bool {
        matches!(self.peek(), Some(b'0'..=b'9' | b'-' | b'+' | b'.'))
    }

    pub fn at_word(&self, word: &str) -> bool {
        let next = self.bytes.get(self.at..self.at + word.len());
        next.is_some_and(|next| next.eq_ignore_ascii_case(word.as_bytes()))
    }

    /// Passes over `word` in any letter case, if it comes next.
    #[inline]
    pub fn take(&mut self, word: &str) -> bool {
        self.skip_blanks();
        let found = self.at_word(word);
        self.at += if found { word.len() } else { 0 };
        found
    }

    /// The next value on this line, which may be infinite or NaN.
    #[inline]
    pub fn number(&mut self, what: &str) -> Result<f64> {
        self.number_before(what, b':')
    }

    /// Like [`Cursor::number`], where the byte `mark` may also follow it.
    #[inline]
    pub fn number_before(&mut self, what: &str, mark: u8) -> Result<f64> {
        self.skip_blanks();
        if let Ok((number, length)) = fast_float2::parse_partial(&self.bytes[self.at..]) {
            let next = self.bytes.get(self.at + length).copied().unwrap_or(b' ');
            if next <= b' ' || next == b';' || next == b'~' || next == mark {
                self.at += length;
                return Ok(number);
            }
        }
        Err(self.expected(what))
    }

    /// The error for something other than `what` at this place.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let rest =
            String::from_utf8_lossy(&self.bytes[self.at..self.bytes.len().min(self.at + 40)]);
        let found = rest.split(|c: char| c <= ' ' || c == ';').next().unwrap_or_default();
        match found {
            "" => self.error(format!("{what} is missing")),
            _ if found.contains(',') => self
                .error(format!("expected {what} but found `{found}`"))
                .fix("separate values by spaces or tabs, and write numbers with a decimal point and no commas"),
            _ => self.error(format!("expected {what} but found `{}`", found.escape_debug())),
        }
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        self.place().error(cause)
    }

    /// Gives an error this place.
    #[inline]
    pub fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(&self.place()))
    }

    #[cold]
    fn place(&self) -> Place {
        let count = |end: u8| self.bytes[..self.at].iter().filter(|&&byte| byte == end).count();
        self.file.place.line(1 + count(b'\n').max(count(b'\r')) as u64)
    }
}
