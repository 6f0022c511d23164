//! From a flowchart's tree to its tables, refusing whatever cannot be run.

use indexmap::{IndexMap, IndexSet};
use simprove_core::distribution::{Columns, Distribution};
use simprove_core::document::{Content, Entry, Fields, Node};
use simprove_core::random::StreamKey;
use simprove_core::text::readable;
use simprove_core::{Parameters, Place, Result};

use super::plan::{
    Arrivals, Batch, Draw, Next, Plan, Request, Resource, STANDARD_SINKS, Source, Station, Step,
    Target,
};
use super::{parameters, routing};
use crate::kernel::MAX_CAPACITY;
use crate::lookup::find;
use crate::{Claim, Discipline, MAX_EVENTS, MAX_PRESENT, ResourcePlan, Timetable};

/// The most resources, sources, stations, sinks or branches of one station.
const MAX_PARTS: usize = 10_000;

pub const RESOURCE_KEYS: &[&str] =
    &["capacity", "discipline", "schedule", "period", "time_to_failure", "repair"];
pub const SOURCE_KEYS: &[&str] =
    &["name", "entity", "interarrival", "rate", "rate_table", "period", "limit", "next"];
pub const RATE_FILE_KEYS: &[&str] = &["file", "column", "time", "interval"];
pub const BATCH_KEYS: &[&str] = &["size", "timeout"];
pub const STATION_KEYS: &[&str] = &[
    "delay",
    "resource",
    "service",
    "units",
    "priority",
    "patience",
    "queue_limit",
    "next",
    "batch",
    "parallel",
];
pub const STEP_KEYS: &[&str] = STATION_KEYS.split_at(7).0;
pub const DISCIPLINES: [(&str, Discipline); 3] =
    [("fifo", Discipline::Fifo), ("lifo", Discipline::Lifo), ("priority", Discipline::Priority)];

pub fn compile(flow: &Node, values: &Parameters, columns: &Columns) -> Result<Plan> {
    let fields = flow.fields(super::KEYS)?;
    let section = |key| match fields.get(key) {
        Some(node) => parameters::filled(node, values),
        None => Ok(Node { place: flow.place.clone(), content: Content::Null }),
    };
    let (resources, stations) = (section("resources")?, section("stations")?);
    let (resources, stations) = (few(resources.entries()?, flow)?, few(stations.entries()?, flow)?);
    let mut compiler = Compiler {
        columns,
        resources: resources.iter().map(|entry| (entry.key.clone(), ())).collect(),
        targets: stations.iter().map(|entry| (entry.key.clone(), ())).collect(),
        stations: stations.len(),
        sources: IndexSet::new(),
        entities: IndexSet::new(),
        plan: Plan { place: flow.place.clone(), ..Plan::default() },
    };
    fields.read("duration", |_| compiler.duration(&section("duration")?))?;
    fields.read("warmup", |_| compiler.warmup(&section("warmup")?))?;
    compiler.plan.starts_empty = fields.read("starts_empty", Node::flag)?.unwrap_or(false);
    compiler.sinks(few(section("sinks")?.one_or_many(), flow)?, stations)?;
    for entry in resources {
        compiler.resource(entry).map_err(|error| error.at(&entry.place))?;
    }
    for source in few(section("sources")?.one_or_many(), flow)? {
        compiler.source(source).map_err(|error| error.at(&source.place))?;
    }
    for entry in stations {
        compiler.station(entry).map_err(|error| error.at(&entry.place))?;
    }
    let mut plan = Plan { entities: compiler.entities.into_iter().collect(), ..compiler.plan };
    check_arrivals(&plan)?;
    routing::check_exits(&plan)?;
    routing::mark_laps(&mut plan);
    Ok(plan)
}

struct Compiler<'a> {
    columns: &'a Columns,
    resources: IndexMap<String, ()>,
    /// The stations, of which there are `stations`, and then the sinks.
    targets: IndexMap<String, ()>,
    stations: usize,
    sources: IndexSet<String>,
    entities: IndexSet<String>,
    plan: Plan,
}

