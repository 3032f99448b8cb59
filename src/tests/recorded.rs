//! Answers that the real kustomize and Helm once gave, so that `cargo test` needs no other program.
//!
//! Each lies in `testdata/recorded` with its input. `SYNCWAVES_RECORD=1 cargo test --lib` adds those
//! that are missing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flux_render::{Builder, Built, ChartInput, Charts, Failure, Helm, Input, Kustomize, Templater};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::workspace::tools::{OFFLINE, Tools};

pub(super) struct Recorded;

type Texts = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct Build {
    folder: String,
    files: Texts,
    #[serde(with = "serde_yaml::with::singleton_map")]
    answer: Result<Vec<Built>, String>,
}

#[derive(Serialize, Deserialize)]
struct Render {
    name: String,
    namespace: String,
    values: String,
    apis: Vec<String>,
    files: Texts,
    #[serde(with = "serde_yaml::with::singleton_map")]
    answer: Result<String, String>,
}

/// `builder`, and the recordings of Helm.
pub(super) fn tools(builder: Arc<dyn Builder>) -> Arc<Tools> {
    let charts = Charts::with_templater(&OFFLINE, Arc::new(Recorded), Arc::new(Recorded));
    Arc::new(Tools { builder, charts })
}

fn recordings(program: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/recorded").join(program)
}

fn played<T: Serialize + DeserializeOwned>(program: &str, key: &str, record: impl Fn() -> T) -> T {
    let file = recordings(program).join(&key[..12]).with_extension("yaml");
    if !file.exists() && std::env::var_os("SYNCWAVES_RECORD").is_some() {
        // Another test may be reading it.
        let whole = tempfile::NamedTempFile::new_in(recordings(program)).unwrap();
        serde_yaml::to_writer(&whole, &record()).unwrap();
        whole.persist(&file).unwrap();
    }
    let text = fs_err::read_to_string(file).expect("a recording; see docs/development.md");
    serde_yaml::from_str(&text).unwrap()
}

fn all_of<T: DeserializeOwned>(program: &str) -> Vec<(PathBuf, T)> {
    let files = fs_err::read_dir(recordings(program)).unwrap().map(|file| file.unwrap().path());
    let read = |file| {
        let recording = serde_yaml::from_str(&fs_err::read_to_string(&file).unwrap()).unwrap();
        (file, recording)
    };
    let all: Vec<_> = files.map(read).collect();
    assert!(!all.is_empty());
    all
}

fn as_texts(files: &BTreeMap<String, Arc<[u8]>>) -> Texts {
    files
        .iter()
        .map(|(path, bytes)| (path.clone(), String::from_utf8_lossy(bytes).into()))
        .collect()
}

fn as_bytes(files: Texts) -> BTreeMap<String, Arc<[u8]>> {
    files.into_iter().map(|(path, text)| (path, text.into_bytes().into())).collect()
}

fn ask_kustomize(input: &Input) -> Result<Vec<Built>, String> {
    Kustomize::find().unwrap().build(input).map_err(|failure| failure.cause)
}

fn ask_helm(input: &ChartInput) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("manifests.yaml");
    Helm::find()
        .expect("helm is on PATH")
        .template(input, &output)
        .map_err(|failure| failure.cause)?;
    Ok(fs_err::read_to_string(output).unwrap())
}

impl Builder for Recorded {
    fn version(&self) -> Option<&str> {
        Some("recorded")
    }

    fn build(&self, input: &Input) -> Result<Vec<Built>, Failure> {
        let record = || {
            let (folder, files) = (input.folder.clone(), as_texts(&input.files));
            Build { folder, files, answer: ask_kustomize(input) }
        };
        played("kustomize", &input.digest(), record).answer.map_err(Failure::new)
    }
}

impl Templater for Recorded {
    fn version(&self) -> &str {
        "recorded"
    }

    fn template(&self, input: &ChartInput, output: &Path) -> Result<(), Failure> {
        let record = || {
            let ChartInput { files, name, namespace, values, apis } = input.clone();
            Render {
                name,
                namespace,
                values,
                apis,
                files: as_texts(&files),
                answer: ask_helm(input),
            }
        };
        let key = format!("{:x}", Sha256::digest(format!("{input:?}")));
        fs_err::write(output, played("helm", &key, record).answer?).unwrap();
        Ok(())
    }
}

#[test]
#[ignore = "needs kustomize: scripts/test-with-tools runs it"]
fn the_recordings_are_what_kustomize_says() {
    for (file, Build { folder, files, answer }) in all_of("kustomize") {
        let input = Input { folder, files: as_bytes(files), ..Input::default() };
        assert_eq!(ask_kustomize(&input), answer, "{}", file.display());
    }
}

#[test]
#[ignore = "needs helm: scripts/test-with-tools runs it"]
fn the_recordings_are_what_helm_says() {
    for (file, Render { name, namespace, values, apis, files, answer }) in all_of("helm") {
        let input = ChartInput { files: as_bytes(files), name, namespace, values, apis };
        assert_eq!(ask_helm(&input), answer, "{}", file.display());
    }
}
