//! From data to the inputs of a flowchart: a distribution for a column of durations, and a
//! `rate_table` for a column of timestamps.

mod arrivals;
mod column;
mod families;
mod numbers;
mod stamp;

use std::path::Path;

use serde::{Deserialize, Serialize};
use simprove_core::document::Node;
use simprove_core::table::{Reader, Table};
use simprove_core::{Place, Result};

pub use arrivals::{ArrivalFit, RateRow};
pub use numbers::{Bar, Candidate, NumberFit};

/// The value of a [`Fit`]'s `format`.
pub const FORMAT: &str = "simprove-fit-v1";

/// What was made of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// [`FORMAT`].
    pub format: String,
    /// One for each column that was fitted.
    pub columns: Vec<ColumnFit>,
    /// The other columns, each with the reason.
    pub skipped: Vec<String>,
}

/// What was made of one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnFit {
    /// Its name.
    pub column: String,
    /// How many values or arrivals it holds.
    pub count: usize,
    /// The unit of time, where the column tells it.
    pub unit: Option<String>,
    /// What to put in a flowchart: a distribution, or a source's `rate_table` and `period`.
    pub spec: serde_json::Value,
    /// How it was found.
    #[serde(flatten)]
    pub details: Details,
    /// How the column was read, and what the spec leaves out.
    pub notes: Vec<String>,
}

/// The fit of either kind of column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Details {
    /// Durations or amounts.
    Distribution(NumberFit),
    /// Times of arrival.
    Arrivals(ArrivalFit),
}

/// What the values of a column are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ReadAs {
    Numbers,
    Times,
    HoursMinutes,
    MinutesSeconds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Period {
    Day,
    Week,
    None,
}

/// How to read a table. By default every column that can be is fitted, in minutes.
#[derive(Clone, Debug)]
pub struct Options {
    column: Option<String>,
    read_as: Option<ReadAs>,
    since: Option<String>,
    counts: Option<String>,
    date_order: Option<stamp::Order>,
    /// Its name, and its length in seconds.
    unit: (&'static str, f64),
    interval: Option<f64>,
    period: Option<Period>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            column: None,
            read_as: None,
            since: None,
            counts: None,
            date_order: None,
            unit: ("min", 60.0),
            interval: None,
            period: None,
        }
    }
}

impl Options {
    /// Reads a mapping with any of `column`, `read_as`, `since`, `counts`, `date_order`, `unit`,
    /// `interval` and `period`, which mean what the flags of `simprove fit` do.
    pub fn from_node(node: &Node) -> Result<Self> {
        use stamp::Order::{DayFirst, MonthFirst, YearFirst};
        let keys =
            &["column", "read_as", "since", "counts", "date_order", "unit", "interval", "period"];
        let fields = node.fields(keys)?;
        let readings = [
            ("numbers", ReadAs::Numbers),
            ("times", ReadAs::Times),
            ("h:mm", ReadAs::HoursMinutes),
            ("m:ss", ReadAs::MinutesSeconds),
        ];
        let orders = [("dmy", DayFirst), ("mdy", MonthFirst), ("ymd", YearFirst)];
        let periods = [("day", Period::Day), ("week", Period::Week), ("none", Period::None)];
        let [s, min, h, days] = [("s", 1.0), ("min", 60.0), ("h", 3600.0), ("days", stamp::DAY)];
        let units = [
            ("s", s),
            ("seconds", s),
            ("min", min),
            ("minutes", min),
            ("h", h),
            ("hours", h),
            ("days", days),
        ];
        let options = Self {
            column: fields.read("column", Node::text)?,
            read_as: fields.read("read_as", |node| node.keyword("reading", &readings))?,
            since: fields.read("since", Node::text)?,
            counts: fields.read("counts", Node::text)?,
            date_order: fields.read("date_order", |node| node.keyword("date order", &orders))?,
            unit: fields.read("unit", |node| node.keyword("unit", &units))?.unwrap_or(min),
            interval: fields.read("interval", Node::positive)?,
            period: fields.read("period", |node| node.keyword("period", &periods))?,
        };
        if options.since.is_some() && options.column.is_none() {
            return Err(node
                .error("--since needs the column of the later times")
                .fix("add --column NAME"));
        }
        Ok(options)
    }

    fn named(&self) -> Vec<&str> {
        [&self.column, &self.since, &self.counts]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .collect()
    }
}

impl Fit {
    /// Fits the columns of a CSV file.
    pub fn of_file(path: &Path, options: &Options) -> Result<Self> {
        column::fit_table(&Table::read(path, &options.named())?, options)
    }

    /// Fits the columns of a table that is written as CSV.
    pub fn of_text(text: String, options: &Options) -> Result<Self> {
        let reader = Reader::new(std::io::Cursor::new(text), &Place::default(), &options.named())?;
        column::fit_table(&Table::collect(reader)?, options)
    }

    /// Fits a distribution to numbers, among which NaN stands for a missing one.
    pub fn of_numbers(name: &str, values: Vec<f64>) -> Result<Self> {
        let columns = vec![numbers::fit(name, values)?];
        Ok(Self { format: FORMAT.into(), columns, skipped: Vec::new() })
    }
}

/// A number rounded to `digits` significant digits, as JSON: a whole one has no point.
fn rounded(number: f64, digits: usize) -> serde_json::Value {
    let number = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    if number.fract() == 0.0 && number.abs() < 1e15 {
        (number as i64).into()
    } else {
        number.into()
    }
}
