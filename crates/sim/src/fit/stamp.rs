//! Dates and times as people and programs write them.

pub const DAY: f64 = 86_400.0;

/// In English, German, French, Spanish, Italian and Dutch, by how they begin.
const MONTHS: [&[&str]; 12] = [
    &["jan", "jän", "ene", "gen"],
    &["feb", "fév", "fev"],
    &["mar", "mär", "mrz", "mrt", "maa"],
    &["apr", "avr", "abr"],
    &["may", "mai", "mag", "mei"],
    &["jun", "juin", "giu"],
    &["jul", "juil", "lug"],
    &["aug", "aoû", "aou", "ago"],
    &["sep", "set"],
    &["oct", "okt", "ott"],
    &["nov"],
    &["dec", "dez", "déc", "dic"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "`Order::Day` would not say where the day stands")]
pub enum Order {
    DayFirst,
    MonthFirst,
    YearFirst,
}

/// Three numbers, whose order may be known only from the rest of the column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date {
    parts: [u32; 3],
    /// The orders that its spelling allows.
    pub orders: &'static [Order],
}

/// A time of day, or a duration that is written like one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    /// With the first number taken as hours.
    pub seconds: f64,
    pub has_seconds: bool,
    pub has_am_or_pm: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub date: Option<Date>,
    pub clock: Option<Clock>,
    /// The seconds by which its zone is ahead of UTC, if it names one.
    pub zone: Option<f64>,
}

impl Date {
    /// The days since 1 January 1970, if it is a date in this order.
    pub fn day(self, order: Order) -> Option<i32> {
        let [a, b, c] = self.parts.map(|part| part as i32);
        let (year, month, day) = match if let [only] = self.orders { *only } else { order } {
            Order::DayFirst => (c, b, a),
            Order::MonthFirst => (c, a, b),
            Order::YearFirst => (a, b, c),
        };
        let year = if year < 100 { 1970 + (year + 30) % 100 } else { year };
        // Counting from March puts the leap day last; five months then always have 153 days.
        let first_of = |month: i32| {
            let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
            365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719_468
        };
        let valid = (1800..2400).contains(&year) && (1..=12).contains(&month) && day >= 1;
        (valid && day <= first_of(month + 1) - first_of(month)).then(|| first_of(month) + day - 1)
    }
}

/// A date, a clock time or both.
pub fn read(cell: &str) -> Option<Stamp> {
    if let Some(stamp) = compact(cell) {
        return Some(stamp);
    }
    let Some(colon) = cell.find(':') else {
        return Some(Stamp { date: Some(date(cell)?), ..Stamp::default() });
    };
    let start = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    // Web servers put a colon after the year.
    let after_year = colon - start == 4 && cell[..start].ends_with('/');
    let (before, time) = cell.split_at(if after_year { colon + 1 } else { start });
    let (mut clock, rest) = clock(time)?;
    let (zone, after) = zone(rest);
    let days = before.trim_end().trim_end_matches([',', 's']).strip_suffix(" day");
    let date = match (before, after.trim_matches([' ', ','])) {
        ("", "") => None,
        (_, "") if days.is_some() => {
            clock.seconds += DAY * f64::from(days?.parse::<u32>().ok()?);
            None
        }
        (only, "") | ("", only) => Some(date(only)?),
        // As in "Tue Mar 5 08:30:00 2024".
        (before, year) => Some(date(&format!("{before} {year}"))?),
    };
    (date.is_none() || clock.seconds <= DAY + 1.0).then_some(Stamp {
        date,
        clock: Some(clock),
        zone,
    })
}

/// 20240305T083000, with a space or nothing for the T, and with or without seconds and a Z.
fn compact(cell: &str) -> Option<Stamp> {
    let (day, time) =
        cell.split_at_checked(8).filter(|it| it.0.bytes().all(|byte| byte.is_ascii_digit()))?;
    let time = time.trim_start_matches(['T', ' ', '_']);
    let (hours, time) = time.split_at_checked(2)?;
    let (minutes, rest) = time.split_at_checked(2).filter(|it| !it.0.contains(':'))?;
    let colon = if rest.starts_with(|c: char| c.is_ascii_digit()) { ":" } else { "" };
    read(&format!("{}-{}-{} {hours}:{minutes}{colon}{rest}", &day[..4], &day[4..6], &day[6..]))
}

/// The number that `text` starts with, how many digits it has, and what follows.
fn digits(text: &str) -> Option<(u32, usize, &str)> {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..length].parse().ok()?, length, &text[length..]))
}

