//! Users' text inside HTML and SVG.

use std::fmt::{self, Display};

use unicode_width::UnicodeWidthChar;

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $out, format_args!($($format)*));
    }};
}
pub(crate) use put;

/// Writes text so that it stays text, in an element or an attribute.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut done = 0;
        for (at, character) in self.0.char_indices() {
            let replacement = match character {
                '<' => "&lt;",
                '>' => "&gt;",
                '&' => "&amp;",
                '"' => "&quot;",
                '\'' => "&#39;",
                '\n' => continue,
                // XML allows none of these, not even as a reference.
                '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => " ",
                _ => continue,
            };
            f.write_str(&self.0[done..at])?;
            f.write_str(replacement)?;
            done = at + character.len_utf8();
        }
        f.write_str(&self.0[done..])
    }
}

/// A generous guess at the width of text in a sans-serif font of this size.
pub fn width(text: &str, size: f64) -> f64 {
    text.chars().map(advance).sum::<f64>() * size
}

fn advance(character: char) -> f64 {
    match character {
        'i' | 'j' | 'l' | '.' | ',' | ':' | ';' | '\'' | ' ' | '|' | '!' => 0.29,
        'f' | 'r' | 't' | '(' | ')' | '-' | '/' => 0.38,
        'm' | 'w' | 'M' | 'W' | '%' | '→' | '…' => 0.92,
        'A'..='Z' => 0.7,
        _ if character.width() == Some(2) => 1.0,
        _ => 0.59,
    }
}

/// The text, with its middle cut out if it is wider than `room`. Long names tend to differ at
/// their ends.
pub fn fitted(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.into();
    }
    let fits = || {
        let mut left = (room / size - advance('…')) / 2.0;
        move |&character: &char| {
            left -= advance(character);
            left >= 0.0
        }
    };
    let end: Vec<char> = text.chars().rev().take_while(fits()).collect();
    text.chars().take_while(fits()).chain(['…']).chain(end.into_iter().rev()).collect()
}

/// The text in at most `most` lines that fit into `room`.
pub fn wrapped(text: &str, size: f64, room: f64, most: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let is_last = lines.len() == most;
        match lines.last_mut() {
            Some(line) if is_last || width(line, size) + width(word, size) + size / 3.0 <= room => {
                put!(*line, " {word}");
            }
            _ => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| fitted(line, size, room)).collect()
}