impl Compiler<'_> {
    fn duration(&mut self, node: &Node) -> Result<()> {
        self.plan.duration = Some(node.positive()?);
        Ok(())
    }

    fn warmup(&mut self, node: &Node) -> Result<()> {
        let warmup = not_negative(node, "`warmup`")?;
        if let Some(duration) = self.plan.duration.filter(|&duration| warmup >= duration) {
            let cause =
                format!("a warm-up of {warmup} leaves nothing of the duration of {duration}");
            return Err(node.error(cause).fix("`duration` includes the warm-up: make it longer"));
        }
        self.plan.warmup = warmup;
        Ok(())
    }

    fn sinks(&mut self, named: &[Node], stations: &[Entry]) -> Result<()> {
        let standard = STANDARD_SINKS.map(|name| Ok(name.to_owned()));
        for name in standard.into_iter().chain(named.iter().map(Node::text)) {
            let name = name?;
            if STANDARD_SINKS.contains(&&*name.to_lowercase()) && !STANDARD_SINKS.contains(&&*name)
            {
                continue;
            }
            if let Some(station) = stations.get(self.targets.insert_full(name, ()).0) {
                let cause = format!("`{}` is both a station and a sink", station.key);
                return Err(station.place.error(cause).fix("rename the station"));
            }
        }
        self.plan.sinks = self.targets.keys().skip(self.stations).cloned().collect();
        Ok(())
    }

    fn resource(&mut self, Entry { key: name, value, .. }: &Entry) -> Result<()> {
        let plan = match value.content {
            Content::Map(_) => self.resource_plan(&value.fields(RESOURCE_KEYS)?)?,
            _ => ResourcePlan::new(count(value, 0)?),
        };
        plan.check()?;
        let key = key("breakdowns", name);
        self.plan.resources.push(Resource { name: name.clone(), plan, key });
        Ok(())
    }

    fn resource_plan(&self, fields: &Fields) -> Result<ResourcePlan> {
        let capacity = fields.read("capacity", |node| count(node, 0))?;
        let period = period(fields, "schedule", self.plan.duration)?;
        let schedule = fields.read("schedule", |node| {
            let mut rows = rows(node, "[time, capacity]", |units| Ok(count(units, 0)?.into()))?;
            if rows.iter().all(|row| row.0 > 0.0) {
                rows.extend(capacity.map(|capacity| (0.0, capacity.into())));
            }
            Timetable::new(rows, period)
        })?;
        let plan =
            schedule.map_or(ResourcePlan::new(capacity.unwrap_or(1)), ResourcePlan::scheduled);
        let discipline =
            fields.read("discipline", |node| node.keyword("discipline", &DISCIPLINES))?;
        let plan = plan.discipline(discipline.unwrap_or_default());
        if fields.get("time_to_failure").or(fields.get("repair")).is_none() {
            return Ok(plan);
        }
        let time_to_failure = self.span(fields.require("time_to_failure")?)?;
        Ok(plan.breakdowns(time_to_failure, self.span(fields.require("repair")?)?))
    }

    fn source(&mut self, node: &Node) -> Result<()> {
        let fields = node.fields(SOURCE_KEYS)?;
        let name = fields.read("name", Node::text)?;
        let name = name.unwrap_or_else(|| format!("source{}", self.sources.len()));
        if !self.sources.insert(name.clone()) {
            let fix = "rename one; `entity` can still give their arrivals one name";
            return Err(node.error(format!("two sources are called `{name}`")).fix(fix));
        }
        let entity = fields.read("entity", Node::text)?.unwrap_or_else(|| name.clone());
        let period = period(&fields, "rate_table", self.plan.duration)?;
        let arrivals = match fields.one_of(&["interarrival", "rate", "rate_table"])? {
            ("interarrival", gap) => Arrivals::Gaps(self.span(gap)?),
            ("rate", rate) => {
                match Distribution::exponential(1.0 / not_negative(rate, "a rate")?) {
                    Ok(gap) => Arrivals::Gaps(gap),
                    Err(_) => Arrivals::Rates(Timetable::constant(rate.finite()?.abs())),
                }
            }
            (_, table) => {
                let rates = Timetable::new(self.rates(table)?, period);
                Arrivals::Rates(rates.map_err(|error| error.at(&table.place))?)
            }
        };
        let source = Source {
            place: node.place.clone(),
            entity: self.entities.insert_full(entity).0 as u32,
            arrivals,
            limit: fields.read("limit", |limit| limit.whole(0, 1 << 53))?,
            key: key("arrivals", &name),
            next: self.next(&fields, key("first route", &name))?,
            name,
        };
        self.plan.sources.push(source);
        Ok(())
    }

    fn rates(&self, table: &Node) -> Result<Vec<(f64, f64)>> {
        if !matches!(table.content, Content::Map(_)) {
            return rows(table, "[time, rate]", |rate| not_negative(rate, "a rate"));
        }
        let fields = table.fields(RATE_FILE_KEYS)?;
        let file = fields.require("file")?;
        let column = |key, usual: &str| fields.get(key).map_or(Ok(usual.into()), Node::text);
        if let Some(("interval", interval)) = fields.at_most_one(&["time", "interval"])? {
            let interval = interval.positive()?;
            let rates = self.columns.read(file, fields.read("column", Node::text)?.as_slice())?;
            return Ok((0..)
                .map(|i| f64::from(i) * interval)
                .zip(rates[0].iter().copied())
                .collect());
        }
        let read =
            self.columns.read(file, &[column("time", "time")?, column("column", "rate")?])?;
        Ok(read[0].iter().copied().zip(read[1].iter().copied()).collect())
    }

    fn station(&mut self, Entry { key: name, place, value }: &Entry) -> Result<()> {
        let fields = value.fields(STATION_KEYS)?;
        let first_step = self.plan.steps.len();
        if let Some(parallel) = fields.get("parallel") {
            refuse_beside(&fields, STEP_KEYS, "parallel", "move it into a branch")?;
            if parallel.entries()?.is_empty() {
                return Err(parallel.expected("at least one `branch: step`"));
            }
            for branch in few(parallel.entries()?, parallel)? {
                let name = format!("{name}.{}", branch.key);
                self.step(name, &branch.place, &branch.value.fields(STEP_KEYS)?)?;
            }
        } else {
            self.step(name.clone(), place, &fields)?;
        }
        let station = Station {
            name: name.clone(),
            place: place.clone(),
            steps: first_step..self.plan.steps.len(),
            parallel: fields.get("parallel").is_some(),
            batch: fields.read("batch", |batch| self.batch(batch, name))?,
            next: self.next(&fields, key("route", name))?,
        };
        self.plan.stations.push(station);
        Ok(())
    }

    fn batch(&self, node: &Node, station: &str) -> Result<Batch> {
        let size = |node: &Node| Ok(node.whole(1, MAX_PRESENT as u64)? as u32);
        if !matches!(node.content, Content::Map(_)) {
            return size(node).map(|size| Batch { size, timeout: None });
        }
        let fields = node.fields(BATCH_KEYS)?;
        let timeout = fields.read("timeout", |timeout| self.draw(timeout, "timeout", station))?;
        Ok(Batch { size: size(fields.require("size")?)?, timeout })
    }

    fn step(&mut self, name: String, place: &Place, fields: &Fields) -> Result<()> {
        let Some(kind) = fields.at_most_one(&["resource", "delay"])? else {
            let fix = "give it `resource` and `service`, or `delay` if nobody is needed";
            return Err(place.error(format!("`{name}` has no `resource` and no `delay`")).fix(fix));
        };
        let (duration, request) = match kind {
            ("resource", resource) => {
                let resource = find("resource", &resource.text()?, &self.resources)
                    .map_err(|error| error.at(&resource.place))?;
                let claim = Claim {
                    units: fields.read("units", |units| count(units, 1))?.unwrap_or(1),
                    priority: fields.read("priority", Node::finite)?.unwrap_or(0.0),
                };
                let patience =
                    fields.read("patience", |node| self.draw(node, "patience", &name))?;
                let queue_limit = fields.read("queue_limit", |limit| count(limit, 0))?;
                let request = Request { resource: resource as u32, claim, patience, queue_limit };
                (fields.require("service")?, Some(request))
            }
            (_, delay) => {
                let fix = "remove it, or write `resource` and `service` in place of `delay`";
                refuse_beside(fields, &STEP_KEYS[2..], "delay", fix)?;
                (delay, None)
            }
        };
        let duration = self.draw(duration, "service", &name)?;
        let station = self.plan.stations.len() as u32;
        self.plan.steps.push(Step { name, station, duration, request });
        Ok(())
    }

    fn next(&mut self, fields: &Fields, key: StreamKey) -> Result<Next> {
        let routes = routing::read(fields.require("next")?, |name, place| {
            let found =
                find("station or sink", name, &self.targets).map_err(|error| error.at(place))?;
            Ok(match found.checked_sub(self.stations) {
                None => Target::Station(found as u32),
                Some(sink) => Target::Sink(sink as u32),
            })
        })?;
        let first = self.plan.routes.len();
        self.plan.routes.extend(routes);
        Ok(Next { routes: first..self.plan.routes.len(), key })
    }

    fn draw(&self, node: &Node, purpose: &str, name: &str) -> Result<Draw> {
        Ok(Draw { distribution: self.span(node)?, key: key(purpose, name) })
    }

    /// A span of time. A draw may stray below 0, but a constant there is a slip.
    fn span(&self, node: &Node) -> Result<Distribution> {
        let span = Distribution::read(node, self.columns)?;
        match span.as_constant().filter(|&constant| constant < 0.0) {
            Some(negative) => Err(below_zero(node, "a duration", negative)),
            None => Ok(span),
        }
    }
}

