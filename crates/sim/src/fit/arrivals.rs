//! The rate of arrivals through a day or a week.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use simprove_core::stats::Moments;
use simprove_core::text::{counted, readable};
use simprove_core::{Error, Result};

use super::stamp::DAY;
use super::{ColumnFit, Details, Options, Period, rounded};

const MOST_ROWS: f64 = 100_000.0;
/// A log covers the whole of its first and last day, unless so many arrivals would then be missing.
const MISSING: f64 = 5.0;

/// Arrivals, counted by time of day or week.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArrivalFit {
    /// The days over which they were counted.
    pub days: usize,
    /// The time that a row covers.
    pub interval: f64,
    /// One for each interval.
    pub rows: Vec<RateRow>,
}

/// The arrivals in one interval of every day or week.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RateRow {
    /// When it starts, in the unit of time.
    pub time: f64,
    /// The same on a clock.
    pub label: String,
    /// The arrivals that fell in it.
    pub count: f64,
    /// The arrivals per unit of time.
    pub rate: f64,
}

/// The intervals from the start of a log's first period to the end of its last day.
struct Grid {
    /// In seconds, as is the length of an interval.
    origin: f64,
    length: f64,
    per_period: usize,
    counts: Vec<f64>,
    /// Whether the log covers each interval.
    covered: Vec<bool>,
}

impl Grid {
    fn index(&self, time: f64) -> usize {
        ((time - self.origin) / self.length + 1e-9) as usize
    }

    /// The arrivals at each place in the period, and how often the log covers it.
    fn fold(&self) -> Vec<(f64, f64)> {
        let mut rows = vec![(0.0, 0.0); self.per_period];
        for (i, (count, &covered)) in self.counts.iter().zip(&self.covered).enumerate() {
            let row = &mut rows[i % self.per_period];
            *row = (row.0 + count, row.1 + f64::from(covered));
        }
        rows
    }

    /// Takes `part` out of the log if, going by the other periods, it cannot have been in it.
    fn uncover_if_missed(&mut self, part: std::ops::Range<usize>) -> bool {
        let rows = self.fold();
        let usual =
            |i: usize| rows[i % self.per_period].0 / (rows[i % self.per_period].1 - 1.0).max(1.0);
        let missed = part.clone().map(usual).sum::<f64>() >= MISSING;
        self.covered[part].iter_mut().for_each(|covered| *covered &= !missed);
        missed
    }

    /// Whether whole periods differ by more than chance, as their deviation over their mean.
    fn excess_variation(&self) -> Option<f64> {
        let mut totals = Moments::default();
        let periods =
            self.counts.chunks_exact(self.per_period).zip(self.covered.chunks(self.per_period));
        periods.filter(|it| !it.1.contains(&false)).for_each(|it| totals.push(it.0.iter().sum()));
        let chance = 1.0 + 4.0 * (2.0 / (totals.count() as f64 - 1.0)).sqrt();
        (totals.variance() / totals.mean() > chance.max(2.0)).then(|| totals.std() / totals.mean())
    }
}

