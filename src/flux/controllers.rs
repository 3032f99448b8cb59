//! How a repository sets up helm-controller and kustomize-controller: their flags and their version.

use std::fmt;

use krm_fn::{Node, Stream};
use serde_yaml::Value as Yaml;

use super::Kind;
use super::target::Target;
use crate::finding::Site;

const REQUEUE: &str = "--requeue-dependency";
const FEATURE_GATES: &str = "--feature-gates";

/// The controller of each kind.
#[derive(Debug, Clone, Default)]
pub(crate) struct Controllers([Controller; 2]);

/// A setting comes with the object that shows it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Controller {
    poll_seconds: Option<u64>,
    /// AdditiveCELDependencyCheck: a `readyExpr` adds to the test for Ready, and does not replace it.
    pub(crate) additive_expressions: Option<Site>,
    /// DefaultToRetryOnFailure: a release that names no strategy is retried without end.
    pub(crate) retries_on_failure: bool,
    /// The oldest that the repository shows.
    pub(crate) version: Option<(FluxVersion, Site)>,
}

/// A minor release of Flux.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FluxVersion {
    pub(crate) major: u16,
    pub(crate) minor: u16,
}

impl Controllers {
    pub(crate) fn of(&self, kind: Kind) -> &Controller {
        &self.0[kind as usize]
    }

    /// How long the controller of `kind` takes to look at an unmet dependency again.
    pub(crate) fn poll_seconds(&self, kind: Kind) -> u64 {
        self.of(kind).poll_seconds.unwrap_or(30)
    }

    pub(crate) fn learn_from(&mut self, stream: &Stream) {
        stream.items().into_iter().for_each(|item| self.learn(item, || Site::of(item)));
    }

    /// Reads a controller's Deployment, or whatever installs it.
    pub(crate) fn learn(&mut self, item: Node<'_>, site: impl FnOnce() -> Site) {
        let name = item.text_at(&["metadata", "name"]).unwrap_or_default();
        if item.text_at(&["kind"]) == Some("Deployment") {
            if let Some(kind) = Kind::ALL.into_iter().find(|kind| name.contains(kind.controller()))
            {
                self.read_deployment(kind, &in_full(item), &site());
            }
        } else if may_install_flux(&item.stream().source().text()[item.span()]) {
            self.read_installer(&in_full(item), &site());
        }
    }

    fn read_deployment(&mut self, kind: Kind, deployment: &Yaml, site: &Site) {
        let texts = texts_in(&deployment["spec"]);
        let controller = &mut self.0[kind as usize];
        controller.read_container(kind, &texts, site);
        // An image can be overridden, so the label counts only where no tag tells.
        let labels = &deployment["metadata"]["labels"];
        let is_tagged = texts.iter().any(|text| FluxVersion::of_image(kind, text).is_some());
        if !is_tagged && labels["app.kubernetes.io/part-of"] == "flux" {
            controller.saw(FluxVersion::pinned_by(&labels["app.kubernetes.io/version"]), site);
        }
    }

    /// The same settings stand in a FluxInstance, in the values of its chart and in a Kustomization,
    /// and those may in turn stand in a ConfigMap or a ResourceSet. So this looks at every depth.
    fn read_installer(&mut self, value: &Yaml, site: &Site) {
        match value {
            Yaml::Sequence(items) => items.iter().for_each(|item| self.read_installer(item, site)),
            // With a `kubeConfig` it installs the controllers of another cluster.
            Yaml::Mapping(fields) if !fields.contains_key("kubeConfig") => {
                let is_instance = value["kind"] == "FluxInstance";
                let instance = if is_instance { &value["spec"] } else { &value["instance"] };
                let version = FluxVersion::pinned_by(&instance["distribution"]["version"]);
                for (kind, controller) in Kind::ALL.into_iter().zip(&mut self.0) {
                    controller.saw(version, site);
                    // The community's flux2 chart has a section for each controller.
                    let section = kind.controller().replace("-c", "C");
                    controller.read_container(kind, &texts_in(&value[section]), site);
                }
                if let Some(patch) = value["patch"].as_str() {
                    self.read_patch(&parsed(patch), &value["target"], site);
                }
                for (key, inner) in fields.iter().filter(|(key, _)| *key != "metadata") {
                    let is_file = key.as_str().is_some_and(|key| key.ends_with("ml"));
                    match inner.as_str().filter(|text| is_file && may_install_flux(text)) {
                        Some(file) => self.read_installer(&parsed(file), site),
                        None => self.read_installer(inner, site),
                    }
                }
            }
            _ => {}
        }
    }

