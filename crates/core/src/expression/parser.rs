//! A recursive-descent parser that writes postfix steps.

use super::{Binary, Comparison, Constraint, Expression, MAX_STACK, Relation, Step, Unary};
use crate::{Error, Result, names};

const MAX_LENGTH: usize = 20_000;
const MAX_NESTING: usize = 64;
const FUNCTIONS: [(&str, Step); 6] = [
    ("min", Step::Binary(Binary::Min)),
    ("max", Step::Binary(Binary::Max)),
    ("abs", Step::Unary(Unary::Abs)),
    ("sqrt", Step::Unary(Unary::Sqrt)),
    ("exp", Step::Unary(Unary::Exp)),
    ("log", Step::Unary(Unary::Log)),
];
/// Longer spellings come before their own beginnings.
const RELATIONS: [(&str, Relation); 11] = [
    ("<=", Relation::AtMost),
    ("=<", Relation::AtMost),
    ("≤", Relation::AtMost),
    (">=", Relation::AtLeast),
    ("=>", Relation::AtLeast),
    ("≥", Relation::AtLeast),
    ("==", Relation::Equal),
    ("!=", Relation::Unequal),
    ("<", Relation::Below),
    (">", Relation::Above),
    ("=", Relation::Equal),
];

pub(super) struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    names: Vec<String>,
    steps: Vec<Step>,
    height: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    /// Applies `rule` and requires that it reads all of `text`.
    pub fn whole<T>(text: &'a str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if text.len() > MAX_LENGTH {
            let cause = format!("the expression is longer than {MAX_LENGTH} characters");
            return Err(Error::input(cause).fix("let the model work it out as a metric"));
        }
        let rest = text.trim();
        let mut parser = Self { text, rest, names: vec![], steps: vec![], height: 0, nesting: 0 };
        let read = rule(&mut parser)?;
        if parser.rest.is_empty() {
            return Ok(read);
        }
        let error = parser.expected("an operator or the end");
        Err(if parser.rest.starts_with(',') {
            error.fix("write numbers as 1000 or 0.5")
        } else if parser.relation().is_ok() || parser.rest.starts_with("and ") {
            error.fix("write each comparison as a constraint of its own")
        } else {
            error
        })
    }

    pub fn constraint(&mut self) -> Result<Constraint> {
        let before = self.rest;
        if !(self.word().eq_ignore_ascii_case("p") && self.take("(")) {
            self.rest = before;
            return self.comparison().map(Constraint::Plain);
        }
        let event = self.comparison()?;
        self.require(")")?;
        let relation = self.relation()?;
        match self.expression()?.constant() {
            Some(share) if (0.0..=1.0).contains(&share) => {
                Ok(Constraint::Share { event, relation, share })
            }
            _ => Err(Error::input(format!("`{}` needs a share from 0 to 1", self.text))
                .fix("write it as a fraction: P(wait > 10) <= 0.1")),
        }
    }

    fn comparison(&mut self) -> Result<Comparison> {
        let (left, relation, right) = (self.expression()?, self.relation()?, self.expression()?);
        Ok(if left.names.is_empty() {
            Comparison { left: right, relation: relation.mirrored(), right: left }
        } else {
            Comparison { left, relation, right }
        })
    }

    fn relation(&mut self) -> Result<Relation> {
        let found = RELATIONS.iter().find(|(spelling, _)| self.take(spelling));
        found.map(|found| found.1).ok_or_else(|| self.expected("a comparison such as `<=`"))
    }

    pub fn expression(&mut self) -> Result<Expression> {
        let before = self.rest;
        self.height = 0;
        self.sum()?;
        Ok(Expression {
            text: before[..before.len() - self.rest.len()].trim_end().into(),
            names: std::mem::take(&mut self.names),
            steps: std::mem::take(&mut self.steps),
        })
    }

    fn sum(&mut self) -> Result<()> {
        self.chain(Self::product, &[("+", Binary::Add), ("-", Binary::Subtract)])
    }

    fn product(&mut self) -> Result<()> {
        self.chain(Self::signed, &[("*", Binary::Multiply), ("/", Binary::Divide)])
    }

    fn chain(&mut self, operand: fn(&mut Self) -> Result<()>, by: &[(&str, Binary)]) -> Result<()> {
        operand(self)?;
        while let Some(&(_, operator)) = by.iter().find(|(sign, _)| self.take(sign)) {
            operand(self)?;
            self.emit(Step::Binary(operator))?;
        }
        Ok(())
    }

    /// A sign binds less tightly than a power, so that -2^2 is -4.
    fn signed(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(too_deep());
        }
        if self.take("-") {
            self.signed()?;
            self.emit(Step::Unary(Unary::Negate))?;
        } else if self.take("+") {
            self.signed()?;
        } else {
            self.atom()?;
            if self.take("^") || self.take("**") {
                self.signed()?;
                self.emit(Step::Binary(Binary::Power))?;
            }
        }
        self.nesting -= 1;
        Ok(())
    }

    fn atom(&mut self) -> Result<()> {
        if self.take("(") {
            self.sum()?;
            return self.require(")");
        }
        if let Some((name, rest)) = self.rest.strip_prefix('`').and_then(|s| s.split_once('`')) {
            self.rest = rest.trim_start();
            return self.load(name);
        }
        if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return self.number();
        }
        match self.word() {
            "" => Err(self.expected("a name or a number")),
            function if self.take("(") => self.call(function),
            name => self.load(name),
        }
    }

    fn number(&mut self) -> Result<()> {
        let bytes = self.rest.as_bytes();
        let belongs = |i: usize| match bytes[i] {
            b'0'..=b'9' | b'.' | b'e' | b'E' | b'_' => true,
            b'+' | b'-' => bytes[i - 1].eq_ignore_ascii_case(&b'e'),
            _ => false,
        };
        let end = (0..bytes.len()).find(|&i| !belongs(i)).unwrap_or(bytes.len());
        let number = self.rest[..end].replace('_', "").parse().ok().filter(|x: &f64| x.is_finite());
        let number = number.ok_or_else(|| self.expected("a finite number"))?;
        self.rest = self.rest[end..].trim_start();
        let divisor = if self.take("%") { 100.0 } else { 1.0 };
        self.emit(Step::Constant(number / divisor))
    }

    fn call(&mut self, function: &str) -> Result<()> {
        let step = FUNCTIONS[names::find("function", function, &FUNCTIONS.map(|f| f.0))?].1;
        self.sum()?;
        if let Step::Binary(_) = step {
            while self.take(",") {
                self.sum()?;
                self.emit(step)?;
            }
        } else {
            self.emit(step)?;
        }
        self.require(")")
    }

    fn load(&mut self, name: &str) -> Result<()> {
        let index = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        });
        self.emit(Step::Load(index))
    }

    fn emit(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Constant(_) | Step::Load(_) => self.height += 1,
            Step::Binary(_) => self.height -= 1,
            Step::Unary(_) => {}
        }
        self.steps.push(step);
        if self.height > MAX_STACK { Err(too_deep()) } else { Ok(()) }
    }

    fn word(&mut self) -> &'a str {
        let outside = |c: char| !(c.is_alphanumeric() || matches!(c, '_' | '.' | ' '));
        let (word, rest) = self.rest.split_at(self.rest.find(outside).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        word.trim_end()
    }

    fn take(&mut self, sign: &str) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn require(&mut self, sign: &str) -> Result<()> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn expected(&self, wanted: &str) -> Error {
        let place =
            if self.rest.is_empty() { "the end".into() } else { format!("`{}`", self.rest) };
        Error::input(format!("cannot read `{}`: expected {wanted} at {place}", self.text))
            .fix("use names, numbers and + - * / ^; put a name with other characters in backticks")
    }
}

fn too_deep() -> Error {
    Error::input(format!("the expression is nested too deeply (the limit is about {MAX_STACK})"))
        .fix("let the model work it out as a metric")
}
