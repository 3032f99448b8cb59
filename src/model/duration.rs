//! Durations as Flux writes them.

pub(super) fn seconds_in(text: &str) -> Option<u64> {
    Some(humantime::parse_duration(text).ok()?.as_secs().min(u32::MAX.into()))
}

/// Go's durations have no days, and Flux's schema allows no spaces.
pub(crate) fn flux_duration(seconds: u64) -> String {
    if seconds.is_multiple_of(60) { format!("{}m", seconds / 60) } else { format!("{seconds}s") }
}
