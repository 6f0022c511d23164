//! Files as text, and numbers as people write and read them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Place, Result};

/// Opens a UTF-8 or UTF-16 file as a stream of UTF-8 without its byte-order mark.
pub fn open(path: &Path) -> Result<impl Read + Send + use<>> {
    let file = File::open(path).map_err(|cause| unreadable(path, &cause))?;
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

/// Reads a whole text file of at most `max_megabytes`.
pub fn read(path: &Path, max_megabytes: u64) -> Result<String> {
    let limit = max_megabytes << 20;
    let mut bytes = Vec::new();
    let read = open(path)?.take(limit + 1).read_to_end(&mut bytes);
    if read.map_err(|cause| unreadable(path, &cause))? as u64 > limit {
        let cause = format!("the file is larger than the limit of {max_megabytes} MB");
        return Err(Place::file(path).error(cause).fix("check that this is the file you meant"));
    }
    String::from_utf8(bytes).map_err(|bad| {
        let before = &bad.as_bytes()[..bad.utf8_error().valid_up_to()];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        not_text(&Place::file(path).line(line as u64))
    })
}

/// The error for a file that cannot be opened or read.
pub fn unreadable(path: &Path, cause: &io::Error) -> Error {
    Place::file(path).error(format!("cannot read this file: {cause}")).fix("check the path")
}

/// The error for bytes that are neither UTF-8 nor UTF-16.
pub fn not_text(place: &Place) -> Error {
    place.error("the text is not UTF-8").fix("save the file as UTF-8; in Excel, as \"CSV UTF-8\"")
}

/// Writes a file so that a reader, or a crash, sees the old content or the whole new one.
pub fn write_whole(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let write = || {
        // Renaming over a device or a pipe would replace it.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return fill_file(path, fill);
        }
        let mut draft = path.as_os_str().to_owned();
        draft.push(format!(".{}.part", std::process::id()));
        let written = fill_file(draft.as_ref(), fill).and_then(|()| std::fs::rename(&draft, path));
        written.inspect_err(|_| drop(std::fs::remove_file(&draft)))
    };
    write().map_err(|cause| Error::writing(path, cause))
}

fn fill_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut file = io::BufWriter::with_capacity(1 << 16, File::create(path)?);
    fill(&mut file)?;
    file.flush()
}

/// A number for people: `digits` significant digits (more if they stand before the point),
/// thousands separated, no trailing zeros.
///
/// ```
/// use simprove_core::text::readable;
/// assert_eq!(readable(12345.678, 4), "12,346");
/// assert_eq!(readable(0.012345, 3), "0.0123");
/// assert_eq!(readable(2.5e-9, 3), "2.5e-9");
/// ```
pub fn readable(number: f64, digits: usize) -> String {
    if number == 0.0 {
        return "0".into();
    }
    if !number.is_finite() {
        return number.to_string();
    }
    let magnitude = number.abs().log10().floor() as i32;
    if !(-4..12).contains(&magnitude) {
        let written = format!("{number:.*e}", digits.saturating_sub(1));
        let (mantissa, exponent) = written.split_once('e').unwrap_or((&written, "0"));
        return format!("{}e{exponent}", without_trailing_zeros(mantissa));
    }
    let decimals = (digits as i32 - 1 - magnitude).max(0) as usize;
    without_trailing_zeros(&with_decimals(number, decimals)).into()
}

/// A number with exactly `decimals` decimals and its thousands separated.
pub fn with_decimals(number: f64, decimals: usize) -> String {
    let plain = format!("{:.decimals$}", number.abs());
    let whole = plain.find('.').unwrap_or(plain.len());
    let negative = number < 0.0 && plain.contains(|c| !matches!(c, '0' | '.'));
    let mut written = String::from(if negative { "-" } else { "" });
    for (i, character) in plain.char_indices() {
        if 0 < i && i < whole && (whole - i) % 3 == 0 {
            written.push(',');
        }
        written.push(character);
    }
    written
}

/// A count with its noun: "1 run", "2,000 runs".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", with_decimals(count as f64, 0), if count == 1 { "" } else { "s" })
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}
