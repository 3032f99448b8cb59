//! The real kustomize, run on a scratch folder that holds the input and nothing else.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use krm_fn::{Editor, Fields, Source, Stream};

use super::aliases::refuse_alias_bomb;
use super::builder::{Builder, Built, Failure, Fault, Input};
use super::split::Split;
use crate::error::{Error, Result};
use crate::program::{self, Limits, NoAnswer};
use crate::{path, scratch};

const ORIGIN: &str = "config.kubernetes.io/origin";
/// Phrases in kustomize's errors which show that a missing file is not the cause.
const FAULTS_OF_A_FILE: [&str; 6] = [
    "MalformedYAMLError",
    "missing Resource metadata",
    "missing kind",
    "missing metadata.name",
    "already registered id",
    "invalid Kustomization",
];

type Pending<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

/// Runs `kustomize build`, or `kubectl kustomize`.
pub struct Kustomize {
    name: &'static str,
    program: PathBuf,
    subcommand: &'static str,
    version: Pending<Option<String>>,
}

impl Kustomize {
    /// Looks for kustomize on PATH, and then for kubectl.
    pub fn find() -> Result<Self> {
        let candidates: [(_, _, &[_]); 2] = [
            ("kustomize", "build", &["version"]),
            ("kubectl", "kustomize", &["version", "--client"]),
        ];
        for (name, subcommand, ask_version) in candidates {
            let Ok(program) = which::which_global(name) else { continue };
            // Asking for the version takes as long as reading the repository, so both run at once.
            let command = duct::cmd(&program, ask_version);
            let asking = std::thread::spawn(move || {
                let answer = program::run(&command, Limits::GENEROUS).ok()?;
                Some(format!("{name} {}", String::from_utf8_lossy(&answer)))
            });
            let version = Pending::new(Box::new(|| asking.join().ok().flatten()));
            return Ok(Self { name, program, subcommand, version });
        }
        Err(Error::new(
            "neither kustomize nor kubectl is on PATH",
            "install one of them; it is needed to build the manifests",
        ))
    }

