//! Ranking distributions for a sample.
//!
//! The sample is cut into cells between its distinct values, and each family gets the parameters
//! under which the cells' counts are likeliest. Unlike a density, that takes zeros and values
//! rounded to whole minutes for what they are, and puts counts and real numbers on one scale.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use simprove_core::stats::Moments;
use simprove_core::text::counted;
use simprove_core::{Error, Result};

use super::families::{Family, Member, Sample};
use super::{ColumnFit, Details, rounded};

const FEWEST_VALUES: usize = 5;
const MOST_CELLS: usize = 200;

/// A sample, and the distributions that were tried on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberFit {
    /// The sample's mean.
    pub mean: f64,
    /// Its standard deviation.
    pub std: f64,
    /// Its least value.
    pub min: f64,
    /// Its greatest value.
    pub max: f64,
    /// The best first.
    pub ranking: Vec<Candidate>,
    /// The sample beside the best of them.
    pub histogram: Vec<Bar>,
}

/// One family, fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// The family's name.
    pub distribution: String,
    /// What a flowchart takes.
    pub spec: Value,
    /// Its Bayesian information criterion less the best one's. Under 2 is as good.
    pub score: f64,
    /// The largest gap between its cdf and the sample's.
    pub gap: f64,
    /// Whether that gap is under 1%, or no more than chance would leave.
    pub fits: bool,
}

/// The values from `from` up to the next bar's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    /// Its lower end.
    pub from: f64,
    /// How many values it holds.
    pub observed: usize,
    /// How many the best family would put there.
    pub expected: f64,
}

/// The upper edge of each cell but the last, with the number of values below it.
struct Cells {
    edges: Vec<(f64, f64)>,
    total: f64,
}

impl Cells {
    fn of(sorted: &[f64]) -> Self {
        let mut edges: Vec<(f64, f64)> = Vec::new();
        for below in (1..sorted.len()).filter(|&i| sorted[i - 1] < sorted[i]) {
            // Cells shrink towards both ends, where the families differ most.
            let (start, from_end) =
                (edges.last().map_or(0, |edge| edge.1 as usize), below.min(sorted.len() - below));
            if below - start >= (sorted.len() / MOST_CELLS).min(from_end / 2) {
                edges.push((sorted[below - 1].midpoint(sorted[below]), below as f64));
            }
        }
        Self { edges, total: sorted.len() as f64 }
    }

    fn log_likelihood(&self, cdf: impl Fn(f64) -> f64) -> f64 {
        let (mut sum, mut last) = (0.0, (0.0, 0.0));
        let through = self.edges.iter().map(|&(edge, below)| (cdf(edge), below));
        for (share, below) in through.chain([(1.0, self.total)]) {
            // The floor keeps a family in the ranking that cannot reach one stray value.
            sum += (below - last.1) * (share - last.0).max(1e-30).ln();
            last = (share, below);
        }
        sum
    }

    fn gap(&self, cdf: impl Fn(f64) -> f64) -> f64 {
        self.edges
            .iter()
            .map(|&(edge, below)| (cdf(edge) - below / self.total).abs())
            .fold(0.0, f64::max)
    }
}

/// Compass search from 0 over the first `dimensions` coordinates.
fn maximise(dimensions: usize, value: impl Fn([f64; 2]) -> f64) -> ([f64; 2], f64) {
    let (mut best, mut step) = (([0.0_f64; 2], value([0.0; 2])), 0.25);
    for _ in 0..400 {
        let before = best.1;
        for (axis, sign) in (0..dimensions).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
            let mut point = best.0;
            point[axis] = (point[axis] + sign * step).clamp(-4.0, 4.0);
            best = Some((point, value(point))).filter(|tried| tried.1 > best.1).unwrap_or(best);
        }
        step *= if best.1 > before { 1.0 } else { 0.5 };
        if step < 2e-5 {
            break;
        }
    }
    best
}

fn rank(sample: &Sample, cells: &Cells, digits: usize) -> Vec<(Candidate, Family, Member)> {
    let fitted = |family: Family| {
        let (name, keys) = family.keys();
        let (free, likelihood) = maximise(keys.len() - 1, |free| {
            let member = family.member(sample, free);
            cells.log_likelihood(|x| family.cdf(member, x))
        });
        let (member, mut spec) = (family.member(sample, free), json!({"distribution": name}));
        keys.iter().zip(member).for_each(|(key, value)| spec[key] = rounded(value, digits));
        let score = keys.len() as f64 * cells.total.ln() - 2.0 * likelihood;
        let gap = cells.gap(|x| family.cdf(member, x));
        // With fitted parameters, Kolmogorov's statistic passes 1.1 at most about once in 20
        // samples (Lilliefors, 1969).
        let fits = gap <= (1.1 / cells.total.sqrt()).max(0.01);
        (Candidate { distribution: name.into(), spec, score, gap, fits }, family, member)
    };
    let mut ranking: Vec<_> = Family::suiting(sample).map(fitted).collect();
    ranking.sort_by(|a, b| a.0.score.total_cmp(&b.0.score));
    let best = ranking[0].0.score;
    ranking.iter_mut().for_each(|entry| entry.0.score -= best);
    ranking
}

