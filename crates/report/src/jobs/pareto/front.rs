//! The figure of a front.

use simprove::core::names;
use simprove::search::pareto::{Sense, Status};
use simprove::{ParetoDesign, ParetoResult, Result, Tally, Verdict};

use super::name;
use crate::Figure;
use crate::figure::{Axis, INK, Mark, Marker, Point, RED, Series, Style, evenly, thin};
use crate::jobs::parts::{CHOSEN, USUAL, labelled};

/// The most designs of the front, and the most others, that are drawn.
const DRAWN: [usize; 2] = [200, 600];

/// Designs with two or more objectives, of which any pair can be drawn.
pub struct Front<'a> {
    objectives: Vec<(&'a str, Sense)>,
    designs: &'a [ParetoDesign],
    result: Option<&'a ParetoResult>,
}

impl<'a> From<&'a ParetoResult> for Front<'a> {
    fn from(result: &'a ParetoResult) -> Self {
        let objectives = result.objectives.iter().map(|(name, sense)| (&**name, *sense)).collect();
        Self { objectives, designs: &result.designs, result: Some(result) }
    }
}

impl<'a> Front<'a> {
    /// For designs that do not come from a search.
    pub fn new(objectives: Vec<(&'a str, Sense)>, designs: &'a [ParetoDesign]) -> Self {
        Self { objectives, designs, result: None }
    }

    /// The designs by two objectives: by default, the first ones that are free.
    pub fn figure(&self, x: Option<&str>, y: Option<&str>) -> Result<Figure> {
        let known: Vec<&str> = self.objectives.iter().map(|objective| objective.0).collect();
        let find = |name: Option<&str>| name.map(|n| names::find("objective", n, &known));
        let (x, y) = (find(x).transpose()?, find(y).transpose()?);
        let other = |taken: Option<usize>| usize::from(taken == Some(0) && known.len() > 1);
        let x = x.unwrap_or(other(y));
        Ok(self.pair([x, y.unwrap_or(other(Some(x)))], 2))
    }

    /// The designs of the front that are shown, each with its number.
    pub(super) fn listed(&self) -> Vec<(usize, &'a ParetoDesign)> {
        let all: Vec<_> = match self.result {
            Some(result) => (1..).zip(result.front.iter().chain(&result.nearest_miss)).collect(),
            None => (1..).zip(self.designs.iter().filter(|design| design.on_front)).collect(),
        };
        evenly(&all, DRAWN[0]).copied().collect()
    }

    fn tally(&self) -> Option<&Tally> {
        self.result.map(|result| &result.tally)
    }

    /// Where to end an objective's axis, if the worst designs would squash the front.
    fn fence(&self, objective: &str, sense: Sense) -> Option<f64> {
        let extent = |is_counted: fn(&ParetoDesign) -> bool| {
            let designs = self.designs.iter().filter(|design| is_counted(design));
            let values = designs.filter_map(|design| design.objectives.get(objective));
            let scores = values.map(|value| sense.sign() * value.0);
            scores.fold([f64::NAN; 2], |[best, worst], score| [best.min(score), worst.max(score)])
        };
        let ([best, worst], [_, last]) = (extent(|d| d.on_front || d.is_start), extent(|_| true));
        let is_squashed = worst > best && last > worst + 1.5 * (worst - best);
        (is_squashed && self.designs.len() > 30).then(|| sense.sign() * (1.5 * worst - 0.5 * best))
    }

    /// `sharers` is about how many such figures the page has.
    pub(super) fn pair(&self, pair: [usize; 2], sharers: usize) -> Figure {
        let objectives = pair.map(|i| self.objectives.get(i).copied().unwrap_or(("", Sense::Min)));
        let [x, y] = objectives.map(|objective| objective.0);
        let place = |design: &ParetoDesign| {
            [x, y].map(|name| design.objectives.get(name).map_or(f64::NAN, |mean| mean.0))
        };
        let dot = |d: &ParetoDesign| Point::at(place(d)[0], place(d)[1]).named(name(d));
        let with_bars = |d: &ParetoDesign| match d.estimates.get(x).zip(d.estimates.get(y)) {
            Some((x, y)) => dot(d).x_within(x.low, x.high).y_within(y.low, y.high),
            None => dot(d),
        };
        let others = |label, style: Style, holds: &dyn Fn(&ParetoDesign) -> bool| {
            let all = self.designs.iter().filter(|d| !d.on_front && !d.is_start && holds(d));
            let drawn = thin(all.collect(), DRAWN[1] / sharers.max(1), |d| place(d));
            Series::dots(label, style, drawn.into_iter().map(dot))
        };
        let listed = self.listed();
        let is_named = listed.iter().all(|entry| entry.1.name.chars().count() <= 20);
        let on_front = |label, style: Style, holds: &dyn Fn(&ParetoDesign) -> bool| {
            let points = listed.iter().filter(|entry| holds(entry.1)).map(|&(number, design)| {
                let tag = if is_named { design.name.clone() } else { number.to_string() };
                with_bars(design).tagged(tag)
            });
            Series::dots(label, style.width(1.2), points)
        };
        let line = listed.iter().filter(|_| self.objectives.len() == 2);
        let mut line: Vec<Point> = line.map(|entry| dot(entry.1)).collect();
        line.sort_by(|a, b| a.x.total_cmp(&b.x));
        let today = self.designs.iter().find(|design| design.is_start).map(with_bars);
        let ring = Style::of(INK).marker(Marker::Square).hollow().radius(7.0).width(1.2);
        let [across, up] = objectives.map(|(name, sense)| {
            let label = self.tally().map_or(name.into(), |tally| labelled(name, tally));
            let better = if sense == Sense::Min { "less" } else { "more" };
            let axis = Axis::linear(format!("{label}, {better} is better"));
            self.fence(name, sense).map_or(axis.clone(), |fence| match sense {
                Sense::Min => axis.to(fence),
                Sense::Max => axis.from(fence),
            })
        });
        let bars = self.tally().map(|t| format!("Error bars are {} intervals.", t.confidence));
        let numbers = if is_named { "" } else { " The numbers are those of the table." };
        let breaks = |design: &ParetoDesign| design.verdict == Verdict::Infeasible;
        let is_off = |design: &ParetoDesign| design.status == Status::Off;
        let is_sure = |design: &ParetoDesign| design.status == Status::On;
        let unsure = CHOSEN.marker(Marker::Diamond).hollow().radius(4.0);
        Figure::new(&format!("front-{x}-{y}"), format!("{y} against {x}"), across, up)
            .with([
                Series::new("", Mark::Line, CHOSEN.width(1.0).opacity(0.4), line).guide(),
                others("breaks a limit", Style::of(RED).faint().hollow(), &breaks),
                others("beaten", USUAL.faint(), &|d| !breaks(d) && is_off(d)),
                others("close behind", CHOSEN.faint().opacity(0.35), &|d| !breaks(d) && !is_off(d)),
                Series::dots("today", ring, today),
                on_front("on the front", CHOSEN, &|d| d.on_front && is_sure(d)),
                on_front("on the front, undecided", unsure, &|d| d.on_front && !is_sure(d)),
                on_front("nearest miss", Style::of(RED).marker(Marker::Square), &|d| !d.on_front),
            ])
            .caption(bars.unwrap_or_default() + numbers)
    }
}
