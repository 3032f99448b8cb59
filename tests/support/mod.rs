//! What the test suites share: scratch folders, running programs, and reading what they print.
#![allow(dead_code, unused_imports, reason = "each suite uses its own part")]

pub(crate) mod api_server;
pub(crate) mod browser;
pub(crate) mod cluster;
pub(crate) mod daemon;
pub(crate) mod registry;
pub(crate) mod simulation;
pub(crate) mod web_server;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use proptest::strategy::{Strategy, ValueTree};
use serde::Deserialize;
pub(crate) use serde_yaml::Value as Yaml;

pub(crate) const SYNCWAVES: &str = env!("CARGO_BIN_EXE_syncwaves");

pub(crate) fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn run(command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child =
        piped.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let (mut input, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        // A program may end without reading it all.
        scope.spawn(move || input.write_all(stdin));
        child.wait_with_output().unwrap()
    });
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap_or(-1), stdout, stderr }
}

impl Run {
    /// The output of a run that succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub(crate) fn succeeds(self, saying: &str) -> Self {
        self.ends(0, saying)
    }

    #[track_caller]
    pub(crate) fn fails(self, code: i32, saying: &str) -> Self {
        assert_ne!(code, 0, "a run that exits 0 `succeeds`");
        self.ends(code, saying)
    }

    #[track_caller]
    pub(crate) fn ends(self, code: i32, saying: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.code == code && said.contains(saying),
            "wanted {code} and {saying:?}, got {}:\n{said}",
            self.code
        );
        self
    }

    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// `severity code` for each finding of `check --format json`.
    pub(crate) fn findings(&self) -> Vec<String> {
        let findings = self.json()["findings"].as_array().unwrap().clone();
        findings
            .iter()
            .map(|finding| format!("{} {}", finding["severity"], finding["code"]).replace('"', ""))
            .collect()
    }
}

/// A scratch folder to run commands in.
pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self::new();
        files.iter().for_each(|(path, text)| folder.write(path, text));
        folder
    }

    pub(crate) fn copy_of(source: &Path) -> Self {
        let folder = Self::new();
        run(Command::new("cp").arg("-R").arg(source.join(".")).arg(folder.path("")), "").ok();
        folder
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), text).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{path} lacks {old:?}");
        self.write(path, self.read(path).replacen(old, new, 1));
    }

    /// Every file outside `.git`, to compare before and after.
    pub(crate) fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let walk = walkdir::WalkDir::new(self.path(""))
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git");
        let files = walk.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
        files
            .map(|file| {
                (
                    file.path().strip_prefix(self.path("")).unwrap().into(),
                    std::fs::read(file.path()).unwrap(),
                )
            })
            .collect()
    }

    /// Rewrites each file that holds Flux's objects as people write them, which `fix` can add to.
    pub(crate) fn rewrite_in_block_style(&self) {
        for (path, bytes) in self.files() {
            let text = String::from_utf8_lossy(&bytes);
            if path.extension().is_some_and(|end| end == "yaml")
                && text.contains(".toolkit.fluxcd.io/")
            {
                self.write(path.to_str().unwrap(), in_block_style(&text));
            }
        }
    }

    /// A command line without quoting. `syncwaves` is the one under test, also for what the command starts.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(
            words
                .next()
                .map(|program| if program == "syncwaves" { SYNCWAVES } else { program })
                .unwrap(),
        );
        let path = format!(
            "{}:{}",
            Path::new(SYNCWAVES).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        command.args(words).current_dir(self.path("")).env("PATH", path).env("NO_COLOR", "1");
        // No test touches the user's own cache.
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
    }

    pub(crate) fn run(&self, line: &str) -> Run {
        self.pipe(line, "")
    }

    pub(crate) fn pipe(&self, line: &str, stdin: impl AsRef<[u8]>) -> Run {
        run(&mut self.command(line), stdin)
    }

    /// Runs Git without the user's settings, and returns what it prints.
    #[track_caller]
    pub(crate) fn git(&self, arguments: &str) -> String {
        let identity = "-c user.name=test -c user.email=test@example.com";
        let mut git = self.command(&format!("git {identity} {arguments}"));
        run(git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1"), "").ok()
    }

    pub(crate) fn shell(&self, script: &str) -> Run {
        run(self.command("bash -euo pipefail -c").arg(script), "")
    }
}

pub(crate) fn documents(text: &str) -> Vec<Yaml> {
    let documents = serde_yaml::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    documents
        .map(|document| Yaml::deserialize(document).unwrap())
        .filter(|document| !document.is_null())
        .collect()
}

/// An empty `dependsOn` would stay in brackets, so it goes.
pub(crate) fn in_block_style(manifests: &str) -> String {
    let written = |mut object: Yaml| {
        if object["spec"]["dependsOn"].as_sequence().is_some_and(Vec::is_empty) {
            object["spec"].as_mapping_mut().unwrap().shift_remove("dependsOn");
        }
        format!("---\n{}", serde_yaml::to_string(&object).unwrap())
    };
    documents(manifests).into_iter().map(written).collect()
}