    fn read_patch(&mut self, patch: &Yaml, target: &Yaml, site: &Site) {
        let texts = match patch.as_sequence() {
            Some(operations) => {
                let writes = operations.iter().filter(|operation| operation["op"] != "test");
                writes.flat_map(|operation| texts_in(&operation["value"])).collect()
            }
            None => texts_in(&patch["spec"]),
        };
        // A merge patch without a target names its object itself.
        let target = if target.is_null() { &patch["metadata"] } else { target };
        let target = Target::new(|field| target[field].as_str());
        for (kind, controller) in Kind::ALL.into_iter().zip(&mut self.0) {
            let name = kind.controller();
            let is_selected = target.label_selector.as_ref().is_none_or(|it| selects(it, name));
            if is_selected && target.names("apps", "Deployment", None, name) {
                controller.read_container(kind, &texts, site);
            }
        }
    }
}

impl Controller {
    /// `texts` holds arguments and images, among anything else.
    fn read_container(&mut self, kind: Kind, texts: &[&str], site: &Site) {
        for (position, text) in texts.iter().enumerate() {
            self.saw(FluxVersion::of_image(kind, text), site);
            let next = texts.get(position + 1).copied().unwrap_or_default();
            match text.split_once('=').unwrap_or((text, next)) {
                (REQUEUE, interval) => {
                    if let Ok(interval) = humantime::parse_duration(interval) {
                        self.poll_seconds = Some(interval.as_secs().min(u32::MAX.into()));
                    }
                }
                (FEATURE_GATES, gates) => self.read_feature_gates(gates, site),
                _ => {}
            }
        }
    }

    fn read_feature_gates(&mut self, gates: &str, site: &Site) {
        for (gate, value) in gates.split(',').filter_map(|gate| gate.split_once('=')) {
            let is_on = matches!(value.trim(), "true" | "True" | "TRUE" | "t" | "T" | "1");
            match gate.trim() {
                "AdditiveCELDependencyCheck" => {
                    self.additive_expressions = is_on.then(|| site.clone())
                }
                "DefaultToRetryOnFailure" => self.retries_on_failure = is_on,
                _ => {}
            }
        }
    }

    fn saw(&mut self, version: Option<FluxVersion>, site: &Site) {
        let Some(version) = version else { return };
        if self.version.as_ref().is_none_or(|(known, _)| version < *known) {
            self.version = Some((version, site.clone()));
        }
    }
}

impl FluxVersion {
    /// `v2.6.4`, `2.6.x` and `~2.6` pin a minor release. `2.x` and `>=2.6` do not.
    fn pinned_by(version: &Yaml) -> Option<Self> {
        Self::parse(version.as_str().filter(|range| !range.contains([' ', '|']))?)
    }

    fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.trim_start_matches(['~', '=', 'v']).split('.');
        Some(Self { major: numbers.next()?.parse().ok()?, minor: numbers.next()?.parse().ok()? })
    }

    /// The release of Flux that ships an image of the controller of `kind`.
    fn of_image(kind: Kind, image: &str) -> Option<Self> {
        let (repository, rest) = image.rsplit_once(kind.controller())?;
        let Self { major, minor } = Self::parse(rest.strip_prefix(':')?)?;
        let (major, minor) = match (kind, major, minor) {
            (Kind::Kustomization, 1, minor) => (2, minor),
            (Kind::HelmRelease, 1, minor) => (2, minor.saturating_add(3)),
            // k3s has a helm-controller of its own.
            (_, 0, _) if !repository.contains("flux") => return None,
            (Kind::HelmRelease, 0, minor @ 35..) => (2, minor - 35),
            // Before 2.0 the numbers were not in step, so this is the last such release.
            (_, 0, _) => (0, 41),
            _ => return None,
        };
        Some(Self { major, minor })
    }
}

impl fmt::Display for FluxVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// A cheap look, which spares nearly every object a second parse.
fn may_install_flux(text: &str) -> bool {
    [REQUEUE, FEATURE_GATES, "distribution", "-controller:"].iter().any(|word| text.contains(word))
        && !text.contains("openAPIV3Schema")
}

/// An item with all its fields, whichever of them its stream kept.
fn in_full(item: Node<'_>) -> Yaml {
    let (source, span) = (item.stream().source(), item.span());
    let is_block = !source.text()[span.clone()].starts_with('{');
    let indent = if is_block { span.start - source.line_at(span.start).1.start } else { 0 };
    parsed(&(" ".repeat(indent) + &source.text()[span]))
}

/// Text that is no YAML sets nothing.
fn parsed(text: &str) -> Yaml {
    serde_yaml::from_str(text).unwrap_or_default()
}

