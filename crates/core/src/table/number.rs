//! Numbers with a decimal point or comma, and with or without thousands separators.

/// A column's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
    /// Nothing shows it, but such files come from programs: `1.234` has a point, `1,234` is unclear.
    LikelyPoint,
    /// Only numbers that can be read in one way are read.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Number(f64),
    Ambiguous,
    OtherMark,
    Word,
}

#[inline]
pub fn read(cell: &str, mark: Mark) -> Reading {
    if matches!(mark, Mark::Point | Mark::LikelyPoint)
        && let Ok(number) = cell.parse()
    {
        return Reading::Number(number);
    }
    match (with_mark(cell, '.'), with_mark(cell, ','), mark) {
        (None, None, _) => Reading::Word,
        (Some(number), _, Mark::Point) | (_, Some(number), Mark::Comma) => Reading::Number(number),
        (_, _, Mark::Point | Mark::Comma) => Reading::OtherMark,
        (Some(point), Some(comma), _) if point.total_cmp(&comma).is_ne() => Reading::Ambiguous,
        (Some(number), _, _) | (_, Some(number), _) => Reading::Number(number),
    }
}

/// The marks that some cells can only be read with.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    point: bool,
    comma: bool,
}

impl Evidence {
    pub fn add(&mut self, cell: &str) {
        if cell.contains(',') || (!self.point && cell.contains('.')) {
            let (point, comma) = (with_mark(cell, '.').is_some(), with_mark(cell, ',').is_some());
            self.point |= point && !comma;
            self.comma |= comma && !point;
        }
    }

    /// A column's own numbers decide, then those of the other columns, then the separator.
    pub fn marks(columns: &[Self], separator: u8) -> Vec<Mark> {
        let anywhere = (columns.iter().any(|c| c.point), columns.iter().any(|c| c.comma));
        let mark = |column: &Self| match ((column.point, column.comma), anywhere) {
            ((true, false), _) | (_, (true, false)) => Mark::Point,
            ((false, true), _) => Mark::Comma,
            (_, (false, true)) if separator != b',' => Mark::Comma,
            (_, (false, false)) if separator != b';' => Mark::LikelyPoint,
            _ => Mark::Unknown,
        };
        columns.iter().map(mark).collect()
    }
}

/// The number that `cell` is if `mark` is the decimal mark.
fn with_mark(cell: &str, mark: char) -> Option<f64> {
    if !cell.contains(['.', ','])
        && let Ok(number) = cell.parse()
    {
        return Some(number);
    }
    let (sign, digits) = match cell.strip_prefix(['-', '−']) {
        Some(digits) => ("-", digits),
        None => ("", cell.strip_prefix('+').unwrap_or(cell)),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> =
        whole.split(['.', ',', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']).collect();
    let of_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let in_thousands = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3 && of_digits(group));
    if groups.len() > 1 && !in_thousands {
        return None;
    }
    let point = if digits.contains(mark) { "." } else { "" };
    format!("{sign}{}{point}{fraction}", groups.concat()).parse().ok()
}