/// Whether `new` has every line of `old`, in order.
pub(crate) fn only_adds_lines(old: &[u8], new: &[u8]) -> bool {
    let mut lines = new.split_inclusive(|byte| *byte == b'\n');
    old.split_inclusive(|byte| *byte == b'\n').all(|kept| lines.any(|line| line == kept))
}

/// `Kind/namespace/name` of a HelmRelease or a Flux Kustomization.
pub(crate) fn flux_id(object: &Yaml) -> Option<String> {
    let group = object["apiVersion"].as_str()?.split('/').next()?;
    let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
    ["helm.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io"].contains(&group).then(|| {
        format!(
            "{}/{namespace}/{}",
            object["kind"].as_str().unwrap(),
            object["metadata"]["name"].as_str().unwrap()
        )
    })
}

/// For each `Kind/namespace/name`, the `namespace/name` of what it depends on.
pub(crate) type Edges = BTreeMap<String, Vec<String>>;

fn targets(list: &Yaml, own_namespace: &Yaml) -> Vec<String> {
    let target = |entry: &Yaml| {
        let namespace = entry["namespace"].as_str().or(own_namespace.as_str()).unwrap_or_default();
        format!("{namespace}/{}", entry["name"].as_str().unwrap())
    };
    list.as_sequence().into_iter().flatten().map(target).collect()
}

pub(crate) fn edges(manifests: &str) -> Edges {
    let of = |object: &Yaml| {
        Some((
            flux_id(object)?,
            targets(&object["spec"]["dependsOn"], &object["metadata"]["namespace"]),
        ))
    };
    documents(manifests).iter().filter_map(of).collect()
}

/// The same from `plan --format json`.
pub(crate) fn planned_edges(plan: &str) -> Edges {
    let of = |object: &Yaml| {
        let [kind, namespace, name] =
            ["kind", "namespace", "name"].map(|key| object[key].as_str().unwrap_or_default());
        (format!("{kind}/{namespace}/{name}"), targets(&object["dependsOn"], &object["namespace"]))
    };
    documents(plan)[0]["objects"].as_sequence().unwrap().iter().map(of).collect()
}

/// The edges in one line, as `b<a c<a,b`, without kinds, namespaces or objects that depend on nothing.
pub(crate) fn brief(edges: &Edges) -> String {
    let name = |id: &String| id.rsplit('/').next().unwrap().to_owned();
    let waiting = edges.iter().filter(|(_, targets)| !targets.is_empty());
    let lines = waiting.map(|(id, targets)| {
        format!("{}<{}", name(id), targets.iter().map(name).collect::<Vec<_>>().join(","))
    });
    lines.collect::<Vec<_>>().join(" ")
}

/// Block-style manifests without the lines of `spec.dependsOn`.
pub(crate) fn without_depends_on(manifests: &str) -> String {
    let mut inside = false;
    let outside = |line: &&str| {
        inside = line.starts_with("  dependsOn:")
            || inside && (line.starts_with("  -") || line.starts_with("   "));
        !inside
    };
    manifests.split_inclusive('\n').filter(outside).collect()
}

/// A HelmRelease. `id` is `[namespace/]name`; `spec` is more fields, in flow style.
pub(crate) fn release(id: &str, wave: Option<i64>, spec: &str) -> String {
    manifest(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        id,
        wave,
        &format!("interval: 10m, {spec}"),
    )
}

/// A Flux Kustomization in `flux-system` that builds `path`.
pub(crate) fn kustomization(name: &str, wave: Option<i64>, path: &str, spec: &str) -> String {
    let source = if spec.contains("sourceRef") {
        ""
    } else {
        "sourceRef: {kind: GitRepository, name: flux-system}, "
    };
    let spec = format!("interval: 1h, prune: true, path: '{path}', {source}{spec}");
    manifest(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        &format!("flux-system/{name}"),
        wave,
        &spec,
    )
}

fn manifest(api_version: &str, kind: &str, id: &str, wave: Option<i64>, spec: &str) -> String {
    let (namespace, name) = id.split_once('/').map_or((String::new(), id), |(namespace, name)| {
        (format!("  namespace: {namespace}\n"), name)
    });
    let annotations =
        wave.map(|wave| format!("  annotations:\n    sync-wave: \"{wave}\"\n")).unwrap_or_default();
    let name = name.replace('\'', "''");
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: '{name}'\n{namespace}{annotations}spec: {{{spec}}}\n"
    )
}

pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// The same `count` values on every run, for a test that cannot afford to shrink a failure.
pub(crate) fn samples<S: Strategy>(count: u32, strategy: S) -> Vec<S::Value> {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(count));
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}