fn texts_in(value: &Yaml) -> Vec<&str> {
    match value {
        Yaml::String(text) => vec![text],
        Yaml::Sequence(items) => items.iter().flat_map(texts_in).collect(),
        Yaml::Mapping(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

/// Flux's Deployments differ only in the labels that hold their names.
fn selects(label_selector: &str, controller: &str) -> bool {
    let is_negated = label_selector.contains("!=") || label_selector.contains("notin");
    !label_selector.contains("-controller") || label_selector.contains(controller) != is_negated
}

#[cfg(test)]
mod tests {
    use krm_fn::Source;

    use super::*;

    fn learn(text: &str) -> Controllers {
        let stream = Stream::parse(Source::new("input", text), &crate::flux::fields()).unwrap();
        let mut controllers = Controllers::default();
        controllers.learn_from(&stream);
        controllers
    }

    /// For helm-controller, then kustomize-controller.
    fn polls(text: &str) -> [u64; 2] {
        Kind::ALL.map(|kind| learn(text).poll_seconds(kind))
    }

    fn patch(target: &str, argument: &str) -> String {
        format!(
            "{{target: {{{target}}}, patch: '[{{op: add, path: /a/-, value: \"{argument}\"}}]'}}"
        )
    }

    fn instance(spec: &str) -> String {
        format!("kind: FluxInstance\nspec: {{{spec}}}\n")
    }

    #[test]
    fn each_patch_goes_by_its_own_target() {
        for (target, expected) in [
            ("name: helm-controller", [5, 30]),
            ("name: '(kustomize|helm)-controller'", [5, 5]),
            ("name: controller", [30, 30]),
            ("kind: Deployment", [5, 5]),
            ("kind: DaemonSet", [30, 30]),
            ("labelSelector: app.kubernetes.io/part-of=flux", [5, 5]),
            ("labelSelector: app.kubernetes.io/component!=helm-controller", [30, 5]),
        ] {
            let patch = patch(target, "--requeue-dependency=5s");
            assert_eq!(polls(&instance(&format!("kustomize: {{patches: [{patch}]}}"))), expected);
        }
    }

    #[test]
    fn patches_are_found_in_whatever_installs_flux() {
        let patches = format!(
            "patches: [{}, {}]",
            patch("name: kustomize-controller", "--requeue-dependency=1m"),
            patch("name: helm-controller", "--requeue-dependency=5s")
        );
        let values = format!("instance: {{kustomize: {{{patches}}}}}");
        for text in [
            format!("kind: Kustomization\nspec: {{{patches}}}"),
            format!("kind: HelmRelease\nspec: {{values: {{{values}}}}}"),
            format!("kind: ConfigMap\ndata:\n  values.yaml: |\n    {values}\n"),
            format!(
                "apiVersion: v1\nkind: List\nitems:\n- kind: Kustomization\n  spec: {{{patches}}}"
            ),
        ] {
            assert_eq!(polls(&text), [5, 60], "{text}");
        }
        let remote = format!("kind: Kustomization\nspec: {{kubeConfig: {{}}, {patches}}}");
        assert_eq!(polls(&remote), [30, 30]);
    }

    #[test]
    fn the_last_word_on_a_feature_gate_counts() {
        let controllers = learn(
            "kind: Deployment\nmetadata: {name: helm-controller}\nspec:\n  args:\n  - --feature-gates\n  - DefaultToRetryOnFailure=true,AdditiveCELDependencyCheck=true\n  - --feature-gates=AdditiveCELDependencyCheck=false\n",
        );
        let helm = controllers.of(Kind::HelmRelease);
        assert!(helm.retries_on_failure && helm.additive_expressions.is_none());
        assert!(!controllers.of(Kind::Kustomization).retries_on_failure);
    }

    #[test]
    fn the_version_is_read_where_it_is_pinned() {
        let deployment = |image: &str| {
            let labels = "app.kubernetes.io/part-of: flux, app.kubernetes.io/version: v2.4.0";
            format!(
                "kind: Deployment\nmetadata: {{name: helm-controller, labels: {{{labels}}}}}\nspec: {{image: '{image}'}}"
            )
        };
        for (text, expected) in [
            (deployment("ghcr.io/fluxcd/helm-controller:v1.4.2@sha256:00"), Some("2.7")),
            (deployment("ghcr.io/fluxcd/helm-controller:v0.37.4"), Some("2.2")),
            (deployment("mirror/helm-controller:latest"), Some("2.4")),
            (instance("distribution: {version: 2.6.x}"), Some("2.6")),
            (instance("distribution: {version: 2.x}"), None),
            (instance("distribution: {version: '>=2.6.0'}"), None),
            ("kind: Other\nspec: {distribution: {version: 1.2.3}}".to_owned(), None),
        ] {
            let version = learn(&text).of(Kind::HelmRelease).version.clone();
            assert_eq!(version.map(|(it, _)| it.to_string()).as_deref(), expected, "{text}");
        }
    }
}
