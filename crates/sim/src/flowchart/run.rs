//! One run of a flowchart's tables.
//!
//! An entity draws from no stream. Each of its random numbers is a hash of the seed, its source,
//! its number there, what the number is for and the lap, so no design can shift them.

use simprove_core::Result;
use simprove_core::distribution::Distribution;
use simprove_core::random::{GOLDEN_GAMMA, StreamKey, mix};

use super::load::Loads;
use super::metrics::Metric;
use super::plan::{ABANDONED, Arrivals, BALKED, Batch, Draw, Lap, Next, Plan, Request, Target};
use crate::kernel::{self, Kernel, NONE, Rank, TaskId, WaitNeeds, Wake};
use crate::statistics::{Needs, Population, PopulationMetric, Tally};
use crate::timetable::Position;
use crate::{Draws, MAX_EVENTS};

/// The events after which a run asks whether it can end within the limit.
const FORECAST_AFTER: u64 = 4_000_000;

/// How a step ended. Of several branches, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Served,
    Balked,
    Abandoned,
}

/// An entity, or one of its branches.
#[derive(Clone, Copy, Debug)]
struct Token {
    born: f64,

    /// The root of its random numbers.
    identity: u64,
    lap: u32,
    /// Its kind, or `NONE` if the task is no entity, or none any more.
    entity: u32,
    step: u32,
    /// Of a branch, the entity; otherwise `NONE`.
    parent: TaskId,
    /// The next member of its batch, or `NONE`.
    follower: TaskId,
    open_branches: u16,

    fate: Fate,
}

impl Token {
    const NOBODY: Self = Self {
        born: 0.0,
        identity: 0,
        lap: 0,
        entity: NONE,
        step: 0,
        parent: NONE,
        follower: NONE,
        open_branches: 0,

        fate: Fate::Served,
    };

    #[inline(always)]
    fn bits(&self, purpose: StreamKey) -> u64 {
        let lap = u64::from(self.lap).wrapping_mul(GOLDEN_GAMMA);
        mix(self.identity ^ purpose.bits().wrapping_add(lap))
    }

    #[inline(always)]
    fn draw(&self, draw: &Draw) -> f64 {
        draw.distribution.at(self.bits(draw.key))
    }
}

#[derive(Debug)]
struct Sender {
    /// Under a rate table, they are in arrivals expected rather than in time.
    gaps: Draws,
    identities: u64,
    left: u64,
    position: Position,
}

/// The batch that is forming at a station.
#[derive(Clone, Copy, Debug, Default)]
struct Gate {
    first: TaskId,
    last: TaskId,
    members: u32,
}

/// How many came to a station or branch, and how many of them were lost there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Visits {
    pub all: u64,
    pub balked: u64,
    pub abandoned: u64,
}

impl Visits {
    fn note(&mut self, fate: Fate) {
        self.balked += u64::from(fate == Fate::Balked);
        self.abandoned += u64::from(fate == Fate::Abandoned);
    }
}

/// The state of a run, whose memory serves the next.
#[derive(Debug, Default)]
pub struct Run {
    pub kernel: Kernel,
    pub populations: Vec<Population>,
    pub stations: Vec<Visits>,
    /// By step; counted for branches only.
    pub branches: Vec<Visits>,
    pub batch_sizes: Vec<Tally>,
    pub routes: Vec<u64>,
    pub sinks: Vec<u64>,
    wait_needs: Vec<WaitNeeds>,
    tokens: Vec<Token>,
    senders: Vec<Sender>,
    gates: Vec<Gate>,
    forecast_made: bool,
}

impl Run {
    /// Prepares to measure `metrics` on plans with the same parts as this one.
    pub fn new(plan: &Plan, metrics: &[Metric]) -> Self {
        let mut populations = vec![Population::default(); plan.entities.len()];
        let mut wait_needs = vec![WaitNeeds::default(); plan.resources.len()];
        for metric in metrics {
            match *metric {
                Metric::Resource(resource, metric) => wait_needs[resource as usize].add(metric),
                Metric::Entity(entity, PopulationMetric::TimeInSystem(statistic)) => {
                    populations[entity as usize].needs.add(statistic);
                }
                _ => {}
            }
        }
        let batch_sizes = vec![Tally::default(); plan.stations.len()];
        Self { populations, wait_needs, batch_sizes, ..Self::default() }
    }

