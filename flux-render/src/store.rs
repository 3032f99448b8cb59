//! A folder of the cache. Whatever goes wrong with it counts as a miss, so it can only cost time.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

const MAX_BYTES: u64 = 256 << 20;
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// What the smallest file takes on most disks.
const BLOCK: u64 = 4096;
/// An eviction looks at every entry, which a run after one edit should not wait for. So a run that
/// adds less than this leaves it out, unless the last one is an hour ago.
const LITTLE: u64 = 1 << 20;
const EVICTION_INTERVAL: Duration = Duration::from_secs(60 * 60);
/// An empty file, with the time of the last eviction.
const EVICTED: &str = ".evicted";

pub(crate) struct Store {
    /// Its name is what it holds and the version of the format, such as `builds-4`.
    folder: PathBuf,
    max_bytes: u64,
    added_bytes: AtomicU64,
}

impl Store {
    /// The folder `program/name` of the user's cache, if there can be one.
    pub(crate) fn of_user(program: &str, name: &str) -> Option<Self> {
        let given = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let home = given.filter(|home| home.is_absolute());
        let ours = home.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join(program);
        make_private(&ours).ok().map(|()| Self::at(ours.join(name)))
    }

    pub(crate) fn at(folder: PathBuf) -> Self {
        Self { folder, max_bytes: MAX_BYTES, added_bytes: AtomicU64::new(0) }
    }

    pub(crate) fn load<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&self.load_bytes(key)?).ok()
    }

    pub(crate) fn keep(&self, key: &str, value: &impl Serialize) {
        serde_json::to_vec(value).iter().for_each(|json| self.keep_bytes(key, json));
    }

    /// An entry is a line with its checksum, and then the bytes.
    pub(crate) fn load_bytes(&self, key: &str) -> Option<Vec<u8>> {
        let (mut file, mut entry) = (fs::File::open(self.folder.join(key)).ok()?, Vec::new());
        file.read_to_end(&mut entry).ok()?;
        let bytes = entry.split_off(entry.iter().position(|byte| *byte == b'\n')? + 1);
        // The time only decides what is evicted first, so a failure does not matter.
        let _ = file.set_modified(SystemTime::now());
        (entry.trim_ascii_end() == digest([key.as_bytes(), &bytes]).as_bytes()).then_some(bytes)
    }

    pub(crate) fn keep_bytes(&self, key: &str, bytes: &[u8]) {
        let _ = self.write(key, bytes);
    }

    fn write(&self, key: &str, bytes: &[u8]) -> io::Result<()> {
        make_private(&self.folder)?;
        self.added_bytes.fetch_add(BLOCK.max(bytes.len() as u64), Ordering::Relaxed);
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        writeln!(file, "{}", digest([key.as_bytes(), bytes]))?;
        file.write_all(bytes)?;
        file.persist(self.folder.join(key))?;
        Ok(())
    }

    /// Keeps the entries that were used last, and none of another format.
    fn evict(&self) -> io::Result<()> {
        let name =
            |folder: &Path| folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let own = name(&self.folder);
        let purpose = own.trim_end_matches(char::is_numeric);
        let formats = fs::read_dir(self.folder.join(".."))?.flatten().map(|entry| entry.path());
        let is_other = |folder: &PathBuf| {
            purpose.ends_with('-') && name(folder).starts_with(purpose) && name(folder) != own
        };
        formats.filter(is_other).for_each(|unused| drop(fs::remove_dir_all(unused)));
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let Ok(metadata) = entry.metadata() else { continue };
            let idle = metadata.modified()?.elapsed().unwrap_or_default();
            entries.push((idle, metadata.len().next_multiple_of(BLOCK), entry.path()));
        }
        entries.sort();
        let mut total = 0;
        for (idle, size, file) in entries {
            total += size;
            if total > self.max_bytes || idle > MAX_IDLE {
                let _ = fs::remove_file(file);
            }
        }
        fs::File::create(self.folder.join(EVICTED))?.set_modified(SystemTime::now())
    }

    fn since_eviction(&self) -> Option<Duration> {
        fs::metadata(self.folder.join(EVICTED)).ok()?.modified().ok()?.elapsed().ok()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let added = *self.added_bytes.get_mut();
        let is_overdue = || self.since_eviction().is_none_or(|time| time > EVICTION_INTERVAL);
        if added >= LITTLE || added > 0 && is_overdue() {
            let _ = self.evict();
        }
    }
}

/// Each part goes in with its length, so that no two lists give the same bytes.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    format!("{:x}", hash.finalize())
}

/// Fails if the folder belongs to someone else, since we could not trust its entries.
fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entries_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::at(folder.path().to_owned());
        for (key, hours) in [("old", 1), ("used", 2), ("new", 0)] {
            store.keep(key, &0);
            let entry = fs::File::open(folder.path().join(key)).unwrap();
            entry.set_modified(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
        }
        assert_eq!(store.load("used"), Some(0));
        store.max_bytes = 2 * BLOCK;
        drop(store);
        assert_eq!(
            ["used", "new", "old"].map(|key| folder.path().join(key).exists()),
            [true, true, false]
        );
    }

    #[test]
    fn soon_after_an_eviction_only_a_large_addition_starts_another() {
        let folder = tempfile::tempdir().unwrap();
        let is_kept = |size| {
            let mut store = Store::at(folder.path().to_owned());
            store.max_bytes = 0;
            store.keep_bytes("key", &vec![0; size]);
            drop(store);
            folder.path().join("key").exists()
        };
        assert_eq!([1, 1, LITTLE as usize].map(is_kept), [false, true, false]);
    }
}