    fn build_as_it_is(&self, input: &Input) -> Result<Vec<Built>, Failure> {
        let scratch = scratch::folder().map_err(Failure::of_scratch)?;
        let write = |path: &str, bytes: &[u8]| {
            scratch::write(&scratch.path().join("source").join(path), bytes)
                .map_err(Failure::of_scratch)
        };
        for (path, bytes) in &input.files {
            write(path, bytes)?;
        }
        if input.can_skip_schema {
            let top = path::child(&input.folder, "kustomization.yaml");
            write(&path::child(&input.folder, ".empty-schema"), br#"{"definitions":{}}"#)?;
            write(&top, &[&input.files[&top], &b"openapi: {path: .empty-schema}\n"[..]].concat())?;
        }
        self.run(scratch.path(), input)
    }

    fn run(&self, scratch: &Path, input: &Input) -> Result<Vec<Built>, Failure> {
        let source = scratch.join("source");
        let restrictor = "--load-restrictor=LoadRestrictionsNone";
        let command =
            duct::cmd!(&self.program, self.subcommand, restrictor, source.join(&input.folder));
        // Most builds end before the first garbage collection at this setting, and we run one on
        // each core.
        let command = command.env("GOGC", "600").env("GOMEMLIMIT", "512MiB").env("GOMAXPROCS", "1");
        let died = |cause: String| Failure::of_tool(format!("{} {cause}", self.name));
        let stderr = match program::run(&command, Limits::GENEROUS) {
            Ok(stdout) => {
                let objects = str::from_utf8(&stdout).ok().and_then(objects_in);
                return objects
                    .ok_or_else(|| died("printed something other than manifests".into()));
            }
            Err(NoAnswer::Died(cause)) => return Err(died(cause)),
            Err(NoAnswer::OverLimit(limit)) => {
                return Err(died(format!("passed the limit of {limit}")));
            }
            Err(NoAnswer::Refused(stderr)) => stderr,
        };
        let cause = stderr.lines().filter(|line| !line.starts_with("# Warning")).take(12).join(" ");
        let cause = cause.replace(&format!("{}/", source.display()), "");
        let is_of_a_file = FAULTS_OF_A_FILE.iter().any(|fault| cause.contains(fault));
        let fault = if is_of_a_file { Fault::Other } else { Fault::MayLackAFile };
        let cause = if input.is_confidential { withheld(&cause, input) } else { cause };
        Err(Failure { fault, ..Failure::new(cause.trim_start_matches("Error: ")) })
    }
}

impl Builder for Kustomize {
    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn build(&self, input: &Input) -> Result<Vec<Built>, Failure> {
        for (path, text) in input.texts().filter(|(path, _)| !input.data_files.contains(*path)) {
            refuse_alias_bomb(path, text)?;
        }
        let top = input.files.get(&path::child(&input.folder, "kustomization.yaml"));
        if !top.is_some_and(|top| String::from_utf8_lossy(top).contains("originAnnotations")) {
            return self.build_as_it_is(input);
        }
        let split = Split::of(input);
        let mut objects = match self.build_as_it_is(&split.input) {
            // The message has to name the user's own files and lines.
            Err(failure) if failure.fault != Fault::Tool && split.has_parts() => {
                self.build_as_it_is(input)?
            }
            outcome => outcome?,
        };
        objects.iter_mut().for_each(|object| split.locate(object));
        Ok(objects)
    }
}

/// kustomize's errors quote its input, whole, cut short or encoded. So for a confidential build,
/// only file names and known phrases are passed on.
fn withheld(said: &str, input: &Input) -> String {
    let others = ["invalid literal source", "invalid utf8", "unable to parse", "no matches for"];
    let phrases = FAULTS_OF_A_FILE.into_iter().chain(others).filter(|phrase| said.contains(phrase));
    let is_named = |file: &&String| said.contains(path::name(file));
    let files = input.files.keys().filter(is_named).map(String::as_str).take(3);
    format!(
        "kustomize fails{}; its message may quote a Secret, so run `kustomize build` in {} to see it",
        phrases.chain(files).map(|known| format!(": {known}")).format(""),
        path::show(&input.folder),
    )
}

/// Each document, without the origin annotation, which Flux's own build would not have.
/// There are none if the output is cut short or garbled.
fn objects_in(output: &str) -> Option<Vec<Built>> {
    let output = if output.is_empty() { output } else { output.strip_suffix('\n')? };
    let fields = Fields::of_items(&[]);
    let mut objects = Vec::new();
    for document in output.split("\n---\n") {
        let source = Source::new("the output of kustomize", format!("{document}\n"));
        let stream = Stream::parse(source, &fields).ok()?;
        let Some(item) = stream.documents().next() else { continue };
        item.text_at(&["kind"])?;
        let mut editor = Editor::new(&stream);
        if let Some(annotations) = item.at(&["metadata", "annotations"])
            && annotations.get(ORIGIN).is_some()
        {
            let path = ["metadata", "annotations", ORIGIN];
            let depth = if annotations.entries().len() == 1 { 2 } else { 3 };
            editor.remove(item, &path[..depth]).ok()?;
        }
        objects.push(Built {
            origin: item.origin(),
            position: None,
            text: editor.to_string().into(),
        });
    }
    Some(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_origin_moves_out_of_the_text() {
        let object = |more: &str, origin: &str| {
            format!(
                "kind: A\nmetadata:\n  annotations:\n{more}    {ORIGIN}: |\n      path: {origin}\n  name: a\n"
            )
        };
        let output = format!("{}---\n{}", object("", "x.yaml"), object("    a: b\n", "../y.yaml"));
        let built = |origin: &str, text: &str| Built {
            origin: Some(origin.into()),
            position: None,
            text: text.into(),
        };
        let expected = [
            built("x.yaml", "kind: A\nmetadata:\n  name: a\n"),
            built("../y.yaml", "kind: A\nmetadata:\n  annotations:\n    a: b\n  name: a\n"),
        ];
        assert_eq!(objects_in(&output).unwrap(), expected);
    }

    #[test]
    fn output_that_is_cut_short_or_garbled_has_no_objects() {
        assert_eq!(objects_in(""), Some(Vec::new()));
        for output in ["kind: A\nmetad", "apiVersion: v1\n", "kind: [\n", "Killed\n"] {
            assert_eq!(objects_in(output), None, "{output}");
        }
    }
}
