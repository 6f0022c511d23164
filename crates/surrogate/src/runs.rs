//! The runs that a surrogate learns from.

mod table;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use simprove_core::space::{Decision, Design, Domain};
use simprove_core::text::counted;
use simprove_core::{Error, Result};

use crate::gp::check_size;

/// Finished runs, pooled by design.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Runs {
    pub(crate) inputs: Vec<Decision>,
    pub(crate) outputs: Vec<String>,
    #[serde(with = "designs")]
    pub(crate) designs: IndexSet<Design>,
    /// For each run, the position of its design.
    pub(crate) design_of_run: Vec<usize>,
    /// For each run, its seed if that is known.
    pub(crate) seeds: Vec<Option<u64>>,
    /// For each output, its value in each run.
    pub(crate) values: Vec<Vec<f64>>,
}

impl Runs {
    /// The fewest designs from which a fit can be checked.
    pub const MIN_DESIGNS: usize = 3;

    /// No runs yet.
    pub fn new(inputs: Vec<Decision>, outputs: Vec<String>) -> Self {
        let values = vec![Vec::new(); outputs.len()];
        let (design_of_run, seeds) = (Vec::new(), Vec::new());
        Self { inputs, outputs, designs: IndexSet::new(), design_of_run, seeds, values }
    }

    /// Adds a run with a finite value for each output. Runs of equal seeds share random numbers.
    pub fn push(&mut self, design: Design, seed: Option<u64>, values: &[f64]) {
        self.design_of_run.push(self.designs.insert_full(design).0);
        self.seeds.push(seed);
        self.values.iter_mut().zip(values).for_each(|(column, &value)| column.push(value));
    }

    /// The inputs.
    pub fn inputs(&self) -> &[Decision] {
        &self.inputs
    }

    /// How many runs there are.
    pub fn count(&self) -> usize {
        self.seeds.len()
    }

    /// The distinct designs, in the order of their first runs.
    pub fn designs(&self) -> impl ExactSizeIterator<Item = &Design> {
        self.designs.iter()
    }

    /// Whether designs were run on the same seeds, more than chance would have it.
    pub(crate) fn share_seeds(&self) -> bool {
        let known = self.seeds.iter().flatten();
        10 * known.clone().collect::<IndexSet<_>>().len() < 9 * known.count()
    }

    /// Refuses runs that are too few or too many to learn from, or do not fit together.
    pub(crate) fn check(&self) -> Result<()> {
        let designs = self.designs.len();
        if designs < Self::MIN_DESIGNS {
            let cause = format!(
                "too few rows: {} of {}, and a surrogate needs at least {} distinct designs",
                counted(self.count(), "run"),
                counted(designs, "design"),
                Self::MIN_DESIGNS
            );
            return Err(Error::input(cause).fix("add runs; ten designs for each input is a start"));
        }
        check_size(designs, self.inputs.len())?;
        let is_whole = |design: &Design| {
            let is_allowed = |(input, x): (&Decision, &f64)| match &input.domain {
                Domain::Range(range) => (range.low..=range.high).contains(x),
                Domain::Choices { choices } => (0.0..choices.len() as f64).contains(x),
            };
            design.len() == self.inputs.len()
                && self.inputs.iter().zip(design.iter()).all(is_allowed)
        };
        let is_full = |column: &Vec<f64>| {
            column.len() == self.count() && column.iter().all(|value| value.is_finite())
        };
        let used: IndexSet<usize> = self.design_of_run.iter().copied().collect();
        let is_sound = self.designs.iter().all(is_whole)
            && self.design_of_run.len() == self.count()
            && used.len() == designs
            && used.iter().all(|&design| design < designs)
            && self.values.len() == self.outputs.len()
            && self.values.iter().all(is_full);
        if !is_sound {
            return Err(Error::input("every run needs a value for each input and each output"));
        }
        Ok(())
    }
}

mod designs {
    use super::{Deserialize, Design, IndexSet};

    pub fn serialize<S: serde::Serializer>(
        all: &IndexSet<Design>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(all.iter().map(|design| &**design))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(
        from: D,
    ) -> Result<IndexSet<Design>, D::Error> {
        Ok(Vec::<Vec<f64>>::deserialize(from)?.into_iter().map(Design::from_iter).collect())
    }
}
