//! What may make a flowchart's results misleading, although it can be run.

use simprove_core::names;
use simprove_core::text::readable;

use super::load::{Load, Loads};
use super::plan::{Plan, Request, Station, Step, Target};
use crate::Discipline;

/// An empty start is worth a warning if it lowers the means by about this share.
const NOTICEABLE_BIAS: f64 = 0.02;

pub fn warnings(plan: &Plan, loads: &Loads) -> Vec<String> {
    let mut users = vec![Vec::new(); plan.resources.len()];
    for step in &plan.steps {
        step.request.iter().for_each(|it| users[it.resource as usize].push((step, it)));
    }
    let mut warnings = Vec::new();
    for (resource, users) in users.iter().enumerate() {
        warnings.extend(
            misuse(plan, resource, users).or_else(|| overload(plan, loads, resource, users)),
        );
    }
    let mut reached = vec![false; plan.stations.len()];
    for route in &plan.routes {
        if let Target::Station(station) = route.to {
            reached[station as usize] = true;
        }
    }
    let unreached = plan.stations.iter().zip(reached).filter(|(_, reached)| !reached);
    warnings
        .extend(unreached.map(|(it, _)| format!("no route leads to the station `{}`.", it.name)));
    warnings.extend(short_warm_up(plan, loads, &users));
    warnings
}

type Users<'a> = [(&'a Step, &'a Request)];

fn misuse(plan: &Plan, resource: usize, users: &Users) -> Option<String> {
    let (name, resource) = (&plan.resources[resource].name, &plan.resources[resource].plan);
    let Some((_, first)) = users.first() else {
        return Some(format!("no station uses the resource `{name}`."));
    };
    let most = resource.capacity.highest();
    if let Some((step, request)) = users.iter().find(|it| f64::from(it.1.claim.units) > most) {
        let (step, units) = (&step.name, request.claim.units);
        return Some(format!(
            "`{step}` is never served: it needs {units} of `{name}`, which has at most {most}."
        ));
    }
    let ranked = users.iter().any(|(_, request)| request.claim.priority != first.claim.priority);
    (ranked && resource.discipline != Discipline::Priority).then(|| {
        format!("priorities have no effect at `{name}` unless it has `discipline: priority`.")
    })
}

fn overload(plan: &Plan, loads: &Loads, resource: usize, users: &Users) -> Option<String> {
    let load = Some(loads.resources[resource]).filter(|load| load.share() > 1.0 - 1e-6)?;
    let stations: Vec<&str> = users.iter().take(8).map(|(step, _)| &*step.name).collect();
    let outcome = match users.iter().any(|(_, request)| request.can_lose()) {
        true => "Only those who give up or are turned away keep its queue from growing.",
        false => "Its queue never settles, so the waits depend on the length of the run.",
    };
    Some(format!(
        "`{}` is overloaded: the work at {} needs {} units on average and there are {} (load {:.0}%). {outcome}",
        plan.resources[resource].name,
        names::list(&stations),
        readable(load.needed, 3),
        readable(load.units, 3),
        100.0 * load.share(),
    ))
}

/// A queue that starts empty falls short of its steady mean by as much as if it had stayed empty
/// for a time of (residual service) / (units · (1 − load)²): Whitt (1989), "Planning queueing
/// simulations". The stations also take the time of one passage to fill.
fn short_warm_up(plan: &Plan, loads: &Loads, users: &[Vec<(&Step, &Request)>]) -> Option<String> {
    let duration = plan.duration.filter(|_| !plan.starts_empty)?;
    let lag = |load: &Load| load.residual / load.needed / load.units / (1.0 - load.share()).powi(2);
    let settling = loads.resources.iter().zip(users).filter(|(load, users)| {
        load.share() > 0.0 && load.share() <= 1.0 - 1e-6 && !users.iter().any(|it| it.1.can_lose())
    });
    let queue = settling.map(|(load, _)| lag(load)).fold(0.0, f64::max);
    let time_at = |(station, visits): (&Station, &f64)| {
        let steps = plan.steps[station.steps.clone()].iter();
        visits * steps.map(|it| it.duration.distribution.mean_duration()).fold(0.0, f64::max)
    };
    let lag =
        queue + plan.stations.iter().zip(&loads.visits).map(time_at).sum::<f64>() / loads.arrivals;
    let bias = lag * (-plan.warmup / (1.5 * lag)).exp() / loads.span;
    (bias > NOTICEABLE_BIAS && plan.warmup < 4.0 * lag).then(|| {
        let (needed, now) = (readable(4.0 * lag, 2), readable(plan.warmup, 6));
        let longer = if 4.0 * lag > duration / 3.0 { ", and a longer `duration`" } else { "" };
        format!(
            "the warm-up of {now} is too short for the queues to settle, so waits will come out too \
             low. Use a `warmup` of about {needed}{longer}; or, if the real process opens empty \
             too, add `starts_empty: true`."
        )
    })
}
