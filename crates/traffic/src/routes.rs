//! The paths from one origin and their flows. Paths that start alike share their first steps.

use simprove_core::random::mix;

use crate::PathFlow;
use crate::demand::Origin;
use crate::graph::{Graph, Labels, Metric, NONE};

/// A link, taken after an earlier step. Step 0 stands for being at the origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub after: u32,
    pub link: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub last: u32,
    pub destination: u32,
    pub flow: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Routes {
    pub zone: u32,
    pub steps: Vec<Step>,
    /// Ascending by destination.
    pub paths: Vec<Path>,
}

impl Routes {
    pub fn new(zone: u32) -> Self {
        Self { zone, steps: vec![Step { after: 0, link: NONE }], paths: Vec::new() }
    }

    /// The paths that have flow, each with its destination.
    pub fn used_paths(&self) -> impl Iterator<Item = (u32, PathFlow)> {
        self.paths.iter().filter(|path| path.flow > 0.0).map(|path| {
            let mut links = Vec::new();
            self.since_parting([path.last, 0], &mut links, &mut Vec::new());
            links.reverse();
            (path.destination, PathFlow { links, flow: path.flow })
        })
    }

    /// Appends the links of two paths, back to the step at which they parted.
    pub fn since_parting(&self, mut ends: [u32; 2], first: &mut Vec<u32>, second: &mut Vec<u32>) {
        let sides = [first, second];
        while ends[0] != ends[1] {
            // A step always comes later than the one that it follows.
            let later = usize::from(ends[1] > ends[0]);
            let step = self.steps[ends[later] as usize];
            sides[later].push(step.link);
            ends[later] = step.after;
        }
    }

    /// Adds the flow of every path to its links.
    pub fn load(&self, flows: &mut [f64], carried: &mut Vec<f64>) {
        carried.clear();
        carried.resize(self.steps.len(), 0.0);
        self.paths.iter().for_each(|path| carried[path.last as usize] += path.flow);
        for (at, step) in self.steps.iter().enumerate().skip(1).rev() {
            let flow = carried[at];
            carried[step.after as usize] += flow;
            flows[step.link as usize] += flow;
        }
    }

    /// Like `retain`, without a branch that cannot be predicted.
    pub fn drop_empty_paths(&mut self) {
        let mut kept = 0;
        for at in 0..self.paths.len() {
            self.paths[kept] = self.paths[at];
            kept += usize::from(self.paths[at].flow > 0.0);
        }
        self.paths.truncate(kept);
    }

    /// Forgets the steps that no path takes.
    pub fn prune(&mut self, moved_to: &mut Vec<u32>) {
        moved_to.clear();
        moved_to.resize(self.steps.len(), 0);
        self.paths.iter().for_each(|path| moved_to[path.last as usize] = 1);
        for (at, step) in self.steps.iter().enumerate().skip(1).rev() {
            moved_to[step.after as usize] |= moved_to[at];
        }
        moved_to[0] = 0;
        let mut kept = 1;
        for at in 1..self.steps.len() {
            let (step, taken) = (self.steps[at], moved_to[at]);
            self.steps[kept as usize] = Step { after: moved_to[step.after as usize], ..step };
            moved_to[at] = kept;
            kept += taken;
        }
        self.steps.truncate(kept as usize);
        self.paths.iter_mut().for_each(|path| path.last = moved_to[path.last as usize]);
    }
}

/// What it takes to reach the end of a step.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reach {
    pub cost: f64,
    /// The sum of a random number for each link. Two pairs of paths that differ in the same links
    /// have the same difference of keys.
    pub key: u64,
}

impl Reach {
    #[inline]
    fn then(self, link: u32, costs: &[f64]) -> Self {
        let key = self.key.wrapping_add(mix(u64::from(link) + 1));
        Self { cost: self.cost + costs[link as usize], key }
    }
}

/// The shortest-path costs from one origin.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub metric: &'a Metric<'a>,
    pub labels: &'a Labels,
    pub lane: usize,
}

impl View<'_> {
    #[inline]
    pub fn cost_to(&self, zone: u32) -> f64 {
        self.labels.get(self.metric.graph.sinks[zone as usize], self.lane)
    }
}

#[derive(Clone, Copy, Default)]
struct Mark {
    /// The origin's turn in which `step` was found to be a shortest way here.
    turn: u32,
    step: u32,
    /// The last trace that came by.
    trace: u64,
}