fn histogram(sorted: &[f64], whole: bool, cdf: impl Fn(f64) -> f64) -> Vec<Bar> {
    let (min, total) = (sorted[0], sorted.len());
    let top =
        Some(sorted[total - 1 - total / 100]).filter(|&top| top > min).unwrap_or(sorted[total - 1]);
    let rough = (top - min) / (total as f64).sqrt().clamp(4.0, 16.0);
    let decade = 10_f64.powf(rough.log10().floor());
    let width =
        [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= rough).unwrap_or(10.0) * decade;
    // A whole number stands for all that rounds to it.
    let (width, shift) = if whole { (width.max(1.0), 0.5) } else { (width, 1e-9 * width) };
    let first = ((min + shift) / width).floor();
    let bars = (((top + shift) / width).floor() - first) as usize + 1;
    let below = |bar: usize| match (first + bar as f64) * width - shift {
        _ if bar == 0 => (0, 0.0),
        _ if bar == bars => (total, 1.0),
        edge => (sorted.partition_point(|&value| value < edge), cdf(edge)),
    };
    let bar = |bar: usize| {
        let (low, high) = (below(bar), below(bar + 1));
        let from = rounded((first + bar as f64) * width, 15).as_f64().unwrap_or(min);
        Bar { from, observed: high.0 - low.0, expected: (high.1 - low.1) * total as f64 }
    };
    (0..bars).map(bar).collect()
}

/// The sample itself if it has few distinct values, or else the means of some 40 groups, which
/// shrink towards the top so that the long durations survive.
fn empirical(sorted: &[f64], digits: usize) -> Value {
    let mut groups: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).take(61).collect();
    if groups.len() > 60 {
        let mut rest = sorted;
        groups.clear();
        while !rest.is_empty() {
            groups.extend(rest.split_off(..sorted.len().div_ceil(25).min(rest.len().div_ceil(3))));
        }
    }
    let mean = |group: &&[f64]| rounded(group.iter().sum::<f64>() / group.len() as f64, digits + 1);
    let weights: Value = groups.iter().map(|group| group.len()).collect();
    json!({"distribution": "empirical", "values": groups.iter().map(mean).collect::<Value>(), "weights": weights})
}

fn dependence(values: &[f64], moments: &Moments) -> Option<String> {
    let products =
        values.windows(2).map(|pair| (pair[0] - moments.mean()) * (pair[1] - moments.mean()));
    let correlation = products.sum::<f64>() / moments.variance() / (values.len() - 1) as f64;
    let sorted = values.is_sorted() || values.iter().rev().is_sorted();
    (!sorted && correlation.abs() > (4.0 / (values.len() as f64).sqrt()).max(0.2)).then(|| {
        format!(
            "Each value is correlated with the one before it ({correlation:.2}), but a flowchart draws \
             them independently. Look for kinds of job or times of day to fit apart."
        )
    })
}

pub fn fit(name: &str, mut values: Vec<f64>) -> Result<ColumnFit> {
    let (given, mut notes, mut moments) = (values.len(), Vec::new(), Moments::default());
    values.retain(|value| !value.is_nan());
    let count = values.len();
    if count < FEWEST_VALUES {
        let cause = format!("`{name}` has {}, too few to fit", counted(count, "value"));
        return Err(
            Error::input(cause).fix(format!("give at least {FEWEST_VALUES}, and better 100"))
        );
    }
    if let Some(wild) =
        values.iter().find(|&&value| value != 0.0 && !(1e-100..1e100).contains(&value.abs()))
    {
        return Err(Error::input(format!("`{name}` holds {wild:e}, which cannot be fitted"))
            .fix("remove it"));
    }
    values.iter().for_each(|&value| moments.push(value));
    notes.extend(
        (given > count).then(|| format!("Left out: {}.", counted(given - count, "missing value"))),
    );
    notes.extend(dependence(&values, &moments));
    values.sort_unstable_by(f64::total_cmp);
    let (mean, std, min, max) = (moments.mean(), moments.std(), values[0], values[count - 1]);
    let mut details = NumberFit { mean, std, min, max, ranking: vec![], histogram: vec![] };
    let mut spec = json!({"distribution": "constant", "value": rounded(min, 15)});
    if min < max {
        let sample =
            Sample { mean, std, min, max, whole: values.iter().all(|value| value.fract() == 0.0) };
        let digits = (4.0 + (mean.abs() / std).log10().clamp(0.0, 11.0)) as usize;
        let ranking = rank(&sample, &Cells::of(&values), digits);
        let (best, family, member) = &ranking[0];
        details.histogram = histogram(&values, sample.whole, |x| family.cdf(*member, x));
        let distinct = values.chunk_by(|a, b| a == b).take(6).count();
        let few = distinct < 6 && count >= 3 * distinct && *family != Family::Poisson;
        spec = if best.fits && !few { best.spec.clone() } else { empirical(&values, digits) };
        if few || !best.fits {
            let reason =
                if few { "There are few distinct values" } else { "The best family does not fit" };
            notes.push(format!("{reason}, so the spec draws from the data themselves."));
        }
        details.ranking = ranking.into_iter().map(|entry| entry.0).collect();
    }
    notes.extend(
        (min < 0.0)
            .then(|| "Some values are negative. As a duration, such a draw counts as 0.".into()),
    );
    notes.extend((count < 30).then(|| "So few values cannot tell the families apart.".into()));
    let details = Details::Distribution(details);
    Ok(ColumnFit { column: name.into(), count, unit: None, spec, details, notes })
}
