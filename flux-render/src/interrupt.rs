//! Ending on a signal without leaving scratch files or child processes behind.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::error::{Error, Result};

struct Signals {
    is_interrupted: bool,
    deferrals: usize,
    running: Vec<Weak<duct::Handle>>,
}

fn state() -> MutexGuard<'static, Signals> {
    static STATE: Mutex<Signals> =
        Mutex::new(Signals { is_interrupted: false, deferrals: 0, running: Vec::new() });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a signal handler. It stops all builds, and calls `exit` unless a [`Deferral`] is held: the
/// work that holds it then cleans up, and ends with [`Error::Interrupted`].
pub fn request(exit: impl FnOnce()) {
    let mut state = state();
    state.is_interrupted = true;
    state.running.iter().filter_map(Weak::upgrade).for_each(|program| drop(program.kill()));
    if state.deferrals == 0 {
        exit();
    }
}

/// While one is held, a signal does not end the program, so that scratch files can be removed
/// first.
pub struct Deferral(());

impl Deferral {
    /// Lasts until it is dropped.
    pub fn begin() -> Self {
        state().deferrals += 1;
        Self(())
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        state().deferrals -= 1;
    }
}

/// Fails once an interruption has been requested.
pub fn check() -> Result<()> {
    if state().is_interrupted { Err(Error::Interrupted) } else { Ok(()) }
}

/// Starts a program that a signal will end.
pub(crate) fn start(command: &duct::Expression) -> Result<Arc<duct::Handle>> {
    let program = Arc::new(command.start()?);
    state().running.retain(|program| program.strong_count() > 0);
    state().running.push(Arc::downgrade(&program));
    if check().is_err() {
        program.kill()?;
    }
    Ok(program)
}
