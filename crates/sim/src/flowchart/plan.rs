//! A flowchart under one design, as tables in which every name has become an index.

use std::ops::Range;

use simprove_core::distribution::Distribution;
use simprove_core::random::StreamKey;
use simprove_core::{Place, Result};

use crate::{Claim, ResourcePlan, Timetable};

/// The sinks that every flowchart has, in the order of their indices.
pub const STANDARD_SINKS: [&str; 3] = ["exit", "abandoned", "balked"];
pub const ABANDONED: u32 = 1;
pub const BALKED: u32 = 2;

#[derive(Debug, Default)]
pub struct Plan {
    pub place: Place,
    pub duration: Option<f64>,
    pub warmup: f64,
    /// Whether the real process does, so that it needs no warm-up.
    pub starts_empty: bool,
    pub resources: Vec<Resource>,
    pub sources: Vec<Source>,
    pub stations: Vec<Station>,
    pub steps: Vec<Step>,
    pub routes: Vec<Route>,
    pub entities: Vec<String>,
    pub sinks: Vec<String>,
}

#[derive(Debug)]
pub struct Resource {
    pub name: String,
    pub plan: ResourcePlan,
    pub key: StreamKey,
}

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub place: Place,
    pub entity: u32,
    pub arrivals: Arrivals,
    pub limit: Option<u64>,
    pub key: StreamKey,
    pub next: Next,
}

#[derive(Debug)]
pub enum Arrivals {
    Gaps(Distribution),
    Rates(Timetable),
}

#[derive(Debug)]
pub struct Station {
    pub name: String,
    pub place: Place,
    /// Its one step, or one for each branch.
    pub steps: Range<usize>,
    pub parallel: bool,
    pub batch: Option<Batch>,
    pub next: Next,
}

#[derive(Debug)]
pub struct Batch {
    pub size: u32,
    pub timeout: Option<Draw>,
}

#[derive(Debug)]
pub struct Step {
    /// The station's name, followed by the branch's if it is one.
    pub name: String,
    pub station: u32,
    pub duration: Draw,
    pub request: Option<Request>,
}

#[derive(Debug)]
pub struct Request {
    pub resource: u32,
    pub claim: Claim,
    pub patience: Option<Draw>,
    pub queue_limit: Option<u32>,
}

/// A duration that each entity draws for itself.
#[derive(Debug)]
pub struct Draw {
    pub distribution: Distribution,
    pub key: StreamKey,
}

/// The ways on from a source or station.
#[derive(Debug)]
pub struct Next {
    pub routes: Range<usize>,
    pub key: StreamKey,
}

#[derive(Debug)]
pub struct Route {
    pub to: Target,
    pub share: f64,
    /// The shares of this route and those before it, in units of 2^−63.
    pub through: u64,
    pub lap: Lap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Station(u32),
    Sink(u32),
}

/// What a route does to an entity's count of laps, which gives each return to a station fresh
/// random numbers while a detour on the way there changes none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lap {
    Same,
    /// The route closes a loop.
    Next,
    /// There is no way back along this route.
    First,
}

impl Plan {
    pub fn routes(&self, next: &Next) -> &[Route] {
        &self.routes[next.routes.clone()]
    }

    pub fn name(&self, target: Target) -> &str {
        match target {
            Target::Station(station) => &self.stations[station as usize].name,
            Target::Sink(sink) => &self.sinks[sink as usize],
        }
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.steps.iter().filter_map(|step| step.request.as_ref())
    }

    /// This plan, if it has the same parts as `other`, so that their metrics mean the same.
    pub fn named_like(self, other: &Self) -> Result<Self> {
        if self.names().eq(other.names()) {
            return Ok(self);
        }
        let cause = "a parameter renames a source, an entity, a resource, a branch or a sink";
        Err(self.place.error(cause).fix("write these names out: metrics are named after them"))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        let resources = self.resources.iter().map(|resource| &resource.name);
        let sources = self.sources.iter().map(|source| &source.name);
        let steps = self.steps.iter().map(|step| &step.name);
        resources.chain(sources).chain(steps).chain(&self.entities).chain(&self.sinks)
    }
}

impl Request {
    pub fn can_lose(&self) -> bool {
        self.patience.is_some() || self.queue_limit.is_some()
    }
}

impl Source {
    /// About how many arrive from time 0 to `end`, which may be infinite.
    pub fn expected_arrivals(&self, end: f64) -> f64 {
        let unlimited = match &self.arrivals {
            Arrivals::Gaps(gap) => end / gap.mean_duration(),
            Arrivals::Rates(rates) => rates.integral(end),
        };
        unlimited.min(self.limit.map_or(f64::INFINITY, |limit| limit as f64))
    }
}
