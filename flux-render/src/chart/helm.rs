//! The real Helm, run in a scratch folder with no kubeconfig, no plugins and nothing to download.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krm_fn::{Fields, Source, Stream};

use super::tool;
use super::versions::{Range, Version};
use crate::build::Failure;
use crate::scratch;

/// The minor version of Kubernetes to render for, unless the chart rules it out. Some builds of
/// Helm 3 default to one that most charts refuse.
const KUBERNETES: u8 = 35;

/// All that decides a render, together with the version of Helm.
#[derive(Debug, Clone)]
pub struct ChartInput {
    /// The chart, by paths from its own folder.
    pub files: BTreeMap<String, Arc<[u8]>>,
    /// The name of the release.
    pub name: String,
    /// The namespace that it installs into.
    pub namespace: String,
    /// As YAML.
    pub values: String,
    /// What `.Capabilities.APIVersions` has beyond Helm's own list.
    pub apis: Vec<String>,
}

/// `helm template --include-crds`, or something that gives the same answers.
pub trait Templater: Send + Sync {
    /// Its version. Templaters of the same version give the same answers.
    fn version(&self) -> &str;

    /// Writes the manifests to the file `output`, or says why there are none.
    fn template(&self, input: &ChartInput, output: &Path) -> Result<(), Failure>;
}

/// Helm 3.17 or later.
pub struct Helm {
    pub(super) program: PathBuf,
    version: String,
}

impl Helm {
    /// Looks for it on PATH.
    pub fn find() -> Option<Self> {
        let program = which::which_global("helm").ok()?;
        // `helm version` would double the time of a cached run, so the file's size and date stand
        // for it.
        let file = program.metadata().ok()?;
        let version = format!("{} {} {:?}", program.display(), file.len(), file.modified().ok());
        Some(Self { program, version })
    }
}

impl Templater for Helm {
    fn version(&self) -> &str {
        &self.version
    }

    fn template(&self, input: &ChartInput, output: &Path) -> Result<(), Failure> {
        let folder = output.parent().expect("the output lies in a scratch folder");
        let files =
            input.files.iter().map(|(file, bytes)| (folder.join("chart").join(file), &**bytes));
        for (file, bytes) in files.chain([(folder.join("values.yaml"), input.values.as_bytes())]) {
            scratch::write(&file, bytes).map_err(Failure::of_scratch)?;
        }
        let mut arguments = vec![
            "template".to_owned(),
            "--include-crds".into(),
            // Helm would fetch each `$ref` of the chart's schema.
            "--skip-schema-validation".into(),
            "--values=values.yaml".into(),
            format!("--kube-version={}", kubernetes_for(input)),
            format!("--namespace={}", input.namespace),
        ];
        arguments.extend(input.apis.iter().map(|api| format!("--api-versions={api}")));
        arguments.extend(["--".into(), input.name.clone(), "./chart".into()]);
        let command = duct::cmd(&self.program, arguments).dir(folder).stdout_path(output);
        let home = folder.join("home");
        // Renders are too short to gain much from garbage collection, and we run one on each core.
        let command = command.env("GOGC", "400").env("GOMEMLIMIT", "1GiB").env("GOMAXPROCS", "1");
        let command = command.env("HOME", &home).env("KUBECONFIG", home.join("none"));
        // A version manager's shim needs these two to find the program.
        let kept = std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SystemRoot");
        tool::run("helm", &command.full_env(kept), folder)?;
        match looks_complete(output).map_err(Failure::of_scratch)? {
            true => Ok(()),
            false => Err(Failure::of_tool("helm printed something other than manifests")),
        }
    }
}

/// The repository does not show the version of its cluster, but that has to fit the chart's
/// `kubeVersion`. So this is the nearest that does.
fn kubernetes_for(input: &ChartInput) -> String {
    let fitting = || {
        let source = Source::read("", &**input.files.get("Chart.yaml")?).ok()?;
        let chart = Stream::parse(source, &Fields::all()).ok()?;
        let range = Range::parse(chart.documents().next()?.text_at(&["kubeVersion"])?)?;
        let mut minors = Vec::from_iter(0..100_u8);
        minors.sort_by_key(|minor| minor.abs_diff(KUBERNETES));
        let mut all = minors
            .into_iter()
            .flat_map(|minor| (0..30).map(move |patch| format!("1.{minor}.{patch}")));
        all.find(|text| Version::parse(text).is_some_and(|version| range.has(&version)))
    };
    fitting().unwrap_or_else(|| format!("1.{KUBERNETES}.0"))
}

/// Helm begins each manifest with `---`, and ends with a line break even if there is none.
fn looks_complete(output: &Path) -> io::Result<bool> {
    let (mut file, mut start, mut end) = (fs_err::File::open(output)?, Vec::new(), [0]);
    if file.by_ref().take(1024).read_to_end(&mut start)? == 0 {
        return Ok(false);
    }
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut end)?;
    let start = start.trim_ascii_start();
    Ok(end == *b"\n" && (start.is_empty() || start.starts_with(b"---")))
}