fn without<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len())
        .filter(|it| it.0.eq_ignore_ascii_case(prefix))
        .map(|it| it.1)
}

fn clock(text: &str) -> Option<(Clock, &str)> {
    let (mut hours, _, rest) = digits(text)?;
    let (minutes, 2, mut rest) = digits(rest.strip_prefix(':')?).filter(|it| it.0 < 60)? else {
        return None;
    };
    let (mut seconds, has_seconds) = (0.0, rest.starts_with(':'));
    if has_seconds {
        let (whole, 2, after) = digits(&rest[1..]).filter(|it| it.0 <= 60)? else { return None };
        (seconds, rest) = (whole.into(), after);
        if let Some((fraction, length, after)) = rest.strip_prefix(['.', ',']).and_then(digits) {
            (seconds, rest) = (seconds + f64::from(fraction) / 10_f64.powi(length as i32), after);
        }
    }
    rest = rest.trim_start();
    let halves = [("am", 0), ("pm", 12), ("a.m.", 0), ("p.m.", 12), ("a. m.", 0), ("p. m.", 12)];
    let half = halves.into_iter().find_map(|(word, hours)| Some((without(rest, word)?, hours)));
    if let Some((after, start)) = half {
        (hours, rest) =
            (Some(hours).filter(|&hours| hours <= 12)? % 12 + start, after.trim_start());
    }
    seconds += f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0;
    Some((Clock { seconds, has_seconds, has_am_or_pm: half.is_some() }, rest))
}

/// The offset of a zone such as Z, UTC or +01:00, and what follows it. A name such as CET has none.
fn zone(text: &str) -> (Option<f64>, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let name = &text[..text.len() - rest.len()];
    let offset =
        rest.strip_prefix(['+', '-']).and_then(digits).and_then(|(number, length, after)| {
            let (minutes, after) = match after.strip_prefix(':').and_then(digits) {
                Some((minutes, _, after)) => (number.checked_mul(60)?.checked_add(minutes)?, after),
                None if length == 4 => (number / 100 * 60 + number % 100, after),
                None => (number.checked_mul(60)?, after),
            };
            Some((
                Some(f64::from(minutes) * if rest.starts_with('-') { -60.0 } else { 60.0 }),
                after,
            ))
        });
    let is_utc = ["z", "utc", "gmt"].iter().any(|utc| name.eq_ignore_ascii_case(utc));
    let is_zone = is_utc || name.ends_with('T') || name == "Uhr";
    offset.unwrap_or((is_utc.then_some(0.0), if is_zone { rest } else { text }))
}

fn date(text: &str) -> Option<Date> {
    use Order::{DayFirst, MonthFirst, YearFirst};
    let (mut numbers, mut count, mut month, mut rest) = ([(0, 0); 3], 0, None, text);
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        if let Some((number, length, after)) = digits(rest) {
            // Three digits are a number's thousands.
            *numbers.get_mut(count).filter(|_| length != 3)? = (number, length);
            (count, rest) = (count + 1, after);
            continue;
        }
        let (word, after) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        // Other words are weekdays, which come first, and the likes of "th", "at" and "T".
        // An "e" is a number's exponent.
        if word.is_empty() || word.eq_ignore_ascii_case("e") {
            return None;
        } else if word.len() > 2 {
            let word = word.to_lowercase();
            let named =
                MONTHS.iter().position(|month| month.iter().any(|start| word.starts_with(start)));
            month = named.map(|index| index as u32 + 1).or(month);
        }
        rest = after;
    }
    let [(a, first_length), (b, _), (c, last_length)] = numbers;
    let (parts, orders): (_, &[_]) = match (count, month) {
        (1, None) if first_length == 8 && text.trim_end_matches(['T', ' ']).len() == 8 => {
            ([a / 10_000, a / 100 % 100, a % 100], &[YearFirst])
        }
        (2, Some(month)) if first_length == 4 => ([a, month, b], &[YearFirst]),
        (2, Some(month)) => ([a, month, b], &[DayFirst]),
        (3, None) if first_length == 4 => ([a, b, c], &[YearFirst]),
        (3, None) if text.contains('.') && !text.contains(['/', '-']) => ([a, b, c], &[DayFirst]),
        (3, None) if last_length == 2 && text.contains('-') => {
            ([a, b, c], &[DayFirst, MonthFirst, YearFirst])
        }
        (3, None) => ([a, b, c], &[DayFirst, MonthFirst]),
        _ => return None,
    };
    let date = Date { parts, orders };
    [DayFirst, MonthFirst, YearFirst].iter().any(|&order| date.day(order).is_some()).then_some(date)
}
