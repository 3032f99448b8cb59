//! Answers that the real kustomize once gave, so that `cargo test` needs no other program.
//!
//! Each lies in `testdata/recorded` with its input. `SYNCWAVES_RECORD=1 cargo test --lib` adds those
//! that are missing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use flux_render::{Builder, Built, Failure, Input, Kustomize};
use serde::{Deserialize, Serialize};

pub(super) struct Recorded;

#[derive(Serialize, Deserialize)]
struct Recording {
    folder: String,
    files: BTreeMap<String, String>,
    #[serde(with = "serde_yaml::with::singleton_map")]
    answer: Result<Vec<Built>, String>,
}

fn recordings() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/recorded")
}

fn ask_kustomize(input: &Input) -> Result<Vec<Built>, String> {
    Kustomize::find().unwrap().build(input).map_err(|failure| failure.cause)
}

impl Builder for Recorded {
    fn version(&self) -> Option<&str> {
        Some("recorded")
    }

    fn build(&self, input: &Input) -> Result<Vec<Built>, Failure> {
        let file = recordings().join(&input.digest()[..12]).with_extension("yaml");
        if !file.exists() && std::env::var_os("SYNCWAVES_RECORD").is_some() {
            let files = input.texts().map(|(path, text)| (path.into(), text.into())).collect();
            let recording =
                Recording { folder: input.folder.clone(), files, answer: ask_kustomize(input) };
            // Another test may be reading it.
            let whole = tempfile::NamedTempFile::new_in(recordings()).unwrap();
            serde_yaml::to_writer(&whole, &recording).unwrap();
            whole.persist(&file).unwrap();
        }
        let text = fs_err::read_to_string(file).expect("a recording; see docs/development.md");
        serde_yaml::from_str::<Recording>(&text).unwrap().answer.map_err(Failure::new)
    }
}

#[test]
#[ignore = "needs kustomize: scripts/test-with-tools runs it"]
fn the_recordings_are_what_kustomize_says() {
    let files: Vec<_> = fs_err::read_dir(recordings()).unwrap().map(Result::unwrap).collect();
    assert!(!files.is_empty());
    for file in files {
        let text = fs_err::read_to_string(file.path()).unwrap();
        let Recording { folder, files, answer } = serde_yaml::from_str(&text).unwrap();
        let files =
            files.into_iter().map(|(path, text)| (path, text.into_bytes().into())).collect();
        let input = Input { folder, files, ..Input::default() };
        assert_eq!(ask_kustomize(&input), answer, "{}", file.path().display());
    }
}
