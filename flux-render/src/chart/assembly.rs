//! What source-controller does to a chart before a release gets it: it adds the missing
//! dependencies, and puts the `valuesFiles` in the place of `values.yaml`.

use std::sync::Arc;

use krm_fn::{Fields, Source, Stream, Value};

use super::Cause;
use super::files::ChartFiles;
use super::packages::NoRender;
use super::values::merge;
use super::versions::{Range, Version};
use crate::manifest::{ChartDependency, ChartSpec, read};
use crate::path;

#[derive(Debug, Clone, Default)]
pub(super) struct ValuesFiles {
    paths: Vec<String>,
    may_be_missing: bool,
}

impl ValuesFiles {
    pub(super) fn of(chart: &ChartSpec) -> Self {
        let mut paths =
            Vec::from_iter(chart.values_files.iter().map(|file| path::within("", file)));
        // Alone, this name means the chart's own file, wherever the chart lies.
        if paths == ["values.yaml"] {
            paths.clear();
        }
        Self { paths, may_be_missing: chart.ignore_missing_values_files }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// `read` gets the chart and a path, and gives `None` for a file that is missing.
    pub(super) fn apply(
        &self,
        chart: &mut ChartFiles,
        read: impl Fn(&ChartFiles, &str) -> Result<Option<Arc<[u8]>>, NoRender>,
    ) -> Result<(), NoRender> {
        if self.is_empty() {
            return Ok(());
        }
        let mut defaults = Value::Map(Vec::new());
        for file in &self.paths {
            let bytes = match read(chart, file)? {
                Some(bytes) => bytes,
                None if self.may_be_missing => continue,
                None => return Err(format!("Flux does not find its values file {file}").into()),
            };
            let source = Source::read(file, &*bytes).ok();
            let stream = source.and_then(|source| Stream::parse(source, &Fields::all()).ok());
            let stream = stream.ok_or_else(|| format!("its values file {file} is not YAML"))?;
            let first = stream.documents().take(1).filter(|top| top.is_mapping());
            first.flat_map(Value::copy_of).for_each(|values| merge(&mut defaults, values));
        }
        let own = chart.by_path.get_mut("values.yaml");
        *own.ok_or_else(|| {
            Cause::from("Flux refuses `valuesFiles` for a chart with no values.yaml")
        })? = defaults.to_string().into_bytes().into();
        Ok(())
    }
}

/// Only those of the top chart are added, each as `get` finds it.
pub(super) fn add_dependencies(
    chart: &mut ChartFiles,
    mut get: impl FnMut(&ChartDependency) -> Result<ChartFiles, NoRender>,
) -> Result<(), NoRender> {
    let listed = dependencies_in(chart, ["requirements.yaml", "Chart.yaml"]).unwrap_or_default();
    let locked = dependencies_in(chart, ["requirements.lock", "Chart.lock"]);
    let (wanted, present) = (locked.as_ref().unwrap_or(&listed), chart.subchart_names());
    if wanted.len() != present.len() {
        for dependency in wanted.iter().filter(|own| !present.contains(&own.name)) {
            let subchart = get(dependency)?;
            if local_folder(dependency).is_some() {
                require_version(&subchart, dependency)?;
            }
            chart.add_subchart(subchart)?;
        }
    }
    // Flux installs a chart without what it still lacks, and `helm template` would refuse it.
    let present = chart.subchart_names();
    for dependency in listed.iter().filter(|own| !present.contains(&own.name)) {
        chart.add_subchart(ChartFiles::empty_chart(&dependency.name))?;
    }
    Ok(())
}

/// From the folder of the chart that depends on it. `None` for one that is downloaded.
pub(super) fn local_folder(dependency: &ChartDependency) -> Option<String> {
    match dependency.repository.as_str() {
        "" => Some(format!("charts/{}", dependency.name)),
        url => url.strip_prefix("file://").map(|folder| folder.trim_start_matches('/').into()),
    }
}

/// The list in the first of these files that the chart has.
fn dependencies_in(chart: &ChartFiles, files: [&str; 2]) -> Option<Vec<ChartDependency>> {
    let stream = files.into_iter().find_map(|file| chart.yaml(file))?;
    Some(read(stream.documents().next().and_then(|top| top.get("dependencies"))))
}

fn require_version(subchart: &ChartFiles, dependency: &ChartDependency) -> Result<(), Cause> {
    let ChartDependency { name, version: range, .. } = dependency;
    let own = subchart.field("Chart.yaml", "version").unwrap_or_default();
    match Range::parse(range).zip(Version::parse(&own)) {
        Some((range, version)) if range.has(&version) => Ok(()),
        _ => Err(format!(
            "Flux cannot build its chart, which asks for version `{range}` of {name} and finds {own}"
        )),
    }
}
