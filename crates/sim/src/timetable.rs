//! A value that changes at given times and may repeat: a shift plan or an arrival rate.

use simprove_core::{Error, Result};

/// A step function of time, from 0 on.
#[derive(Clone, Debug, PartialEq)]
pub struct Timetable {
    rows: Vec<(f64, f64)>,
    period: Option<f64>,
    /// The integral over one period, or up to the last row without one.
    area: f64,
}

/// A place in a [`Timetable`]: a row in one of its repetitions.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    row: usize,
    repetition: f64,
}

impl Timetable {
    /// Each `(time, value)` holds until the next. With a `period` the table repeats.
    pub fn new(mut rows: Vec<(f64, f64)>, period: Option<f64>) -> Result<Self> {
        let refuse = |cause: String, fix: &str| Err(Error::input(cause).fix(fix));
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let usable = |number: f64| number >= 0.0 && number.is_finite();
        if let Some((time, value)) = rows.iter().find(|row| !(usable(row.0) && usable(row.1))) {
            let cause = format!("the table cannot hold [{time}, {value}]");
            return refuse(cause, "use finite numbers, 0 or more");
        }
        let Some(&(last, _)) = rows.last() else {
            return refuse("the table is empty".into(), "add rows of [time, value]");
        };
        if rows[0].0 != 0.0 {
            return refuse(
                format!("the table starts at time {}", rows[0].0),
                "add a row for time 0",
            );
        }
        if let Some(pair) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return refuse(
                format!("the table has time {} twice", pair[0].0),
                "keep one of the rows",
            );
        }
        if let Some(period) = period.filter(|&period| !(last < period && period.is_finite())) {
            let cause = format!("time {last} lies outside the period of {period}");
            return refuse(cause, "keep every time below `period`");
        }
        let mut table = Self { rows, period, area: 0.0 };
        table.area = table.integral_of_rows(period.unwrap_or(last));
        Ok(table)
    }

    pub(crate) fn constant(value: f64) -> Self {
        Self { rows: vec![(0.0, value)], period: None, area: 0.0 }
    }

    pub(crate) fn rows(&self) -> &[(f64, f64)] {
        &self.rows
    }

    pub(crate) fn period(&self) -> Option<f64> {
        self.period
    }

    pub(crate) fn highest(&self) -> f64 {
        self.rows.iter().map(|row| row.1).fold(0.0, f64::max)
    }

    pub(crate) fn value(&self, position: Position) -> f64 {
        self.rows[position.row].1
    }

    /// The next row and when it starts, unless this one holds for ever.
    #[inline]
    pub(crate) fn after(&self, Position { row, repetition }: Position) -> Option<(f64, Position)> {
        let period = self.period.unwrap_or(0.0);
        match self.rows.get(row + 1) {
            Some(next) => {
                Some((repetition * period + next.0, Position { row: row + 1, repetition }))
            }
            None if row == 0 || self.period.is_none() => None,
            None => {
                let repetition = repetition + 1.0;
                Some((repetition * period, Position { row: 0, repetition }))
            }
        }
    }

    /// The integral from 0 to `end`, which may be infinite.
    pub(crate) fn integral(&self, end: f64) -> f64 {
        match self.period {
            Some(_) if self.area == 0.0 => 0.0,
            Some(period) if (end / period).is_infinite() => f64::INFINITY,
            Some(period) => {
                end.div_euclid(period) * self.area + self.integral_of_rows(end.rem_euclid(period))
            }
            None => self.integral_of_rows(end),
        }
    }

    fn integral_of_rows(&self, end: f64) -> f64 {
        let ends = self.rows[1..].iter().map(|row| row.0).chain([end]);
        let spans = self.rows.iter().zip(ends).filter(|(row, _)| row.1 > 0.0);
        spans.map(|(row, until)| row.1 * (until.min(end) - row.0).max(0.0)).sum()
    }

    /// The time after `now` at which the integral has grown by `area`; infinite if never.
    /// `position` is that of `now`, and is moved along.
    #[inline]
    pub(crate) fn reach(&self, position: &mut Position, mut now: f64, mut area: f64) -> f64 {
        loop {
            let rate = self.value(*position);
            let time = now + area / rate;
            let Some((end, next)) = self.after(*position).filter(|next| time >= next.0) else {
                return if rate > 0.0 { time } else { f64::INFINITY };
            };
            area = (area - rate * (end - now)).max(f64::MIN_POSITIVE);
            (now, *position) = (end, next);
            if let (0, Some(period)) = (next.row, self.period) {
                // Whole periods are skipped at once, or a tiny rate would take for ever.
                position.repetition += area.div_euclid(self.area);
                area = area.rem_euclid(self.area).max(f64::MIN_POSITIVE);
                now = position.repetition * period;
                if position.repetition.is_nan() || position.repetition > 1e15 {
                    return f64::INFINITY;
                }
            }
        }
    }
}