    pub fn simulate(&mut self, plan: &Plan, seed: u64) -> Result<()> {
        self.start(plan, seed)?;
        while let Some((task, wake)) = self.kernel.next() {
            match wake {
                Wake::Due(Rank::Arrival) => self.arrive(plan, task as usize),
                Wake::Due(Rank::Hold) => self.end_work(plan, task),
                Wake::Due(Rank::WarmUp) => self.restart_statistics(plan),
                Wake::Due(_) => self.close_batch(plan, task),
                Wake::Called => self.leave(plan, task),
                Wake::GaveUp => self.end_step(plan, task, Fate::Abandoned),
                Wake::Checkpoint => self.check_limits(plan)?,
            }
        }
        self.finish();
        Ok(())
    }

    #[cold]
    fn check_limits(&mut self, plan: &Plan) -> Result<()> {
        self.kernel.check_limits(self.populations.iter().map(|it| it.times.kept()).sum())?;
        // A crowded run would take a minute to reach the limit on events, so it ends as soon as
        // both its pace so far and the traffic equations put it far beyond.
        let (events, far) = (self.kernel.events(), 2.0 * MAX_EVENTS as f64);
        if events < FORECAST_AFTER || std::mem::replace(&mut self.forecast_made, true) {
            return Ok(());
        }
        let by_pace =
            plan.duration.map_or(f64::INFINITY, |end| events as f64 * end / self.kernel.now());
        if by_pace > far && Loads::of(plan).visits.iter().sum::<f64>() > far {
            return Err(kernel::too_many_events("would pass"));
        }
        Ok(())
    }

    fn start(&mut self, plan: &Plan, seed: u64) -> Result<()> {
        self.kernel.restart();
        self.kernel.stop_at(plan.duration.unwrap_or(f64::MAX));
        for (resource, &needs) in plan.resources.iter().zip(&self.wait_needs) {
            self.kernel.open_pool(&resource.plan, needs, resource.key.nth(seed));
        }
        self.restart_statistics(plan);
        refill(&mut self.gates, plan.stations.len());
        self.forecast_made = false;
        self.tokens.clear();
        self.senders.clear();
        // The sources are the first tasks, so a source's task is its index.
        for (index, source) in plan.sources.iter().enumerate() {
            let mut stream = source.key.stream(seed);
            let (identities, left) = (stream.bits(), source.limit.unwrap_or(u64::MAX));
            let gaps = match &source.arrivals {
                Arrivals::Gaps(gap) => Draws::new(gap.clone(), stream),
                Arrivals::Rates(_) => Draws::new(Distribution::exponential(1.0)?, stream),
            };
            self.senders.push(Sender { gaps, identities, left, position: Position::default() });
            self.spawn(Token::NOBODY);
            self.await_arrival(plan, index);
        }
        if plan.warmup > 0.0 {
            let task = self.spawn(Token::NOBODY);
            self.kernel.wake_at(task, plan.warmup, Rank::WarmUp);
        }
        Ok(())
    }

    #[cold]
    fn restart_statistics(&mut self, plan: &Plan) {
        self.kernel.restart_statistics();
        self.populations.iter_mut().for_each(Population::restart);
        self.batch_sizes.iter_mut().for_each(|sizes| sizes.restart(Needs::default()));
        refill(&mut self.stations, plan.stations.len());
        refill(&mut self.branches, plan.steps.len());
        refill(&mut self.routes, plan.routes.len());
        refill(&mut self.sinks, plan.sinks.len());
    }

