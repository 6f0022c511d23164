//! Tables in a page.

use simprove::Verdict;
use simprove::core::text::with_decimals;

use crate::markup::{Escaped, put};

/// Whether something is good news.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Unsure,
    Bad,
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        ["plain", "good", "unsure", "bad"][self as usize]
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Feasible => Self::Good,
            Verdict::Undecided => Self::Unsure,
            Verdict::Infeasible => Self::Bad,
        }
    }
}

/// Text, which is shown as a badge if it has a tone.
#[derive(Clone, Debug, Default)]
pub struct Cell(pub String, pub Tone);

impl<S: AsRef<str>> From<S> for Cell {
    fn from(text: S) -> Self {
        Self(text.as_ref().into(), Tone::Plain)
    }
}

/// Rows under a header. Columns without any entry are left out, and numbers stand to the right.
#[derive(Clone, Debug)]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<Cell>>,
    /// How many rows there would be if none were left out.
    total: usize,
}

impl Table {
    pub fn new<S: AsRef<str>>(header: impl IntoIterator<Item = S>) -> Self {
        let header = header.into_iter().map(|title| title.as_ref().into()).collect();
        Self { header, rows: Vec::new(), total: 0 }
    }

    pub fn row<C: Into<Cell>>(&mut self, cells: impl IntoIterator<Item = C>) {
        self.rows.push(cells.into_iter().map(Into::into).collect());
    }

    /// Says that its rows are some of `total`.
    pub fn of(self, total: usize) -> Self {
        Self { total, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn html(&self, out: &mut String) {
        let column = |at: usize| {
            let cells = self.rows.iter().filter_map(|row| row.get(at));
            let mut texts = cells.map(|cell| &cell.0).filter(|text| !text.is_empty()).peekable();
            texts.peek()?;
            let is_long = texts.clone().any(|text| text.len() > 24);
            let class = if is_long { " class=long" } else { "" };
            Some((at, if texts.all(|text| is_number(text)) { " class=n" } else { class }))
        };
        let columns: Vec<_> = (0..self.header.len()).filter_map(column).collect();
        out.push_str("<div class=scroll><table><thead><tr>");
        for (at, class) in &columns {
            // A metric's long name may be broken at its dots.
            let title = Escaped(&self.header[*at]).to_string().replace('.', ".<wbr>");
            put!(*out, "<th{class}>{title}</th>");
        }
        out.push_str("</tr></thead><tbody>");
        for row in &self.rows {
            out.push_str("<tr>");
            for (at, class) in &columns {
                match row.get(*at).unwrap_or(&Cell::default()) {
                    Cell(text, Tone::Plain) => put!(*out, "<td{class}>{}</td>", Escaped(text)),
                    Cell(text, tone) => {
                        let (tone, text) = (tone.class(), Escaped(text));
                        put!(*out, r#"<td{class}><span class="badge {tone}">{text}</span></td>"#);
                    }
                }
            }
            out.push_str("</tr>");
        }
        out.push_str("</tbody></table></div>");
        if self.total > self.rows.len() {
            let total = with_decimals(self.total as f64, 0);
            put!(*out, "<p class=small>{} of {total} rows.</p>", self.rows.len());
        }
    }
}

fn is_number(text: &str) -> bool {
    let is_numeric = |c: char| c.is_ascii_digit() || " +-–±.,%()eto".contains(c);
    text == "censored" || text.chars().all(is_numeric) && !text.starts_with(['e', 't', 'o'])
}
