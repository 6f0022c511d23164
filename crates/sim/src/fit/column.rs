//! Telling what each column of a table holds, and reading it.

use simprove_core::table::{Row, Table};
use simprove_core::text::counted;
use simprove_core::{Error, Result, names};

use super::stamp::{self, DAY, Date, Order, Stamp};
use super::{ColumnFit, FORMAT, Fit, Options, Period, ReadAs, arrivals, numbers};

/// The kind of a column is that of most of its first so many values.
const LOOKED_AT: usize = 200;
const MISSING: [&str; 10] = ["", "-", "–", "?", "na", "n/a", "#n/a", "nan", "nat", "null"];
const MOMENT_WORDS: [&str; 9] =
    ["start", "end", "arriv", "begin", "finish", "stamp", "date", "creat", "_at"];
const SPAN_WORDS: [&str; 10] =
    ["dur", "talk", "handl", "serv", "wait", "length", "dauer", "elaps", "hold", "aht"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Numbers,
    /// Written like 0:03:25.
    Spans,
    Timestamps,
    TimesOfDay,
    Dates,
    /// Numbers that are times: how many seconds each counts, and when their 0 was.
    Serial(f64, f64),
    Other(&'static str),
}

struct Columns<'a> {
    table: &'a Table,
    options: &'a Options,
    kinds: Vec<Kind>,
}

pub fn fit_table(table: &Table, options: &Options) -> Result<Fit> {
    let (header, mut columns) = (table.header(), Columns { table, options, kinds: Vec::new() });
    let chosen = options.column.as_ref().map(|name| header.column(name)).transpose()?;
    let chosen = chosen.or((header.names().len() == 1).then_some(0));
    if options.read_as.is_some() && chosen.is_none() {
        return Err(Error::input("--read-as needs to know the column").fix("add --column NAME"));
    }
    columns.kinds = (0..header.names().len())
        .map(|column| columns.kind(column, chosen == Some(column)))
        .collect();
    let counts = options.counts.as_ref().map(|name| header.column(name)).transpose()?;
    let mut fit = Fit { format: FORMAT.into(), columns: Vec::new(), skipped: Vec::new() };
    for column in (0..columns.kinds.len())
        .filter(|&it| chosen.is_none_or(|one| one == it) && Some(it) != counts)
    {
        let name = &header.names()[column];
        match columns.kinds[column] {
            Kind::Dates if columns.kinds.contains(&Kind::TimesOfDay) && chosen.is_none() => {}
            Kind::Dates if counts.is_none() => {
                fit.skipped.push(format!("`{name}` has dates without times"))
            }
            Kind::Other(what) => fit.skipped.push(format!("`{name}` {what}")),
            _ => fit
                .columns
                .push(columns.fit(column, counts).map_err(|error| error.at(header.place()))?),
        }
    }
    if fit.columns.is_empty() {
        let cause = format!(
            "there is nothing to fit: {}",
            fit.skipped[..fit.skipped.len().min(8)].join("; ")
        );
        return Err(header
            .place()
            .error(cause)
            .fix("give a column of numbers, or of times such as 2024-03-05 08:30"));
    }
    Ok(fit)
}

fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing))
}

