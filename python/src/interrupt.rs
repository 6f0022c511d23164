//! Long native work, during which other Python threads run and Ctrl-C is heard.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;

use crate::errors::OrRaise;

/// Runs `work` on a thread of its own while this one, without the GIL, listens for Ctrl-C.
///
/// Ctrl-C sets the flag that `work` is given and raises `KeyboardInterrupt` within a second,
/// even if `work` never looks at the flag. For work of microseconds use `py.detach` instead.
pub fn interruptible<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&AtomicBool) -> simprove_core::Result<T> + Send + 'static,
) -> PyResult<T> {
    let stop = Arc::new(AtomicBool::new(false));
    let (sender, receiver) = mpsc::channel();
    let (flag, receiver) = (stop.clone(), Mutex::new(receiver));
    let thread = std::thread::Builder::new().stack_size(8 << 20);
    let thread = thread.spawn(move || drop(sender.send(work(&flag))))?;
    let wait = |milliseconds| {
        let patience = Duration::from_millis(milliseconds);
        py.detach(|| receiver.lock().expect("one thread waits").recv_timeout(patience))
    };
    loop {
        match wait(50) {
            Ok(result) => return result.or_raise(),
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                stop.store(true, Ordering::Relaxed);
                drop(wait(500));
            })?,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("no result was sent"))
            }
        }
    }
}
