//! The routes between stations: their shares, and the loops that they form.

use simprove_core::document::{Content, Node};
use simprove_core::text::readable;
use simprove_core::{Place, Result, names};

use super::plan::{Lap, Plan, Route, Target};

/// Shares may miss a sum of 1 by this much, as 0.333333 three times does.
const ROUNDING: f64 = 2e-6;

/// Reads a `next`, given a way to look destinations up.
pub fn read(next: &Node, find: impl Fn(&str, &Place) -> Result<Target>) -> Result<Vec<Route>> {
    let route = |to, share| Route { to, share, through: u64::MAX, lap: Lap::First };
    let Content::Map(entries) = &next.content else {
        let name = next.text().map_err(|_| next.expected("a name, or `{name: probability, …}`"))?;
        return Ok(vec![route(find(&name, &next.place)?, 1.0)]);
    };
    let (mut routes, mut rest) = (Vec::new(), None);
    for entry in entries {
        let node = &entry.value;
        let share = if node.as_text().is_some_and(|text| text.eq_ignore_ascii_case("rest")) {
            if rest.replace(routes.len()).is_some() {
                return Err(node
                    .error("only one destination can take `rest`")
                    .fix("give this one a share"));
            }
            0.0
        } else if node.scalar().is_none() && entry.key.parse::<f64>().is_ok() {
            return Err(entry.place.error("a comma ends a share here").fix("write shares as 0.25"));
        } else {
            let share = node.number().ok().filter(|share| (0.0..=1.0).contains(share));
            share.ok_or_else(|| node.expected("a share from 0 to 1, or `rest`"))?
        };
        routes.push(route(find(&entry.key, &entry.place)?, share));
    }
    let given: f64 = routes.iter().map(|route| route.share).sum();
    if given > 1.0 + ROUNDING || (given < 1.0 - ROUNDING && rest.is_none()) {
        let side = if given > 1.0 { "more" } else { "less" };
        let cause = format!("the shares add up to {}, which is {side} than 1", readable(given, 7));
        return Err(next.error(cause).fix("make them add up to 1; one of them may be `rest`"));
    }
    if let Some(rest) = rest.filter(|_| given < 1.0 - 1e-15) {
        routes[rest].share = 1.0 - given;
    }
    let total: f64 = routes.iter().map(|route| route.share).sum();
    let mut through = 0.0;
    for route in &mut routes {
        through += route.share;
        route.through = (through / total * (1u64 << 63) as f64) as u64;
    }
    Ok(routes)
}

/// For each station, the stations to which it leads along the routes that `counts`.
fn successors(plan: &Plan, counts: impl Fn(&Route) -> bool) -> Vec<Vec<usize>> {
    let onward = |next| plan.routes(next).iter().filter(|route| counts(route)).filter_map(station);
    plan.stations.iter().map(|station| onward(&station.next).collect()).collect()
}

fn station(route: &Route) -> Option<usize> {
    if let Target::Station(station) = route.to { Some(station as usize) } else { None }
}

fn reversed(graph: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); graph.len()];
    for (from, onward) in graph.iter().enumerate() {
        onward.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

/// The nodes not yet `seen` that can be reached from `starts`, in the order in which a
/// depth-first search is done with them.
fn search(
    graph: &[Vec<usize>],
    starts: impl Iterator<Item = usize>,
    seen: &mut [bool],
) -> Vec<usize> {
    let (mut done, mut path) = (Vec::new(), Vec::new());
    for start in starts {
        if !std::mem::replace(&mut seen[start], true) {
            path.push((start, graph[start].iter()));
        }
        while let Some((node, onward)) = path.last_mut() {
            if let Some(&next) = onward.find(|&&next| !seen[next]) {
                seen[next] = true;
                path.push((next, graph[next].iter()));
            } else {
                done.push(*node);
                path.pop();
            }
        }
    }
    done
}

/// The stations that entities can reach, each before those it leads to unless they lead back.
pub fn reachable(plan: &Plan) -> Vec<usize> {
    let taken = |route: &Route| route.share > 0.0;
    let first = plan.sources.iter().flat_map(|source| plan.routes(&source.next));
    let first = first.filter(|route| taken(route)).filter_map(station);
    let mut order = search(&successors(plan, taken), first, &mut vec![false; plan.stations.len()]);
    order.reverse();
    order
}

/// Refuses a flowchart in which an entity can get to a station from which no sink can be reached.
pub fn check_exits(plan: &Plan) -> Result<()> {
    let graph = successors(plan, |route| route.share > 0.0);
    let leaves = |route: &Route| route.share > 0.0 && station(route).is_none();
    let last = (0..graph.len()).filter(|&i| plan.routes(&plan.stations[i].next).iter().any(leaves));
    let mut has_exit = vec![false; graph.len()];
    search(&reversed(&graph), last, &mut has_exit);
    let Some(trapped) = reachable(plan).into_iter().rfind(|&i| !has_exit[i]) else { return Ok(()) };
    let mut trap = search(&graph, [trapped].into_iter(), &mut has_exit);
    trap.sort_unstable();
    let shown: Vec<&str> = trap.iter().take(8).map(|&i| &*plan.stations[i].name).collect();
    let cause = format!("the routing loop through {} has no exit", names::list(&shown));
    Err(plan.stations[trapped].place.error(cause).fix("send a share to `exit` or another sink"))
}

/// Sets each route's [`Lap`], from the strongly connected components (Sharir, 1981).
/// Routes with a share of 0 count too, so that the marks are the same under every design.
pub fn mark_laps(plan: &mut Plan) {
    let graph = successors(plan, |_| true);
    let (back, count) = (reversed(&graph), graph.len());
    let order = search(&graph, 0..count, &mut vec![false; count]);
    let (mut done_at, mut component, mut seen) =
        (vec![0; count], vec![0; count], vec![false; count]);
    for (time, &root) in order.iter().enumerate().rev() {
        done_at[root] = time;
        search(&back, [root].into_iter(), &mut seen).into_iter().for_each(|i| component[i] = root);
    }
    for (from, origin) in plan.stations.iter().enumerate() {
        for route in &mut plan.routes[origin.next.routes.clone()] {
            if let Some(to) = station(route).filter(|&to| component[to] == component[from]) {
                route.lap = if done_at[to] >= done_at[from] { Lap::Next } else { Lap::Same };
            }
        }
    }
}
