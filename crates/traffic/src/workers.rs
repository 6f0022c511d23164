//! Threads that share out a job without changing its result.

use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};
use simprove_core::{Error, Result};

/// The threads that a job may use. The calling thread is one of them.
#[derive(Debug, Default)]
pub struct Workers {
    others: Option<ThreadPool>,
}

impl Workers {
    /// The calling thread alone.
    pub const ONE: &'static Self = &Self { others: None };

    /// The calling thread and `count` − 1 more.
    pub fn new(count: usize) -> Result<Self> {
        let pool = (count > 1).then(|| ThreadPoolBuilder::new().num_threads(count - 1).build());
        let failed = |cause| Error::failed(format!("cannot start {count} workers: {cause}"));
        Ok(Self { others: pool.transpose().map_err(failed)? })
    }

    /// The result of `work` for each item, in order. Each thread has its own `scratch`, whose
    /// earlier contents must not affect a result.
    pub(crate) fn map<T: Send, S, R: Send>(
        &self,
        items: impl ExactSizeIterator<Item = T> + Send,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, T) -> R + Sync,
    ) -> Vec<R> {
        let count = items.len();
        let Some(pool) = self.others.as_ref().filter(|_| count > 1) else {
            let mut scratch = scratch();
            return items.map(|item| work(&mut scratch, item)).collect();
        };
        let mut results: Vec<Option<R>> = (0..count).map(|_| None).collect();
        let queue = Mutex::new(items.zip(&mut results));
        let next = || queue.lock().ok()?.next();
        let drain = || {
            let mut own = None;
            while let Some((item, result)) = next() {
                *result = Some(work(own.get_or_insert_with(&scratch), item));
            }
        };
        pool.in_place_scope(|scope| {
            (0..pool.current_num_threads().min(count - 1)).for_each(|_| scope.spawn(|_| drain()));
            drain();
        });
        drop(queue);
        results.into_iter().flatten().collect()
    }

    /// Two jobs side by side.
    pub(crate) fn join<A, B: Send>(
        &self,
        first: impl FnOnce() -> A,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        let Some(pool) = &self.others else { return (first(), second()) };
        let mut other = None;
        let own = pool.in_place_scope(|scope| {
            scope.spawn(|_| other = Some(second()));
            first()
        });
        (own, other.expect("a scope waits for its jobs"))
    }
}