/// Refuses arrivals that would never end, or not within the limit on events.
fn check_arrivals(plan: &Plan) -> Result<()> {
    if plan.sources.is_empty() {
        let fix = "add `sources:` with an item such as `{name: customer, rate: 0.5, next: …}`";
        return Err(plan.place.error("the flowchart has no source").fix(fix));
    }
    let mut total = 0.0;
    for source in &plan.sources {
        let name = &source.name;
        total += source.expected_arrivals(plan.duration.unwrap_or(f64::INFINITY));
        if total <= MAX_EVENTS as f64 / 2.0 {
            continue;
        }
        let gapless = matches!(&source.arrivals, Arrivals::Gaps(gap) if gap.mean_duration() == 0.0);
        let (cause, fix) = if gapless && source.limit.is_none() {
            let cause = format!("`{name}` sends endless arrivals at one instant");
            (cause, "make `interarrival` longer than 0, or add a `limit`")
        } else if plan.duration.is_none() && source.limit.is_none() && total.is_infinite() {
            let cause = format!("the run would never end, as `{name}` never stops");
            (cause, "give the flowchart a `duration`, or the source a `limit`")
        } else {
            let (total, limit) = (readable(total, 2), readable(MAX_EVENTS as f64 / 2.0, 2));
            let cause =
                format!("about {total} entities would arrive, above the limit of {limit} a run");
            (cause, "check that rates and `duration` use one unit of time, or shorten the run")
        };
        return Err(source.place.error(cause).fix(fix));
    }
    Ok(())
}