/// Extends an origin's routes with shortest paths, found by walking back along the labels.
pub(crate) struct Tracer {
    /// For each step of the origin, old and new.
    pub reach: Vec<Reach>,
    /// The steps that are to follow the origin's own.
    added: Vec<Step>,
    marks: Vec<Mark>,
    turn: u32,
    trace: u64,
    walk: Vec<u32>,
}

impl Tracer {
    pub fn new(graph: &Graph) -> Self {
        // One spare mark takes the writes that would otherwise need a branch.
        let marks = vec![Mark::default(); graph.vertices + 1];
        Self { reach: Vec::new(), added: Vec::new(), marks, turn: 0, trace: 0, walk: Vec::new() }
    }

    /// Turns to these routes, and fills `reach` for them.
    pub fn measure(&mut self, routes: &Routes, costs: &[f64]) {
        self.turn += 1;
        self.reach.resize(routes.steps.len(), Reach::default());
        let reach = &mut self.reach[..];
        for (at, step) in routes.steps.iter().enumerate().skip(1) {
            reach[at] = reach[step.after as usize].then(step.link, costs);
        }
    }

    /// Lets new paths branch off any step within `slack` of the shortest.
    fn mark_short_steps(&mut self, routes: &Routes, view: View, slack: f64) {
        let graph = view.metric.graph;
        for ((step, reach), at) in routes.steps.iter().zip(&self.reach).zip(0..).skip(1) {
            let head = graph.heads[step.link as usize];
            let short = reach.cost <= view.labels.get(head, view.lane) * (1.0 + slack);
            let at_mark = std::hint::select_unpredictable(short, head as usize, graph.vertices);
            (self.marks[at_mark].turn, self.marks[at_mark].step) = (self.turn, at);
        }
        let origin = &mut self.marks[routes.zone as usize];
        (origin.turn, origin.step) = (self.turn, 0);
    }

    /// The last step of a path to a zone that can be reached, within the share `slack` of the
    /// shortest. It starts with as many steps of the measured `routes` as that allows.
    pub fn trace(&mut self, routes: &Routes, view: View, zone: u32, slack: f64) -> u32 {
        if self.marks[routes.zone as usize].turn != self.turn {
            self.mark_short_steps(routes, view, slack);
        }
        let (graph, costs) = (view.metric.graph, view.metric.costs);
        // Labels add up their links in another order than this walk does.
        let tolerance = 1.0 + (graph.vertices + 16) as f64 * f64::EPSILON;
        self.trace += 1;
        let mut vertex = graph.sinks[zone as usize];
        while self.marks[vertex as usize].turn != self.turn {
            self.marks[vertex as usize].trace = self.trace;
            let (mut least, mut best) = (f64::INFINITY, NONE);
            for before in graph.incoming.of(vertex) {
                let cost = view.labels.get(before.vertex, view.lane) + costs[before.link as usize];
                let fresh = self.marks[before.vertex as usize].trace != self.trace;
                (least, best) = std::hint::select_unpredictable(
                    fresh & (cost < least),
                    (cost, before.link),
                    (least, best),
                );
            }
            vertex = if least <= view.labels.get(vertex, view.lane) * tolerance {
                self.walk.push(best);
                graph.tails[best as usize]
            } else {
                // Links that cost nothing led into a dead end.
                graph.heads[self.walk.pop().expect("a finite label has a path") as usize]
            };
        }
        let mut last = self.marks[vertex as usize].step;
        while let Some(link) = self.walk.pop() {
            self.added.push(Step { after: last, link });
            self.reach.push(self.reach[last as usize].then(link, costs));
            last = self.reach.len() as u32 - 1;
            let mark = &mut self.marks[graph.heads[link as usize] as usize];
            (mark.turn, mark.step) = (self.turn, last);
        }
        last
    }

    /// Hands the new steps to the routes.
    pub fn finish(&mut self, routes: &mut Routes) {
        routes.steps.reserve_exact(self.added.len());
        routes.steps.append(&mut self.added);
    }

    /// Each pair's whole demand on one shortest path.
    pub fn all_or_nothing(&mut self, origin: &Origin, view: View) -> Routes {
        let mut routes = Routes::new(origin.zone);
        self.measure(&routes, view.metric.costs);
        let paths = origin.pairs().map(|(destination, flow)| Path {
            last: self.trace(&routes, view, destination, 0.0),
            destination,
            flow,
        });
        routes.paths = paths.collect();
        self.finish(&mut routes);
        routes
    }
}
