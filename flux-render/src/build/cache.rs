//! A builder that keeps another's answers on disk, by the content of their input.

use std::sync::Arc;

use super::builder::{Builder, Built, Failure, Input};
use super::stand_ins::is_a_plain_secret;
use crate::store::Store;

/// Raise the number whenever the same input would give a different entry.
const FORMAT: &str = "builds-4";

/// Keeps the answers of another builder on disk, unless they hold a secret or rest on the network.
pub struct Cache<B> {
    builder: B,
    store: Store,
}

impl<B: Builder + 'static> Cache<B> {
    /// Caches `builder` in the folder `name` of the user's cache. If that folder cannot be made,
    /// nothing is cached.
    pub fn around(builder: B, name: &str) -> Arc<dyn Builder> {
        match Store::of_user(name, FORMAT) {
            Some(store) => Arc::new(Self { builder, store }),
            None => Arc::new(builder),
        }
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
        if let Some(objects) = self.store.load(&key) {
            return Ok(objects);
        }
        let objects = self.builder.build(input)?;
        if !objects.iter().any(is_a_plain_secret) {
            self.store.keep(&key, &objects);
        }
        Ok(objects)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// Answers with its input, and counts how often it is asked.
    struct Echo(&'static str, AtomicUsize);

    impl Builder for Echo {
        fn version(&self) -> Option<&str> {
            Some(self.0)
        }

        fn build(&self, input: &Input) -> Result<Vec<Built>, Failure> {
            self.1.fetch_add(1, Ordering::Relaxed);
            let built = |text: &str| Built { origin: None, position: None, text: text.into() };
            Ok(input.texts().map(|(_, text)| built(text)).collect())
        }
    }

    fn input(path: &str, text: &str) -> Input {
        Input { files: [(path.to_owned(), text.as_bytes().into())].into(), ..Input::default() }
    }

    /// Whether a new run is spared the build, having checked its answer.
    fn is_hit(folder: &Path, version: &'static str, input: &Input) -> bool {
        let cache = Cache { builder: Echo(version, 0.into()), store: Store::at(folder.to_owned()) };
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
        for value in ["ENC[x]", "HiddenSecret0X"] {
            let input = input("a", &secret(value));
            assert_eq!([(); 2].map(|()| is_hit(folder.path(), "1", &input)), [false, true]);
        }
    }
}
