//! Discrete-event simulation with processes written as `async` functions.
//!
//! Make the resources, stores and instruments of a [`Simulation`], then [`run`](Simulation::run)
//! its processes. A [`ProcessModel`] turns such a function into a model that can be optimised.
//!
//! ```
//! use simprove_sim::engine::Simulation;
//!
//! let sim = &Simulation::new(7);
//! let desk = sim.resource("desk", 1);
//! sim.run(Some(100.0), 0.0, |processes| {
//!     for _ in 0..3 {
//!         processes.spawn(async move { desk.acquire().await.work(10.0).await });
//!     }
//! })?;
//! assert_eq!(sim.metrics().get("resource.desk.wait.mean"), Some(10.0));
//! # Ok::<(), simprove_core::Error>(())
//! ```
//!
//! # Ties
//!
//! At one instant, shifts and repairs come first, then the ends of holds and work, then failures,
//! then the ends of patience, and last the end of the warm-up. Events of one kind happen in the
//! order in which they were scheduled. A process that is spawned, granted a resource or handed an
//! item goes on as soon as the running one waits, before any further event.

mod instruments;
mod model;
mod readings;
mod resource;
mod store;

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;

use std::task::{Context, Poll, Waker};

use simprove_core::distribution::Distribution;
use simprove_core::random::Stream;
use simprove_core::{Error, Result};

use crate::Draws;
use crate::kernel::{self, Kernel, NONE, Rank, TaskId, Wake};
pub use instruments::{Counter, Entities, Entity, Level, Tally};
pub use model::ProcessModel;
use readings::{Board, Scope};
pub use resource::{Grant, Resource};
pub use store::Store;

type Process<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Before,
    Running,
    Over,
}

/// One run: its clock, its random streams and all that it measures.
///
/// A misuse, such as two resources of one name or a hold of NaN, makes [`run`](Self::run) fail.
#[derive(Debug)]
pub struct Simulation {
    seed: u64,
    /// The kernel's time, where reading it takes no borrow.
    now: Cell<f64>,
    kernel: RefCell<Kernel>,
    board: RefCell<Board>,
    phase: Cell<Phase>,
    /// The running process, or `NONE` once it has begun to wait.
    running: Cell<TaskId>,
    /// Why it was woken.
    wake: Cell<Wake>,
    failure: RefCell<Option<Error>>,
}

/// Starts processes. Clone it into a process that starts others.
#[derive(Clone)]
pub struct Processes<'a> {
    sim: &'a Simulation,
    newborn: Rc<RefCell<Vec<(TaskId, Process<'a>)>>>,
}

impl<'a> Processes<'a> {
    /// Starts a process at this instant.
    pub fn spawn(&self, process: impl Future<Output = ()> + 'a) {
        let mut kernel = self.sim.kernel.borrow_mut();
        if self.sim.phase.get() == Phase::Running && !kernel.is_crowded() {
            let task = kernel.new_task();
            kernel.call(task);
            self.newborn.borrow_mut().push((task, Box::pin(process)));
        }
    }
}

/// A process that has not started may hold the list it is in, which only this can free.
struct EndOfRun<'a>(Processes<'a>);

impl Drop for EndOfRun<'_> {
    fn drop(&mut self) {
        self.0.sim.phase.set(Phase::Over);
        drop(self.0.newborn.take());
    }
}

impl Simulation {
    /// A run that will measure everything. The seed decides all of its streams.
    pub fn new(seed: u64) -> Self {
        Self::measuring(seed, Scope::Everything, Kernel::default())
    }

    fn measuring(seed: u64, scope: Scope, mut kernel: Kernel) -> Self {
        kernel.restart();
        Self {
            seed,
            now: Cell::new(0.0),
            kernel: RefCell::new(kernel),
            board: RefCell::new(Board::new(scope)),
            phase: Cell::new(Phase::Before),
            running: Cell::new(NONE),
            wake: Cell::new(Wake::Called),
            failure: RefCell::new(None),
        }
    }

    /// The time on the clock.
    #[inline]
    pub fn now(&self) -> f64 {
        self.now.get()
    }

    /// The random stream of this name, from its start. Give each source of chance its own, and
    /// draw what a customer needs when they arrive: then all designs meet the same customers.
    pub fn stream(&self, name: &str) -> Stream {
        Stream::new(self.seed, name)
    }

    /// Draws of a distribution from the stream of this name.
    pub fn draws(&self, name: &str, distribution: Distribution) -> Draws {
        Draws::new(distribution, self.stream(name))
    }

    /// Lets `duration` pass. A negative one counts as 0, and an infinite one never ends.
    #[inline]
    pub fn hold(&self, duration: f64) -> impl Future<Output = ()> {
        Hold { sim: self, duration, begun: false }
    }

    /// Waits until `time`, unless it has come.
    pub async fn hold_until(&self, time: f64) {
        if time.is_nan() || time > self.now() {
            self.wait(|kernel, task| {
                if self.is_span(time) {
                    kernel.wake_at(task, time, Rank::Hold);
                }
            })
            .await;
        }
    }

    /// Ends the run after the events of this instant.
    pub fn stop(&self) {
        let now = self.now();
        self.kernel.borrow_mut().stop_at(now);
    }

