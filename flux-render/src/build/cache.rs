//! A builder that keeps another's answers on disk, by the content of their input.
//!
//! A cache may cost time and nothing else, so whatever goes wrong with it is a miss.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use super::builder::{Builder, Built, Failure, Input, digest};
use crate::secret::may_hold_secret;

/// Raise it whenever the same input would give other entries.
const FORMAT: &str = "builds-3";
const MAX_BYTES: u64 = 256 << 20;
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// What the smallest file takes on most disks.
const BLOCK: u64 = 4096;

/// Keeps the answers of another builder on disk, unless a Secret or the network had a part in them.
pub struct Cache<B> {
    builder: B,
    folder: PathBuf,
    max_bytes: u64,
    has_grown: AtomicBool,
}

impl<B: Builder + 'static> Cache<B> {
    /// `builder` behind the folder `name` of the user's cache, or by itself where there can be none.
    pub fn around(builder: B, name: &str) -> Arc<dyn Builder> {
        let given = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let home = given.filter(|home| home.is_absolute());
        let home = home.or_else(|| Some(std::env::home_dir()?.join(".cache")));
        match home.map(|home| home.join(name)).filter(|ours| make_private(ours).is_ok()) {
            Some(ours) => Arc::new(Self::new(builder, ours.join(FORMAT))),
            None => Arc::new(builder),
        }
    }
}

impl<B> Cache<B> {
    fn new(builder: B, folder: PathBuf) -> Self {
        Self { builder, folder, max_bytes: MAX_BYTES, has_grown: AtomicBool::new(false) }
    }

    /// An entry is a line with its checksum, and then JSON.
    fn load(&self, key: &str) -> Option<Vec<Built>> {
        let mut file = fs::File::open(self.folder.join(key)).ok()?;
        let text = io::read_to_string(&mut file).ok()?;
        let (checksum, json) = text.split_once('\n')?;
        if checksum != digest([key.as_bytes(), json.as_bytes()]) {
            return None;
        }
        // The time says only what to evict first.
        let _ = file.set_modified(SystemTime::now());
        serde_json::from_str(json).ok()
    }

    fn store(&self, key: &str, objects: &[Built]) -> io::Result<()> {
        make_private(&self.folder)?;
        self.has_grown.store(true, Ordering::Relaxed);
        let json = serde_json::to_string(objects)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        write!(file, "{}\n{json}", digest([key.as_bytes(), json.as_bytes()]))?;
        file.persist(self.folder.join(key))?;
        Ok(())
    }

    /// Keeps the entries that were used last, and none of another format.
    fn evict(&self) -> io::Result<()> {
        let formats = fs::read_dir(self.folder.join(".."))?.flatten().map(|entry| entry.path());
        let is_other = |folder: &PathBuf| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("builds-") && name != FORMAT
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
        Ok(())
    }
}

impl<B: Builder> Builder for Cache<B> {
    fn version(&self) -> Option<&str> {
        self.builder.version()
    }

    fn build(&self, input: &Input) -> Result<Vec<Built>, Failure> {
        let Some(version) = self.version().filter(|_| !input.is_remote && !input.is_confidential)
        else {
            return self.builder.build(input);
        };
        let key = input.key(version);
        if let Some(objects) = self.load(&key) {
            return Ok(objects);
        }
        let objects = self.builder.build(input)?;
        // The input counts too, since a replacement can copy a value out of a Secret that is then dropped.
        if !input.may_hold_secret() && !objects.iter().any(|object| may_hold_secret(&object.text)) {
            let _ = self.store(&key, &objects);
        }
        Ok(objects)
    }
}

impl<B> Drop for Cache<B> {
    fn drop(&mut self) {
        if *self.has_grown.get_mut() {
            let _ = self.evict();
        }
    }
}

/// It fails on a folder of someone else's, whose entries we could not trust.
fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    /// Answers with its input, and counts how often it is asked.
    struct Echo(&'static str, AtomicUsize);

    impl Builder for Echo {
        fn version(&self) -> Option<&str> {
            Some(self.0)
        }

        fn build(&self, input: &Input) -> Result<Vec<Built>, Failure> {
            self.1.fetch_add(1, Ordering::Relaxed);
            Ok(input.texts().map(|(_, text)| Built { origin: None, text: text.into() }).collect())
        }
    }

    fn input(path: &str, text: &str) -> Input {
        Input { files: [(path.to_owned(), text.as_bytes().into())].into(), ..Input::default() }
    }

    /// Whether a new run is spared the build, having checked its answer.
    fn is_hit(folder: &Path, version: &'static str, input: &Input) -> bool {
        let cache = Cache::new(Echo(version, 0.into()), folder.to_owned());
        assert_eq!(*cache.build(input).unwrap()[0].text, *input.texts().next().unwrap().1);
        cache.builder.1.load(Ordering::Relaxed) == 0
    }

    #[test]
    fn content_path_and_version_make_the_key() {
        let folder = tempfile::tempdir().unwrap();
        let ask = |version, path, text| is_hit(folder.path(), version, &input(path, text));
        assert_eq!([ask("1", "a", "x"), ask("1", "a", "x")], [false, true]);
        assert_eq!([ask("2", "a", "x"), ask("1", "b", "x"), ask("1", "a", "y")], [false; 3]);
    }

    #[test]
    fn a_damaged_entry_or_an_unusable_folder_is_a_miss() {
        let (folder, input) = (tempfile::tempdir().unwrap(), input("a", "right"));
        is_hit(folder.path(), "1", &input);
        let entry = folder.path().join(input.key("1"));
        let whole = fs::read_to_string(&entry).unwrap();
        for damaged in ["", &whole[..whole.len() - 1], &whole.replace("right", "wrong")] {
            fs::write(&entry, damaged).unwrap();
            assert!(!is_hit(folder.path(), "1", &input));
        }
        assert!(is_hit(folder.path(), "1", &input));
        assert!(!is_hit(&entry.join("not-a-folder"), "1", &input));
    }

    #[test]
    fn secrets_and_remote_builds_are_not_kept() {
        let folder = tempfile::tempdir().unwrap();
        let secret = |value| {
            format!("{{apiVersion: v1, kind: Secret, stringData: {{a: '{value}'}}, sops: {{}}}}")
        };
        for input in [
            input("a", &secret("plain")),
            Input { is_remote: true, ..input("a", "x") },
            Input { is_confidential: true, ..input("a", "x") },
        ] {
            is_hit(folder.path(), "1", &input);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        }
        let encrypted = input("a", &secret("ENC[x]"));
        assert_eq!([(); 2].map(|()| is_hit(folder.path(), "1", &encrypted)), [false, true]);
    }

    #[test]
    fn the_entries_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let [old, used, new] = ["old", "used", "new"].map(|text| input("a", text));
        for (input, hours) in [(&old, 1), (&used, 2)] {
            is_hit(folder.path(), "1", input);
            let entry = fs::File::open(folder.path().join(input.key("1"))).unwrap();
            entry.set_modified(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
        }
        let mut cache = Cache::new(Echo("1", 0.into()), folder.path().to_owned());
        cache.max_bytes = 2 * BLOCK;
        cache.build(&used).and(cache.build(&new)).unwrap();
        drop(cache);
        assert_eq!(
            [used, new, old].map(|input| is_hit(folder.path(), "1", &input)),
            [true, true, false]
        );
    }
}
