//! Paragraphs and aligned tables. Users' text cannot send control codes to the terminal.

use unicode_width::UnicodeWidthStr;

const WIDTH: usize = 100;

/// Text under construction; blocks are set apart by empty lines.
#[derive(Debug, Default)]
pub struct Page(String);

/// Rows of cells. A column is aligned to the right if its cells are numbers.
#[derive(Debug, Default)]
pub struct Table {
    rows: Vec<Vec<String>>,
    has_header: bool,
}

impl Page {
    /// Starts a block with a heading or a sentence.
    pub fn block(&mut self, text: &str) -> &mut Self {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.wrapped("", "", text)
    }

    /// Adds an indented paragraph to the block.
    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        self.wrapped("  ", "  ", text)
    }

    /// Adds an indented line as it is, such as a command to copy.
    pub fn line(&mut self, text: &str) -> &mut Self {
        self.0 += &format!("  {}\n", printable(text).trim_end());
        self
    }

    /// Adds a block of notes, if there are any.
    pub fn notes(&mut self, notes: &[String]) -> &mut Self {
        for (i, note) in notes.iter().enumerate() {
            if i == 0 {
                self.block("Notes");
            }
            self.wrapped("  - ", "    ", note);
        }
        self
    }

    /// Adds a table to the block. Columns without any entry are left out.
    pub fn table(&mut self, table: &Table) -> &mut Self {
        let body = &table.rows[usize::from(table.has_header)..];
        let mut lines = vec![String::new(); table.rows.len()];
        for column in 0..table.rows.iter().map(Vec::len).max().unwrap_or(0) {
            let cell = |row: &'_ Vec<String>| row.get(column).cloned().unwrap_or_default();
            let entries: Vec<String> = body.iter().map(cell).filter(|c| !c.is_empty()).collect();
            let is_number = |cell: &String| {
                let digits = cell.trim_start_matches(['-', '+']);
                digits.starts_with(|c: char| c.is_ascii_digit() || c == '–')
            };
            let to_the_right = column > 0 && entries.iter().all(is_number);
            let width = table.rows.iter().map(|row| cell(row).width()).max().unwrap_or(0);
            for (line, row) in lines.iter_mut().zip(&table.rows).filter(|_| !entries.is_empty()) {
                let (cell, padding) = (cell(row), " ".repeat(width - cell(row).width()));
                *line += &if to_the_right { padding + &cell } else { cell + &padding };
                *line += "   ";
            }
        }
        lines.iter().fold(self, |page, line| page.line(line))
    }

    fn wrapped(&mut self, first: &str, later: &str, text: &str) -> &mut Self {
        let mut line = first.to_owned();
        for (i, word) in printable(text).split(' ').enumerate() {
            if i > 0 && line.width() + 1 + word.width() > WIDTH {
                self.0 += &(std::mem::replace(&mut line, later.into()) + "\n");
            } else if i > 0 {
                line.push(' ');
            }
            line += word;
        }
        self.0 += &(line + "\n");
        self
    }

    /// The text.
    pub fn finish(self) -> String {
        self.0
    }
}

impl Table {
    /// A table with these column titles.
    pub fn new<S: AsRef<str>>(header: impl IntoIterator<Item = S>) -> Self {
        let mut table = Self { rows: Vec::new(), has_header: true };
        table.row(header);
        table
    }

    /// Adds a row.
    pub fn row<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = S>) -> &mut Self {
        self.rows.push(cells.into_iter().map(|cell| printable(cell.as_ref())).collect());
        self
    }
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
