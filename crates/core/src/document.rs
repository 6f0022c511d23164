//! A YAML or JSON file as a tree in which every value knows its line.
//!
//! Studies, flowcharts and suites are read from this tree, whether it came from a file or from a
//! Python call, so each is checked by one piece of code.

mod parse;

use std::path::{Path, PathBuf};

use crate::{Error, Parameters, Place, Result, Value, names, text};

/// The largest study, flowchart or suite file, in megabytes.
pub const MAX_MEGABYTES: u64 = 16;

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Node {
    /// Where it was written.
    pub place: Place,
    /// What was written.
    pub content: Content,
}

/// What a [`Node`] holds.
#[derive(Clone, Debug)]
pub enum Content {
    /// Nothing.
    Null,
    /// A number, a word, or true or false; never [`Value::Other`].
    Scalar(Value),
    /// A list.
    List(Vec<Node>),
    /// A mapping, in the order written.
    Map(Vec<Entry>),
}

/// One key of a mapping with its value.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The key.
    pub key: String,
    /// Where the key was written.
    pub place: Place,
    /// The value.
    pub value: Node,
}

impl Node {
    /// Reads a YAML or JSON file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&text::read(path, MAX_MEGABYTES)?, &Place::file(path))
    }

    /// Reads YAML or JSON text that came from `file`.
    pub fn parse(text: &str, file: &Place) -> Result<Self> {
        parse::parse(text, file)
    }

    /// A bad-input error at this node.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        self.place.error(cause)
    }

    /// The error for a node that is not `wanted`, a phrase such as "a number".
    pub fn expected(&self, wanted: &str) -> Error {
        let found = match &self.content {
            Content::Null => "nothing".into(),
            Content::Scalar(value) => {
                format!("`{}`", value.to_string().chars().take(60).collect::<String>())
            }
            Content::List(_) => "a list".into(),
            Content::Map(_) => "a mapping".into(),
        };
        self.error(format!("expected {wanted}, found {found}")).fix(format!("write {wanted} here"))
    }

    /// The scalar, if this is one.
    pub fn scalar(&self) -> Option<&Value> {
        if let Content::Scalar(value) = &self.content { Some(value) } else { None }
    }

    /// The word, if this is one.
    pub fn as_text(&self) -> Option<&str> {
        self.scalar()?.text()
    }

    /// A number other than NaN. Quotes around it and an unambiguous decimal comma are accepted.
    pub fn number(&self) -> Result<f64> {
        let number = match self.scalar() {
            Some(Value::Text(typed)) => self.typed_number(typed.trim())?,
            Some(value @ (Value::Int(_) | Value::Float(_))) => value.number(),
            _ => None,
        };
        number.filter(|number| !number.is_nan()).ok_or_else(|| self.expected("a number"))
    }

    fn typed_number(&self, typed: &str) -> Result<Option<f64>> {
        let number = typed.replacen(',', ".", 1).parse().ok();
        if let (Some(_), Some((whole, rest))) = (number, typed.split_once(','))
            && rest.len() == 3
            && !whole.trim_start_matches(['-', '+', '0']).is_empty()
        {
            return Err(self
                .error(format!("the comma in `{typed}` may mark thousands or decimals"))
                .fix(format!("write {whole}{rest} or {whole}.{rest}")));
        }
        Ok(number)
    }

    /// A finite number.
    pub fn finite(&self) -> Result<f64> {
        Some(self.number()?)
            .filter(|x| x.is_finite())
            .ok_or_else(|| self.expected("a finite number"))
    }

    /// A finite number above 0.
    pub fn positive(&self) -> Result<f64> {
        Some(self.finite()?).filter(|&x| x > 0.0).ok_or_else(|| self.expected("a number above 0"))
    }

    /// A whole number from `low` to `high`, which may be written as `1e3`.
    pub fn whole(&self, low: u64, high: u64) -> Result<u64> {
        let whole = match self.scalar() {
            Some(&Value::Int(exact)) => u64::try_from(exact).ok(),
            _ => Some(self.number()?).filter(|&x| x >= 0.0 && x.fract() == 0.0).map(|x| x as u64),
        };
        whole.filter(|whole| (low..=high).contains(whole)).ok_or_else(|| {
            let high = text::readable(high as f64, 3);
            self.expected(&format!("a whole number from {low} to {high}"))
        })
    }

    /// True or false, also written yes or no.
    pub fn flag(&self) -> Result<bool> {
        match self.scalar().map(|value| value.to_string().to_lowercase()).as_deref() {
            Some("true" | "yes") => Ok(true),
            Some("false" | "no") => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    /// Any scalar as text.
    pub fn text(&self) -> Result<String> {
        self.scalar().map(Value::to_string).ok_or_else(|| self.expected("a name"))
    }

    /// A path, taken as relative to the file in which it was written.
    pub fn path(&self) -> Result<PathBuf> {
        Ok(self.folder().join(self.text()?))
    }

    /// The folder of the file in which this was written; empty if that is the current one.
    pub fn folder(&self) -> &Path {
        self.place.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// One of a fixed set of words, in any letter case. `what` is a noun: "discipline".
    pub fn keyword<T: Copy>(&self, what: &str, meanings: &[(&str, T)]) -> Result<T> {
        let words: Vec<&str> = meanings.iter().map(|meaning| meaning.0).collect();
        let found = names::find(what, &self.text()?, &words).map_err(|e| e.at(&self.place))?;
        Ok(meanings[found].1)
    }

    /// The items of a list; nothing counts as an empty one.
    pub fn list(&self) -> Result<&[Node]> {
        match &self.content {
            Content::List(items) => Ok(items),
            Content::Null => Ok(&[]),
            _ => Err(self.expected("a list")),
        }
    }

    /// The items of a list, or the node itself as a list of one.
    pub fn one_or_many(&self) -> &[Node] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    /// The entries of a mapping whose keys are the user's names; nothing counts as an empty one.
    pub fn entries(&self) -> Result<&[Entry]> {
        match &self.content {
            Content::Map(entries) => Ok(entries),
            Content::Null => Ok(&[]),
            _ => Err(self.expected("a mapping of `name: value`")),
        }
    }

    /// A mapping whose keys must be among `known`, in any letter case.
    pub fn fields(&self, known: &'static [&'static str]) -> Result<Fields<'_>> {
        let mut values = vec![None; known.len()];
        for entry in self.entries()? {
            let key = entry.key.replace([' ', '-'], "_");
            let found = names::position(&key, known).ok_or_else(|| entry.unknown_key(known))?;
            if values[found].replace(&entry.value).is_some() {
                let cause = format!("`{}` is given twice", known[found]);
                return Err(entry.place.error(cause).fix("keep one of them"));
            }
        }
        Ok(Fields { node: self, known, values })
    }

    /// The value under `key` in any letter case, if this is a mapping that has one.
    pub fn peek(&self, key: &str) -> Option<&Node> {
        let entries = self.entries().ok()?;
        entries.iter().find(|entry| entry.key.eq_ignore_ascii_case(key)).map(|entry| &entry.value)
    }

    /// The node as a parameter's value.
    pub fn value(&self) -> Value {
        self.scalar().cloned().unwrap_or_else(|| Value::Other(Box::new(self.to_json())))
    }

    /// A mapping of names to values.
    pub fn parameters(&self) -> Result<Parameters> {
        Ok(self.entries()?.iter().map(|entry| (entry.key.clone(), entry.value.value())).collect())
    }

    /// The content without its places, as for hashing what a file says rather than how.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.content {
            Content::Null => serde_json::Value::Null,
            Content::Scalar(value) => serde_json::json!(value),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => entries.iter().map(|e| (&e.key, e.value.to_json())).collect(),
        }
    }
}