/// Fits arrivals, each a time in seconds since 1970 with how many came then. Counts that stand
/// for whole intervals bring their `spacing`.
pub fn fit(
    name: &str,
    arrivals: &[(f64, f64)],
    spacing: Option<f64>,
    options: &Options,
) -> Result<ColumnFit> {
    let ((unit, unit_length), period) = (options.unit, options.period.unwrap_or(Period::Day));
    let times = || arrivals.iter().map(|arrival| arrival.0);
    let (first, last) = (times().fold(f64::MAX, f64::min), times().fold(f64::MIN, f64::max));
    let (start, end) = ((first / DAY).floor() * DAY, (last / DAY).floor() * DAY + DAY);
    let usual = spacing.filter(|spacing| 3600.0 % spacing != 0.0).unwrap_or(3600.0);
    let length = options.interval.map_or(usual, |interval| interval * unit_length);
    let divides =
        |part: f64, whole: f64| ((whole / part).round() * part / whole - 1.0).abs() < 1e-9;
    if !divides(length, DAY) || spacing.is_some_and(|spacing| !divides(spacing, length)) {
        let cause = format!(
            "an interval of {} {unit} does not fit the day or the rows",
            length / unit_length
        );
        return Err(
            Error::input(cause).fix("choose an --interval that divides a day into whole rows")
        );
    }
    let (origin, period_length) = match period {
        Period::Day => (start, DAY),
        // 1 January 1970 was a Thursday.
        Period::Week => (start - (start / DAY + 3.0).rem_euclid(7.0) * DAY, 7.0 * DAY),
        Period::None => (start, end - start),
    };
    if period_length / length > MOST_ROWS || (end - origin) / length > 100.0 * MOST_ROWS {
        let cause = format!(
            "`{name}` spans {}, too many intervals",
            counted(((end - start) / DAY) as usize, "day")
        );
        return Err(Error::input(cause).fix("look for a stray date, or choose a longer --interval"));
    }
    if period == Period::Week && end - start < 7.0 * DAY {
        let cause = format!("`{name}` covers less than a week");
        return Err(Error::input(cause).fix("use --period day or --period none"));
    }
    let [per_day, per_period, all] =
        [DAY, period_length, end - origin].map(|span| (span / length).round() as usize);
    let mut grid =
        Grid { origin, length, per_period, counts: vec![0.0; all], covered: vec![true; all] };
    for &(time, count) in arrivals {
        let index = grid.index(time).min(all - 1);
        grid.counts[index] += count;
    }
    let (start, mut notes) = (grid.index(start), Vec::new());
    grid.covered[..start].fill(false);
    let days = grid.counts.chunks(per_day).zip(grid.covered.chunks_mut(per_day));
    let empty = days.filter(|day| period == Period::Day && day.0.iter().all(|&count| count == 0.0));
    let closed = empty.map(|day| day.1.fill(false)).count();
    if grid.covered.iter().all(|covered| !covered) {
        return Err(
            Error::input(format!("`{name}` has no arrivals")).fix("check the column of counts")
        );
    }
    let days = (all - start) / per_day - closed;
    notes.extend(
        (closed > 0).then(|| {
            format!("Left out as closed: {} without any arrival.", counted(closed, "day"))
        }),
    );
    let before = grid.uncover_if_missed(start..grid.index(first).min(all));
    if grid.uncover_if_missed((grid.index(last) + 1).min(all)..all) | before {
        notes.push("The log starts or ends during a day, whose other hours do not count.".into());
    }
    notes.extend(grid.excess_variation().map(|variation| {
        let (whole, advice) = if period == Period::Day { ("days", " Try --period week.") } else { ("weeks", "") };
        format!(
            "The totals of whole {whole} vary by {:.0}%, more than chance explains. The table is their \
             average, so busy {whole} will have longer queues than the model shows.{advice}",
            100.0 * variation
        )
    }));

    let interval = length / unit_length;
    let row = |(i, (count, times)): (usize, (f64, f64))| {
        let (time, rate) =
            (i as f64 * interval, if count > 0.0 { count / times / interval } else { 0.0 });
        RateRow { time, label: label(i as f64 * length, period), count, rate }
    };
    let rows: Vec<RateRow> = grid.fold().into_iter().enumerate().map(row).collect();
    let busiest = rows.iter().map(|row| row.count).fold(0.0, f64::max);
    notes.extend((busiest < 100.0).then(|| {
        let error = readable(200.0 / busiest.sqrt(), 2);
        format!("Even the busiest rate is uncertain by {error}%. A longer log or --interval would steady it.")
    }));
    let spec = spec(&rows, period_length / unit_length, period);
    let count = rows.iter().map(|row| row.count).sum::<f64>().round() as usize;
    let details = Details::Arrivals(ArrivalFit { days, interval, rows });
    Ok(ColumnFit { column: name.into(), count, unit: Some(unit.into()), spec, details, notes })
}

fn spec(rows: &[RateRow], length: f64, period: Period) -> Value {
    let ending = (period == Period::None).then_some((length, 0.0));
    let table = rows.iter().map(|row| (row.time, row.rate)).chain(ending);
    let mut table: Vec<[Value; 2]> =
        table.map(|(time, rate)| [rounded(time, 9), rounded(rate, 4)]).collect();
    table.dedup_by(|later, earlier| later[1] == earlier[1]);
    match period {
        Period::None => json!({"rate_table": table}),
        _ => json!({"rate_table": table, "period": rounded(length, 9)}),
    }
}

fn label(seconds: f64, period: Period) -> String {
    let (day, second) = ((seconds.round() / DAY) as usize, (seconds.round() % DAY) as usize);
    let rest = if second % 60 == 0 { String::new() } else { format!(":{:02}", second % 60) };
    let clock = format!("{:02}:{:02}{rest}", second / 3600, second / 60 % 60);
    match period {
        Period::Day => clock,
        Period::Week => {
            format!("{} {clock}", ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"][day % 7])
        }
        Period::None => format!("day {} {clock}", day + 1),
    }
}
