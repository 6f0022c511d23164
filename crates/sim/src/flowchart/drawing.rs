//! A flowchart as text.

use simprove_core::distribution::Distribution;
use simprove_core::text::readable;

use super::load::Loads;
use super::plan::{Arrivals, Next, Plan, Source, Station, Step, Target};
use super::routing;

/// Each source and station with its routes, in the order of the flow, and then the resources.
pub fn drawing(plan: &Plan, loads: &Loads) -> String {
    let mut order = routing::reachable(plan);
    let mut drawn = vec![false; plan.stations.len()];
    order.iter().for_each(|&station| drawn[station] = true);
    order.extend((0..drawn.len()).filter(|&station| !drawn[station]));
    let at = |position: usize| order.get(position).map(|&station| Target::Station(station as u32));

    let mut lines = Vec::new();
    for (i, source) in plan.sources.iter().enumerate() {
        lines.push(format!("({})  {}", source.name, arrivals(source)));
        routes(plan, &source.next, at(0).filter(|_| i + 1 == plan.sources.len()), &mut lines);
    }
    for (position, &station) in order.iter().enumerate() {
        let station = &plan.stations[station];
        lines.extend(work(plan, station));
        routes(plan, &station.next, at(position + 1), &mut lines);
    }
    for (resource, load) in plan.resources.iter().zip(&loads.resources) {
        let units = range(resource.plan.capacity.rows().iter().map(|row| row.1));
        let share = load.share().is_finite() && loads.span > 0.0;
        let share =
            if share { format!(", load {:.0}%", 100.0 * load.share()) } else { String::new() };
        lines.push(format!("{}: capacity {units}{share}", resource.name));
    }
    lines.join("\n").trim_end().into()
}

fn arrivals(source: &Source) -> String {
    let pace = match &source.arrivals {
        Arrivals::Gaps(gap) => format!("one every {}", span(gap)),
        Arrivals::Rates(rates) => {
            format!("at a rate of {}", range(rates.rows().iter().map(|row| row.1)))
        }
    };
    pace + &source.limit.map(|limit| format!(", {limit} in all")).unwrap_or_default()
}

fn work(plan: &Plan, station: &Station) -> Vec<String> {
    let batch = station.batch.as_ref().map_or(String::new(), |batch| {
        let timeout =
            batch.timeout.as_ref().map(|it| format!(" or after {}", span(&it.distribution)));
        format!("in batches of {}{}: ", batch.size, timeout.unwrap_or_default())
    });
    let steps = &plan.steps[station.steps.clone()];
    let what = if station.parallel { "in parallel".into() } else { step(plan, &steps[0]) };
    let branch =
        |it: &Step| format!("  │  {}: {}", &it.name[station.name.len() + 1..], step(plan, it));
    let branches = steps.iter().filter(|_| station.parallel).map(branch);
    [format!("[{}]  {batch}{what}", station.name)].into_iter().chain(branches).collect()
}

fn step(plan: &Plan, step: &Step) -> String {
    let duration = span(&step.duration.distribution);
    let Some(request) = &step.request else { return format!("a delay of {duration}") };
    let (resource, claim) = (&plan.resources[request.resource as usize].name, request.claim);
    let details = [
        Some(format!("{} {resource} for {duration}", claim.units)),
        (claim.priority != 0.0).then(|| format!("priority {}", claim.priority)),
        request.patience.as_ref().map(|it| format!("gives up after {}", span(&it.distribution))),
        request.queue_limit.map(|limit| format!("at most {limit} wait")),
    ];
    details.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn routes(plan: &Plan, next: &Next, below: Option<Target>, lines: &mut Vec<String>) {
    let routes = plan.routes(next);
    if matches!(routes, [only] if Some(only.to) == below) {
        return lines.push("  ▼".into());
    }
    for (i, route) in routes.iter().enumerate() {
        let corner = if i + 1 == routes.len() { '└' } else { '├' };
        let share = format!(" {}% ", readable(100.0 * route.share, 3));
        let share = if routes.len() > 1 { &share } else { "" };
        let [open, close] =
            if matches!(route.to, Target::Sink(_)) { ['(', ')'] } else { ['[', ']'] };
        lines.push(format!("  {corner}─{share}─▶ {open}{}{close}", plan.name(route.to)));
    }
    lines.push(String::new());
}

fn span(span: &Distribution) -> String {
    let about = if span.as_constant().is_some() { "" } else { "about " };
    format!("{about}{}", readable(span.mean_duration(), 3))
}

fn range(values: impl Iterator<Item = f64> + Clone) -> String {
    let ends =
        [f64::min, f64::max].map(|pick| readable(values.clone().reduce(pick).unwrap_or(0.0), 3));
    if ends[0] == ends[1] { ends[0].clone() } else { ends.join(" to ") }
}