fn key(purpose: &str, name: &str) -> StreamKey {
    StreamKey::new(&format!("{purpose}:{name}"))
}

fn few<'a, T>(parts: &'a [T], whole: &Node) -> Result<&'a [T]> {
    if parts.len() <= MAX_PARTS {
        return Ok(parts);
    }
    let cause =
        format!("there are {} parts of one kind, above the limit of {MAX_PARTS}", parts.len());
    Err(whole.error(cause).fix("merge those that are alike"))
}

fn count(node: &Node, least: u64) -> Result<u32> {
    Ok(node.whole(least, MAX_CAPACITY.into())? as u32)
}

fn not_negative(node: &Node, what: &str) -> Result<f64> {
    let number = node.finite()?;
    if number < 0.0 { Err(below_zero(node, what, number)) } else { Ok(number.abs()) }
}

fn below_zero(node: &Node, what: &str, number: f64) -> simprove_core::Error {
    node.error(format!("{what} cannot be negative, but this is {number}")).fix("make it 0 or more")
}

fn period(fields: &Fields, table: &str, duration: Option<f64>) -> Result<Option<f64>> {
    fields.read("period", |period| match fields.get(table) {
        Some(_) if duration.unwrap_or(1.0) / period.positive()? > MAX_EVENTS as f64 => Err(period
            .error(format!("the table would repeat over {} times", readable(MAX_EVENTS as f64, 1)))
            .fix("check that `period` and `duration` use one unit of time")),
        Some(_) => period.positive(),
        None => {
            Err(period.error(format!("`period` needs a `{table}`")).fix("add one, or remove it"))
        }
    })
}

fn rows(table: &Node, shape: &str, value: fn(&Node) -> Result<f64>) -> Result<Vec<(f64, f64)>> {
    let row = |row: &Node| match row.list() {
        Ok([time, second]) => Ok((not_negative(time, "a time")?, value(second)?)),
        _ => Err(row
            .error(format!("each row must be a pair {shape}"))
            .fix("write the table as [[0, 2], [480, 5]], with a point for decimals")),
    };
    table.list()?.iter().map(row).collect()
}

fn refuse_beside(fields: &Fields, keys: &[&str], other: &str, fix: &str) -> Result<()> {
    match keys.iter().find_map(|key| Some((key, fields.get(key)?))) {
        Some((key, node)) => {
            Err(node.error(format!("`{key}` means nothing beside `{other}`")).fix(fix))
        }
        None => Ok(()),
    }
}
