//! Strict JSON for numbers that may not be finite, and the version that every stored format carries.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Place, Result};

/// A number that is written as `null` if it is NaN, and as `"Infinity"` or `"-Infinity"` if infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Real(#[serde(with = "real")] pub f64);

/// The spelling of [`Real`] for a plain field: `#[serde(with = "json::real")]`.
pub mod real {
    use super::{Deserializer, RealVisitor, Serializer};

    /// Writes the number.
    pub fn serialize<S: Serializer>(number: &f64, to: S) -> Result<S::Ok, S::Error> {
        match *number {
            f64::INFINITY => to.serialize_str("Infinity"),
            f64::NEG_INFINITY => to.serialize_str("-Infinity"),
            number if number.is_nan() => to.serialize_none(),
            number => to.serialize_f64(number),
        }
    }

    /// Reads the number.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
        from.deserialize_any(RealVisitor)
    }
}

/// For a number beside text in an untagged enum, where `"Infinity"` must stay a word.
pub(crate) mod tagged_real {
    use super::{Deserialize, Deserializer, Real, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(untagged, deny_unknown_fields)]
    enum Spelling {
        Finite(f64),
        Other {
            #[serde(rename = "$real")]
            real: Real,
        },
    }

    pub fn serialize<S: Serializer>(number: &f64, to: S) -> Result<S::Ok, S::Error> {
        let other = Spelling::Other { real: Real(*number) };
        if number.is_finite() { to.serialize_f64(*number) } else { other.serialize(to) }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
        let (Spelling::Finite(number) | Spelling::Other { real: Real(number) }) =
            Spelling::deserialize(from)?;
        Ok(number)
    }
}

struct RealVisitor;

impl serde::de::Visitor<'_> for RealVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a number")
    }
    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }
    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }
    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }
    fn visit_unit<E>(self) -> Result<f64, E> {
        Ok(f64::NAN)
    }
    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<f64, E> {
        match text {
            "Infinity" => Ok(f64::INFINITY),
            "-Infinity" => Ok(f64::NEG_INFINITY),
            "NaN" => Ok(f64::NAN),
            _ => Err(E::invalid_value(serde::de::Unexpected::Str(text), &self)),
        }
    }
}

/// Reads a stored document whose `format` key is `"{name}-v{n}"` with `n` at most `version`.
/// Another kind of file, or a newer version's, is refused by name.
pub fn read_versioned<T: DeserializeOwned>(
    text: &str,
    name: &str,
    version: u32,
    place: &Place,
) -> Result<T> {
    #[derive(Deserialize)]
    struct Head {
        format: String,
    }
    let damaged = |cause: serde_json::Error| {
        let place = if cause.line() > 0 { place.line(cause.line() as u64) } else { place.clone() };
        place.error(format!("this is not a whole {name} file: {cause}")).fix("check the path")
    };
    let Head { format } = serde_json::from_str(text).map_err(damaged)?;
    match format.strip_prefix(name).and_then(|rest| rest.strip_prefix("-v")?.parse::<u32>().ok()) {
        Some(found) if found <= version => serde_json::from_str(text).map_err(damaged),
        Some(_) => Err(place
            .error(format!(
                "the format `{format}` is newer than this simprove's `{name}-v{version}`"
            ))
            .fix("upgrade simprove")),
        None => Err(damaged(serde_json::Error::custom(format!("its format is `{format}`")))),
    }
}
