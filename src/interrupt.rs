//! Ctrl-C, for commands that have scratch files to remove before they end.

use std::process::Output;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::error::{Error, Result};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static RUNNING: Mutex<Vec<Weak<duct::Handle>>> = Mutex::new(Vec::new());

/// From here on a signal ends the programs that [`run`] started, and makes [`check`] fail.
pub(crate) fn defer() {
    // It fails only when the handler is set already.
    let _ = ctrlc::set_handler(|| {
        let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        INTERRUPTED.store(true, Ordering::Relaxed);
        running.iter().filter_map(Weak::upgrade).for_each(|program| drop(program.kill()));
    });
}

pub(crate) fn check() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
}

/// Runs a program to its end, or until a signal comes.
pub(crate) fn run(command: &duct::Expression) -> Result<Output> {
    let program =
        Arc::new(command.stdin_null().stdout_capture().stderr_capture().unchecked().start()?);
    let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    running.retain(|program| program.strong_count() > 0);
    running.push(Arc::downgrade(&program));
    drop(running);
    if check().is_err() {
        program.kill()?;
    }
    Ok(program.wait()?.clone())
}