    fn finish(&mut self) {
        self.kernel.finish();
        for token in &self.tokens {
            if token.entity != NONE {
                let so_far = self.kernel.now() - token.born;
                self.populations[token.entity as usize].unfinished.observe(so_far);
            }
        }
        self.populations.iter_mut().for_each(Population::finish);
    }

    #[inline(always)]
    fn spawn(&mut self, token: Token) -> TaskId {
        let task = self.kernel.new_task();
        kernel::put(&mut self.tokens, task, token);
        task
    }

    #[inline(always)]
    fn end(&mut self, task: TaskId) {
        self.tokens[task as usize].entity = NONE;
        self.kernel.end_task(task);
    }

    #[inline(always)]
    fn await_arrival(&mut self, plan: &Plan, source: usize) {
        let (sender, now) = (&mut self.senders[source], self.kernel.now());
        let gap = sender.gaps.draw();
        let time = match &plan.sources[source].arrivals {
            Arrivals::Gaps(_) => now + gap,
            Arrivals::Rates(rates) => rates.reach(&mut sender.position, now, gap),
        };
        if sender.left > 0 && time < f64::INFINITY {
            sender.left -= 1;
            self.kernel.wake_at(
                source as TaskId,
                if time > now { time } else { now },
                Rank::Arrival,
            );
        }
    }

    #[inline(always)]
    fn arrive(&mut self, plan: &Plan, index: usize) {
        self.await_arrival(plan, index);
        let (source, sender) = (&plan.sources[index], &mut self.senders[index]);
        sender.identities = sender.identities.wrapping_add(GOLDEN_GAMMA);
        let (born, identity, entity) = (self.kernel.now(), mix(sender.identities), source.entity);
        let task = self.spawn(Token { born, identity, entity, ..Token::NOBODY });
        self.populations[entity as usize].created += 1;
        self.route(plan, task, &source.next);
    }

    #[inline(always)]
    fn route(&mut self, plan: &Plan, task: TaskId, next: &Next) {
        let token = &mut self.tokens[task as usize];
        let mut index = next.routes.start;
        if next.routes.len() > 1 {
            let draw = token.bits(next.key) >> 1;
            index += plan.routes(next).iter().filter(|route| route.through <= draw).count();
        }
        let route = &plan.routes[index];
        self.routes[index] += 1;
        token.lap =
            if route.lap == Lap::First { 0 } else { token.lap + u32::from(route.lap == Lap::Next) };
        match route.to {
            Target::Sink(sink) => self.dispose(task, sink),
            Target::Station(index) => {
                let station = &plan.stations[index as usize];
                token.step = station.steps.start as u32;
                self.stations[index as usize].all += 1;
                match &station.batch {
                    Some(batch) => self.join_batch(plan, task, index as usize, batch),
                    None if station.parallel => self.split(plan, task),
                    None => self.start_step(plan, task, station.steps.start),
                }
            }
        }
    }

    #[inline(always)]
    fn dispose(&mut self, task: TaskId, sink: u32) {
        let token = &self.tokens[task as usize];
        let population = &mut self.populations[token.entity as usize];
        population.times.observe(self.kernel.now() - token.born);
        population.lost += u64::from(sink == ABANDONED || sink == BALKED);
        self.sinks[sink as usize] += 1;
        self.end(task);
    }

    #[inline(never)]
    fn join_batch(&mut self, plan: &Plan, task: TaskId, station: usize, batch: &Batch) {
        let (gate, token) = (&mut self.gates[station], &mut self.tokens[task as usize]);
        if gate.members == 0 {
            gate.first = task;
            if let Some(timeout) = &batch.timeout {
                self.kernel.wake_after(task, token.draw(timeout), Rank::Timeout);
            }
        } else {
            self.tokens[gate.last as usize].follower = task;
        }
        (gate.last, gate.members) = (task, gate.members + 1);
        if gate.members == batch.size {
            let first = gate.first;
            self.kernel.cancel_timer(first);
            self.close_batch(plan, first);
        }
    }