    /// Runs the processes that `start` spawns from time 0 to `duration`, or without one until
    /// nothing is left to happen. All statistics restart at `warmup`.
    pub fn run<'a>(
        &'a self,
        duration: Option<f64>,
        warmup: f64,
        start: impl FnOnce(&Processes<'a>),
    ) -> Result<()> {
        let end = duration.unwrap_or(f64::INFINITY);
        if !(0.0..end).contains(&warmup) {
            let cause = format!("a run cannot have a warm-up of {warmup} and end at {end}");
            return Err(Error::input(cause).fix("keep 0 ≤ warm-up < duration"));
        }
        if self.phase.replace(Phase::Running) != Phase::Before {
            return Err(Error::input("this simulation has been run").fix("make a new one"));
        }
        let mut processes = Vec::new();
        let run = EndOfRun(Processes { sim: self, newborn: Rc::default() });
        if !self.board.borrow().only_names() {
            let mut kernel = self.kernel.borrow_mut();
            kernel.stop_at(end);
            // Task 0 is no process: it ends the warm-up.
            let first = kernel.new_task();
            if warmup > 0.0 {
                kernel.wake_at(first, warmup, Rank::WarmUp);
            }
            drop(kernel);
            processes.push(None);
            start(&run.0);
            self.advance(&run.0, &mut processes)?;
        }
        self.now.set(self.kernel.borrow_mut().finish());
        // Dropping the processes tells of the entities that are still there.
        drop((run, processes));
        self.board.borrow_mut().finish();
        self.failure.take().map_or(Ok(()), Err)
    }

    fn advance<'a>(&self, run: &Processes<'a>, all: &mut Vec<Option<Process<'a>>>) -> Result<()> {
        let mut context = Context::from_waker(Waker::noop());
        loop {
            let mut kernel = self.kernel.borrow_mut();
            let Some((task, wake)) = kernel.next() else { return Ok(()) };
            self.now.set(kernel.now());
            drop(kernel);
            if wake == Wake::Checkpoint {
                self.failure.take().map_or(Ok(()), Err)?;
                self.kernel.borrow().check_limits(self.board.borrow().kept())?;
                continue;
            }
            if wake == Wake::Called && !run.newborn.borrow().is_empty() {
                let mut newborn = run.newborn.borrow_mut();
                newborn.drain(..).for_each(|(task, new)| kernel::put(all, task, Some(new)));
            }
            let Some(process) = &mut all[task as usize] else {
                self.kernel.borrow_mut().restart_statistics();
                self.board.borrow_mut().restart(self.now());
                continue;
            };
            self.running.set(task);
            self.wake.set(wake);
            let ended = process.as_mut().poll(&mut context).is_ready();
            if ended == (self.running.replace(NONE) == NONE) {
                return Err(self.failure.take().unwrap_or_else(waits_wrongly));
            }
            if ended {
                all[task as usize] = None;
                self.kernel.borrow_mut().end_task(task);
            }
        }
    }

    /// Suspends the running process, after `arrange` has seen to its being woken.
    #[inline(always)]
    fn wait(&self, arrange: impl Fn(&mut Kernel, TaskId)) -> impl Future<Output = Wake> {
        let mut begun = false;
        poll_fn(move |_| {
            if std::mem::replace(&mut begun, true) {
                return self.resumed().map(|()| self.wake.get());
            }
            self.suspend(&arrange);
            Poll::Pending
        })
    }

    /// A wait that has begun is over once the process is running again.
    #[inline(always)]
    fn resumed(&self) -> Poll<()> {
        if self.running.get() == NONE { Poll::Pending } else { Poll::Ready(()) }
    }

    #[inline(always)]
    fn suspend(&self, arrange: impl FnOnce(&mut Kernel, TaskId)) {
        match self.running.replace(NONE) {
            NONE => self.fail(waits_wrongly()),
            task => arrange(&mut self.kernel.borrow_mut(), task),
        }
    }

    /// Whether a span of time ever ends. NaN fails the run.
    #[inline(always)]
    fn is_span(&self, span: f64) -> bool {
        span < f64::INFINITY || self.refuse_nan(span)
    }

    #[cold]
    fn refuse_nan(&self, span: f64) -> bool {
        if span.is_nan() {
            self.fail(Error::input("a process waits for a time of NaN").fix("check its formula"));
        }
        false
    }

    /// Makes the run end with `error` soon, unless there has been another.
    #[cold]
    fn fail(&self, error: Error) {
        self.failure.borrow_mut().get_or_insert(error);
    }
}

/// The commonest wait, as a future of its own so that all of it is inlined into the process.
struct Hold<'a> {
    sim: &'a Simulation,
    duration: f64,
    begun: bool,
}

impl Future for Hold<'_> {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        let Self { sim, duration, .. } = *self;
        if std::mem::replace(&mut self.begun, true) {
            return sim.resumed();
        }
        if duration < f64::INFINITY {
            sim.suspend(|kernel, task| kernel.wake_after(task, duration, Rank::Hold));
        } else {
            sim.suspend(|_, _| _ = sim.is_span(duration));
        }
        Poll::Pending
    }
}

#[cold]
fn waits_wrongly() -> Error {
    Error::input("a process awaits two things at once, or something outside the simulation")
        .fix("await one hold, request or store at a time, and spawn a process for the other")
}