/// A tree that was written in code and so has no places.
impl From<serde_json::Value> for Node {
    fn from(json: serde_json::Value) -> Self {
        let entry = |(key, value)| Entry { key, place: Place::default(), value: Self::from(value) };
        let content = match json {
            serde_json::Value::Null => Content::Null,
            serde_json::Value::Array(items) => {
                Content::List(items.into_iter().map(Self::from).collect())
            }
            other => match serde_json::from_value(other) {
                Ok(Value::Other(json)) => match *json {
                    serde_json::Value::Object(map) => {
                        Content::Map(map.into_iter().map(entry).collect())
                    }
                    _ => Content::Null,
                },
                Ok(scalar) => Content::Scalar(scalar),
                Err(_) => Content::Null,
            },
        };
        Self { place: Place::default(), content }
    }
}

impl Entry {
    fn unknown_key(&self, known: &[&str]) -> Error {
        let error = names::unknown("key", &self.key, known).at(&self.place);
        // Inside braces, YAML reads `rate: 0,5` as `rate: 0` followed by a key `5`.
        if self.key.parse::<f64>().is_ok() && matches!(self.value.content, Content::Null) {
            return error.fix("a comma ends a value here: write numbers as 1000 or 0.5");
        }
        error
    }
}

/// A mapping whose keys have been checked.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    node: &'a Node,
    known: &'static [&'static str],
    values: Vec<Option<&'a Node>>,
}

impl<'a> Fields<'a> {
    /// The mapping itself.
    pub fn node(&self) -> &'a Node {
        self.node
    }

    /// The value of `key`, unless it is absent or empty.
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        let found = self.known.iter().position(|known| *known == key)?;
        self.values[found].filter(|node| !matches!(node.content, Content::Null))
    }

    /// The value of a `key` that must be given.
    pub fn require(&self, key: &str) -> Result<&'a Node> {
        let missing =
            || self.node.error(format!("`{key}` is missing")).fix(format!("add `{key}: …`"));
        self.get(key).ok_or_else(missing)
    }

    /// The value of `key`, if given, as `read` reads it.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(|node| read(node).map_err(|error| error.at(&node.place))).transpose()
    }

    /// Whichever of `keys` is given, if any; an error if several are.
    pub fn at_most_one<'k>(&self, keys: &[&'k str]) -> Result<Option<(&'k str, &'a Node)>> {
        let mut given = keys.iter().filter_map(|&key| Some((key, self.get(key)?)));
        match (given.next(), given.next()) {
            (Some((first, _)), Some((second, node))) => Err(node
                .error(format!("`{first}` and `{second}` cannot both be given"))
                .fix("keep one of them")),
            (only, _) => Ok(only),
        }
    }

    /// Whichever of `keys` is given; an error unless exactly one is.
    pub fn one_of<'k>(&self, keys: &[&'k str]) -> Result<(&'k str, &'a Node)> {
        self.at_most_one(keys)?.ok_or_else(|| {
            self.node
                .error(format!("one of {} is needed", names::list(keys)))
                .fix("add one of them")
        })
    }
}