    /// The first of a batch takes the step for all of them.
    #[inline(never)]
    fn close_batch(&mut self, plan: &Plan, first: TaskId) {
        let station = plan.steps[self.tokens[first as usize].step as usize].station as usize;
        self.batch_sizes[station].observe(std::mem::take(&mut self.gates[station].members).into());
        if plan.stations[station].parallel {
            self.split(plan, first)
        } else {
            self.start_step(plan, first, plan.stations[station].steps.start)
        }
    }

    #[inline(never)]
    fn split(&mut self, plan: &Plan, task: TaskId) {
        let token = &mut self.tokens[task as usize];
        let steps = plan.stations[plan.steps[token.step as usize].station as usize].steps.clone();
        token.open_branches = steps.len() as u16;
        let branch = Token { parent: task, entity: NONE, ..*token };
        for step in steps {
            self.branches[step].all += 1;
            let branch = self.spawn(Token { step: step as u32, ..branch });
            self.start_step(plan, branch, step);
        }
    }

    #[inline(always)]
    fn start_step(&mut self, plan: &Plan, task: TaskId, step: usize) {
        let (token, step) = (&self.tokens[task as usize], &plan.steps[step]);
        let duration = token.draw(&step.duration);
        let Some(Request { resource, claim, patience, queue_limit }) = &step.request else {
            return self.kernel.wake_after(task, duration, Rank::Hold);
        };
        if self.kernel.try_acquire(*resource, *claim) {
            self.kernel.start_work(task, *resource, claim.units, duration);
        } else if queue_limit
            .is_some_and(|limit| self.kernel.pool(*resource).queue_length() >= limit)
        {
            self.kernel.pool(*resource).turn_away();
            self.end_step(plan, task, Fate::Balked);
        } else {
            let patience = patience.as_ref().map(|patience| token.draw(patience));
            self.kernel.enqueue(task, *resource, *claim, patience, Some(duration));
        }
    }

    #[inline(always)]
    fn end_work(&mut self, plan: &Plan, task: TaskId) {
        let token = &self.tokens[task as usize];
        let step = &plan.steps[token.step as usize];
        if let Some(request) = &step.request {
            self.kernel.end_work(task, request.resource);
            self.kernel.release(request.resource, request.claim.units);
        }
        if token.parent == NONE && token.follower == NONE {
            self.route(plan, task, &plan.stations[step.station as usize].next);
        } else {
            self.end_step(plan, task, Fate::Served);
        }
    }

    /// Ends a step in any way. The last branch ends its entity's, and a batch leaves one by one.
    #[inline(never)]
    fn end_step(&mut self, plan: &Plan, mut task: TaskId, mut fate: Fate) {
        let Token { parent, step, .. } = self.tokens[task as usize];
        if parent != NONE {
            self.branches[step as usize].note(fate);
            self.end(task);
            let parent_token = &mut self.tokens[parent as usize];
            parent_token.fate = parent_token.fate.max(fate);
            parent_token.open_branches -= 1;
            if parent_token.open_branches > 0 {
                return;
            }
            (task, fate) = (parent, parent_token.fate);
        }
        self.tokens[task as usize].fate = fate;
        self.leave(plan, task);
    }

    #[inline(never)]
    fn leave(&mut self, plan: &Plan, task: TaskId) {
        let token = &mut self.tokens[task as usize];
        let (fate, station) = (token.fate, plan.steps[token.step as usize].station as usize);

        let follower = std::mem::replace(&mut token.follower, NONE);
        if let Some(token) = self.tokens.get_mut(follower as usize) {
            token.fate = fate;
            self.kernel.call(follower);
        }
        self.stations[station].note(fate);
        match fate {
            Fate::Served => self.route(plan, task, &plan.stations[station].next),
            Fate::Balked => self.dispose(task, BALKED),
            Fate::Abandoned => self.dispose(task, ABANDONED),
        }
    }
}

fn refill<T: Clone + Default>(items: &mut Vec<T>, count: usize) {
    items.clear();
    items.resize(count, T::default());
}
