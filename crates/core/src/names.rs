//! Turning a name that a user typed into an index, or into an error with the nearest name.

use crate::{Error, Result};

/// The position of `name` among `known`. Letter case counts only where two known names differ by it.
pub fn position<S: AsRef<str>>(name: &str, known: &[S]) -> Option<usize> {
    known.iter().position(|candidate| candidate.as_ref() == name).or_else(|| {
        let lower = name.to_lowercase();
        let mut alike = (0..known.len()).filter(|&i| known[i].as_ref().to_lowercase() == lower);
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// Like [`position`], with an error that suggests the nearest name. `what` is a noun: "metric".
pub fn find<S: AsRef<str>>(what: &str, name: &str, known: &[S]) -> Result<usize> {
    position(name, known).ok_or_else(|| unknown(what, name, known))
}

/// The error for a `name` that is not among `known`.
pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: &[S]) -> Error {
    const LISTED: usize = 30;
    let error = Error::input(format!("unknown {what} `{name}`"));
    if let Some(nearest) = nearest(name, known) {
        return error.fix(format!("did you mean `{nearest}`?"));
    }
    match known.len() {
        0 => error.fix(format!("there is no {what} here; remove it or define it")),
        1..=LISTED => error.fix(format!("use one of {}", list(known))),
        n => error.fix(format!("use one of {} and {} more", list(&known[..LISTED]), n - LISTED)),
    }
}

/// The names in backticks, separated by commas.
pub fn list<S: AsRef<str>>(names: &[S]) -> String {
    names.iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

fn nearest<'a, S: AsRef<str>>(name: &str, known: &'a [S]) -> Option<&'a str> {
    // Edit distance is quadratic, and nothing this long is a slip of the finger.
    let name = Some(name.to_lowercase()).filter(|name| name.len() <= 200)?;
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let contained = name.len() >= 3 && candidate.contains(&name);
        let alike = strsim::normalized_damerau_levenshtein(&name, &candidate);
        if contained { 0.5 + alike / 2.0 } else { alike }
    };
    let scored = known.iter().rev().map(|known| (likeness(known.as_ref()), known.as_ref()));
    scored.filter(|(score, _)| *score >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