impl Columns<'_> {
    fn name(&self, column: usize) -> &str {
        &self.table.header().names()[column]
    }

    fn kind(&self, column: usize, chosen: bool) -> Kind {
        let rows: Vec<Row> =
            self.table.rows().filter(|row| !is_missing(row.text(column))).take(LOOKED_AT).collect();
        let (name, read_as) =
            (self.name(column).to_lowercase(), self.options.read_as.filter(|_| chosen));
        let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let stamps: Vec<Stamp> =
            rows.iter().filter_map(|row| stamp::read(row.text(column))).collect();
        let is_number = |row: &&Row| match row.optional_number(column) {
            Ok(_) => true,
            Err(_) => row.text(column).chars().all(|c| c.is_ascii_digit() || ".,-".contains(c)),
        };
        if rows.is_empty() {
            return Kind::Other("is empty");
        }
        if 2 * stamps.len() > rows.len() && read_as != Some(ReadAs::Numbers) {
            let clocks = || stamps.iter().filter_map(|stamp| stamp.clock);
            let short = clocks().filter(|it| it.has_seconds && it.seconds < 3.0 * 3600.0).count();
            return match read_as {
                _ if clocks().next().is_none() => Kind::Dates,
                _ if stamps.iter().any(|stamp| stamp.date.is_some()) => Kind::Timestamps,
                Some(ReadAs::Times) => Kind::TimesOfDay,
                Some(_) => Kind::Spans,
                None if clocks().any(|clock| clock.seconds > DAY) => Kind::Spans,
                None if clocks().any(|clock| clock.has_am_or_pm) || says(&MOMENT_WORDS) => {
                    Kind::TimesOfDay
                }
                None if says(&SPAN_WORDS) || (2 * short > stamps.len() && !self.climbs(column)) => {
                    Kind::Spans
                }
                None => Kind::TimesOfDay,
            };
        }
        if 2 * rows.iter().filter(is_number).count() <= rows.len()
            && read_as != Some(ReadAs::Numbers)
        {
            return Kind::Other("holds neither numbers nor times");
        }
        let values: Vec<f64> = rows.iter().filter_map(|row| row.number(column).ok()).collect();
        let within = |low, high| {
            !values.is_empty() && values.iter().all(|value| (low..high).contains(value))
        };
        let timely = read_as == Some(ReadAs::Times)
            || says(&MOMENT_WORDS)
            || says(&["time", "epoch", "zeit"]);
        let whole = values.iter().all(|value| value.fract() == 0.0);
        let words = || name.split(|c: char| !c.is_alphanumeric());
        let label = words().any(|word| ["id", "nr", "index"].contains(&word))
            || ["", "no", "#"].contains(&&*name);
        let rising = values.len() >= 10 && values.is_sorted() && values.first() < values.last();
        match read_as {
            Some(ReadAs::Numbers) => Kind::Numbers,
            _ if timely && within(6e8, 4e9) => Kind::Serial(1.0, 0.0),
            _ if timely && within(6e11, 4e12) => Kind::Serial(1e-3, 0.0),
            // A spreadsheet counts days from 30 December 1899.
            _ if timely && within(33_000.0, 60_000.0) && !whole => {
                Kind::Serial(DAY, -25_569.0 * DAY)
            }
            Some(ReadAs::Times) => Kind::Serial(self.options.unit.1, 0.0),
            _ if rising && says(&MOMENT_WORDS) && !says(&["inter"]) && !chosen => {
                Kind::Other("only rises: for times of arrival, give --column and --read-as times")
            }
            _ if !chosen
                && whole
                && (label || (rising && values.windows(2).all(|it| it[1] == it[0] + 1.0))) =>
            {
                Kind::Other("numbers the rows")
            }
            _ => Kind::Numbers,
        }
    }

    /// Whether a column of clock readings nearly always rises, as a log does that starts at night.
    fn climbs(&self, column: usize) -> bool {
        let clocks = self
            .table
            .rows()
            .take(LOOKED_AT)
            .filter_map(|row| stamp::read(row.text(column))?.clock);
        let seconds: Vec<f64> = clocks.map(|clock| clock.seconds).collect();
        seconds.len() >= 10
            && 10 * seconds.windows(2).filter(|it| it[1] < it[0]).count() < seconds.len()
    }

    fn fit(&self, column: usize, counts: Option<usize>) -> Result<ColumnFit> {
        let (name, mut notes, (unit, unit_length)) =
            (self.name(column), Vec::new(), self.options.unit);
        let in_units = |name: &str, seconds: Vec<f64>| {
            let fit = numbers::fit(name, seconds.into_iter().map(|it| it / unit_length).collect())?;
            Ok::<_, Error>(ColumnFit { unit: Some(unit.into()), ..fit })
        };
        let mut fit = match (&self.options.since, self.kinds[column]) {
            (Some(since), _) => {
                let since = self.table.header().column(since)?;
                in_units(
                    &format!("{name} - {}", self.name(since)),
                    self.differences(column, since, &mut notes)?,
                )?
            }
            (_, Kind::Numbers) => numbers::fit(name, self.numbers(column)?)?,
            (_, Kind::Spans) => in_units(name, self.spans(column)?)?,
            _ => self.arrivals(column, counts, &mut notes)?,
        };
        notes.dedup();
        fit.notes.splice(..0, notes);
        Ok(fit)
    }

    /// What `read` makes of each cell, or `None` for a missing one.
    fn cells<T>(&self, column: usize, read: impl Fn(Row) -> Result<T>) -> Result<Vec<Option<T>>> {
        self.table
            .rows()
            .map(|row| (!is_missing(row.text(column))).then(|| read(row)).transpose())
            .collect()
    }

    fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        Ok(self
            .cells(column, |row| row.number(column))?
            .into_iter()
            .map(|it| it.unwrap_or(f64::NAN))
            .collect())
    }

    fn stamps(&self, column: usize, dated: bool, example: &str) -> Result<Vec<Option<Stamp>>> {
        self.cells(column, |row| {
            stamp::read(row.text(column)).filter(|stamp| stamp.date.is_some() == dated).ok_or_else(
                || {
                    let cell: String = row.text(column).escape_debug().take(60).collect();
                    row.error(column, format!("`{cell}` is not a time like the others"))
                        .fix(format!("write it as {example}"))
                },
            )
        })
    }

    fn spans(&self, column: usize) -> Result<Vec<f64>> {
        let seconds = |(row, stamp): (Row, Option<Stamp>)| match (
            stamp.and_then(|it| it.clock),
            self.options.read_as,
        ) {
            (None, _) => Ok(f64::NAN),
            (Some(clock), _) if clock.has_seconds => Ok(clock.seconds),
            (Some(clock), Some(ReadAs::HoursMinutes)) => Ok(clock.seconds),
            (Some(clock), Some(ReadAs::MinutesSeconds)) => Ok(clock.seconds / 60.0),
            _ => Err(row
                .error(
                    column,
                    format!(
                        "`{}` may be hours and minutes, or minutes and seconds",
                        row.text(column)
                    ),
                )
                .fix("name the --column, and add --read-as h:mm or --read-as m:ss")),
        };
        self.table.rows().zip(self.stamps(column, false, "0:03:25")?).map(seconds).collect()
    }

    /// The one order in which all the dates of a column make sense.
    fn order(&self, column: usize, stamps: &[Option<Stamp>]) -> Result<Order> {
        let dates = || {
            self.table
                .rows()
                .zip(stamps)
                .filter_map(|(row, stamp)| Some((row, stamp.as_ref()?.date?)))
        };
        let given = self.options.date_order;
        let mut orders =
            given.map_or(vec![Order::DayFirst, Order::MonthFirst, Order::YearFirst], |it| vec![it]);
        for (row, date) in dates().filter(|it| it.1.orders.len() > 1) {
            orders.retain(|&it| {
                date.day(it).is_some() && (given.is_some() || date.orders.contains(&it))
            });
            if orders.is_empty() {
                let cause = format!(
                    "`{}` has day and month in another order than expected",
                    row.text(column)
                );
                return Err(row
                    .error(column, cause)
                    .fix("write all dates in one order, and check any --date-order"));
            }
        }
        let unclear =
            |date: Date| orders.iter().any(|&order| date.day(order) != date.day(orders[0]));
        match dates().find(|it| unclear(it.1)) {
            None => Ok(orders[0]),
            Some((row, _)) => Err(row
                .error(
                    column,
                    format!(
                        "`{}` is ambiguous: the day or the month may come first",
                        row.text(column)
                    ),
                )
                .fix("add --date-order dmy, mdy or ymd")),
        }
    }

    /// Each row's time on its own clock, in seconds since 1970 or NaN, and the offset of its zone.
    fn times(&self, column: usize, notes: &mut Vec<String>) -> Result<Vec<(f64, Option<f64>)>> {
        let clock = |stamp: &Stamp| stamp.clock.map_or(0.0, |clock| clock.seconds);
        match self.kinds[column] {
            Kind::Numbers => Ok(self
                .numbers(column)?
                .into_iter()
                .map(|it| (it * self.options.unit.1, None))
                .collect()),
            Kind::Serial(length, zero) => {
                let zone = (zero == 0.0 && self.options.read_as.is_none()).then_some(0.0);
                // To the millisecond, or 08:00 in a spreadsheet's days falls just before the hour.
                let time = |number: f64| (((number * length + zero) * 1e3).round() / 1e3, zone);
                Ok(self.numbers(column)?.into_iter().map(time).collect())
            }
            Kind::TimesOfDay => {
                let dates = (0..self.kinds.len()).filter(|&other| self.kinds[other] == Kind::Dates);
                let dates = dates.min_by_key(|&other| (other > column, other.abs_diff(column)));
                notes.extend(
                    dates.map(|dates| format!("The dates are from `{}`.", self.name(dates))),
                );
                let days = dates.map(|dates| self.times(dates, notes)).transpose()?;
                let time = |(i, stamp): (usize, Option<Stamp>)| match (
                    stamp,
                    days.as_ref().map(|days| days[i].0),
                ) {
                    (Some(stamp), day) => (day.unwrap_or(0.0) + clock(&stamp), stamp.zone),
                    (None, _) => (f64::NAN, None),
                };
                Ok(self.stamps(column, false, "08:30")?.into_iter().enumerate().map(time).collect())
            }
            _ => {
                let stamps = self.stamps(column, true, "2024-03-05 08:30")?;
                let order = self.order(column, &stamps)?;
                let time =
                    |it: Stamp| Some((f64::from(it.date?.day(order)?) * DAY + clock(&it), it.zone));
                Ok(stamps
                    .into_iter()
                    .map(|stamp| stamp.and_then(time).unwrap_or((f64::NAN, None)))
                    .collect())
            }
        }
    }

    fn differences(
        &self,
        column: usize,
        since: usize,
        notes: &mut Vec<String>,
    ) -> Result<Vec<f64>> {
        /// A time, and its zone's offset if it has one.
        type Time = (f64, Option<f64>);
        let wraps = self.kinds[column] == Kind::TimesOfDay;
        let pairs = self.times(column, notes)?.into_iter().zip(self.times(since, notes)?);
        let difference = |(row, (end, start)): (Row, (Time, Time))| {
            let shift = end.1.zip(start.1).map_or(0.0, |(end, start)| end - start);
            match end.0 - start.0 - shift {
                // Half a day or more backwards is a night's passing; less is a mistake.
                span if wraps && span <= -DAY / 2.0 => Ok(span.rem_euclid(DAY)),
                span if span < 0.0 => Err(row
                    .error(column, format!("this is earlier than `{}`", self.name(since)))
                    .fix("correct or remove the row, or swap the two columns")),
                span => Ok(span),
            }
        };
        self.table.rows().zip(pairs).map(difference).collect()
    }

    fn arrivals(
        &self,
        column: usize,
        counts: Option<usize>,
        notes: &mut Vec<String>,
    ) -> Result<ColumnFit> {
        let (name, times) = (self.name(column), self.times(column, notes)?);
        if times.iter().any(|time| time.1 == Some(0.0))
            && times.iter().all(|it| it.1.unwrap_or(0.0) == 0.0)
        {
            notes.push("The times are in UTC, and so is the table.".into());
        }
        let count = |row: Row| match counts
            .map(|counts| Ok::<_, Error>((counts, row.number(counts)?)))
            .transpose()?
        {
            Some((counts, count)) if count < 0.0 => {
                Err(row.error(counts, "a count is negative").fix("correct it"))
            }
            found => Ok(found.map_or(1.0, |found| found.1)),
        };
        let timed = self.table.rows().zip(&times).filter(|(_, time)| !time.0.is_nan());
        let mut arrivals: Vec<(f64, f64)> =
            timed.map(|(row, time)| Ok((time.0, count(row)?))).collect::<Result<_>>()?;
        if arrivals.is_empty() {
            return Err(Error::input(format!("`{name}` has no times")).fix("check the column"));
        }
        let untimed = times.len() - arrivals.len();
        notes.extend(
            (untimed > 0).then(|| format!("Left out: {} without a time.", counted(untimed, "row"))),
        );
        let undated = self.kinds[column] == Kind::TimesOfDay && !self.kinds.contains(&Kind::Dates);
        if undated
            && !arrivals.is_sorted_by_key(|it| it.0)
            && !arrivals.iter().rev().is_sorted_by_key(|it| it.0)
        {
            let cause = format!(
                "`{name}` has times of day out of order and no dates, so the number of days is unknown"
            );
            return Err(Error::input(cause)
                .fix("add a column of dates, or sort the times if they are of one day"));
        }
        arrivals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let gaps: Vec<f64> = arrivals.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        let spacing = gaps.iter().copied().filter(|&gap| gap > 0.0).reduce(f64::min);
        let even = gaps.len() >= 3
            && 4 * gaps.iter().filter(|&&gap| Some(gap) == spacing).count() >= 3 * gaps.len();
        let numeric = (0..self.kinds.len()).filter(|&other| self.kinds[other] == Kind::Numbers);
        let numeric: Vec<&str> = numeric.map(|other| self.name(other)).collect();
        if even && counts.is_none() && self.options.read_as.is_none() && !numeric.is_empty() {
            let cause = format!(
                "`{name}` rises in even steps, so its rows may be intervals and not arrivals"
            );
            let fix = format!(
                "add --counts with one of {}, or --column and --read-as times",
                names::list(&numeric)
            );
            return Err(Error::input(cause).fix(fix));
        }
        // Times since a start tell no time of day.
        let clockless =
            self.kinds[column] == Kind::Serial(self.options.unit.1, 0.0) && arrivals[0].0 < 6e8;
        let period = self.options.period.or(clockless.then_some(Period::None));
        arrivals::fit(
            name,
            &arrivals,
            spacing.filter(|_| counts.is_some()),
            &Options { period, ..self.options.clone() },
        )
    }
}
