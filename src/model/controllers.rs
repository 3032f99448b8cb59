//! How a repository sets up helm-controller and kustomize-controller: their flags and their version.

use std::fmt;

use flux_render::manifest::{Header, Kind, Patch, PatchTarget, read};
use flux_render::{Site, is_yaml};
use krm_fn::{Fields, Node, Source, Stream};

use super::duration::seconds_in;

const REQUEUE: &str = "--requeue-dependency";
const CONCURRENT: &str = "--concurrent";
const CUSTOM_STAGE: &str = "--custom-apply-stage-kinds";
const FEATURE_GATES: &str = "--feature-gates";
/// Each with how the names of its controllers begin.
const OPTIONAL_GROUPS: [(&str, &str); 3] = [
    ("notification.toolkit.fluxcd.io", "notification-"),
    ("image.toolkit.fluxcd.io", "image-"),
    ("source.extensions.fluxcd.io", "source-watcher"),
];
/// The `cluster.size` of a FluxInstance, with the workers and the seconds between polls that it sets.
const SIZES: [(&str, usize, u64); 3] = [("small", 5, 10), ("medium", 10, 5), ("large", 20, 5)];
/// The artifact from which Flux can install itself. Its tag is the version of Flux.
const MANIFESTS: &str = "fluxcd/flux-manifests";
/// A cluster that still takes one of these runs an older Flux.
const REMOVED_IN_2_7: [&str; 2] =
    ["kustomize.toolkit.fluxcd.io/v1beta1", "helm.toolkit.fluxcd.io/v2beta1"];
/// The first release of Flux that knows `readyExpr`.
pub(crate) const READY_EXPR_SINCE: FluxVersion = FluxVersion { major: 2, minor: 7 };

#[derive(Debug, Clone, Default)]
pub(crate) struct Controllers {
    by_kind: [Controller; 2],
    /// What a FluxInstance installs, if one was seen.
    components: Option<Vec<String>>,
}

/// A setting comes with the object that shows it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Controller {
    poll_seconds: Option<u64>,
    workers: Option<usize>,
    /// AdditiveCELDependencyCheck: a `readyExpr` adds to the test for Ready, and does not replace it.
    pub(crate) additive_expressions: Option<Site>,
    /// DefaultToRetryOnFailure: a release that names no strategy is retried without end.
    pub(crate) retries_on_failure: bool,
    /// UseHelm3Defaults: a release that names no `waitStrategy` gets the legacy one.
    pub(crate) uses_helm3_defaults: bool,
    /// The API group and kind of what is applied after the classes and before the rest of a build.
    pub(crate) custom_stage_kinds: Vec<(String, String)>,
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
        &self.by_kind[kind as usize]
    }

    /// Whether Flux itself serves an API group. Its operator installs only some controllers.
    pub(crate) fn serve(&self, group: &str) -> bool {
        let optional = OPTIONAL_GROUPS.iter().find(|(own, _)| *own == group);
        match optional.zip(self.components.as_ref()) {
            Some(((_, prefix), all)) => all.iter().any(|name| name.starts_with(prefix)),
            None => optional.is_some() || group.ends_with(".toolkit.fluxcd.io"),
        }
    }

    /// The API groups that Flux itself serves.
    pub(crate) fn groups(&self) -> impl Iterator<Item = &'static str> {
        let always = ["source.toolkit.fluxcd.io"].into_iter().chain(Kind::ALL.map(Kind::group));
        always.chain(OPTIONAL_GROUPS.map(|(group, _)| group)).filter(|group| self.serve(group))
    }

    /// How long the controller of `kind` takes to look at an unmet dependency again.
    pub(crate) fn poll_seconds(&self, kind: Kind) -> u64 {
        self.of(kind).poll_seconds.unwrap_or(30)
    }

    /// How many Kustomizations can be under way at once.
    pub(crate) fn kustomize_workers(&self) -> usize {
        self.of(Kind::Kustomization).workers.unwrap_or(4).max(1)
    }

    /// The oldest Flux that the repository shows, if that does not know `readyExpr`.
    pub(crate) fn without_ready_expr(&self) -> Option<&(FluxVersion, Site)> {
        let versions = self.by_kind.iter().filter_map(|controller| controller.version.as_ref());
        let oldest = versions.min_by_key(|(version, _)| *version);
        oldest.filter(|(version, _)| *version < READY_EXPR_SINCE)
    }

    /// Reads a controller's Deployment, or whatever installs it.
    pub(super) fn learn(&mut self, item: Node<'_>, site: &Site) {
        let Header { kind, name, .. } = Header::of(item);
        // With a `kubeConfig` it installs the controllers of another cluster.
        let local_spec =
            || item.get("spec").filter(|spec| spec.get("kubeConfig").is_none_or(Node::is_null));
        if matches!(item.text_at(&["apiVersion"]), Some(version) if REMOVED_IN_2_7.contains(&version))
        {
            self.saw(Some(FluxVersion { major: 2, minor: 6 }), site);
        }
        match kind {
            "OCIRepository" => {
                let url = item.text_at(&["spec", "url"]).unwrap_or_default();
                let tag = item.text_at(&["spec", "ref", "tag"]);
                self.saw(FluxVersion::pinned_by(tag.filter(|_| url.ends_with(MANIFESTS))), site);
            }
            "Deployment" => {
                for kind in Kind::ALL.into_iter().filter(|kind| name.contains(kind.controller())) {
                    with_all_fields(item, |whole| self.read_deployment(kind, whole, site));
                }
            }
            "FluxInstance" => self.read_instance(item.get("spec"), site),
            "HelmRelease" => {
                self.read_values(local_spec().and_then(|spec| spec.get("values")), site)
            }
            "Kustomization" => self.read_patches(local_spec(), site),
            "ConfigMap" => {
                let files = item.get("data").map(Node::entries).unwrap_or_default().into_iter();
                for (_, text) in files.filter(|(name, _)| name.text().is_some_and(is_yaml)) {
                    with_parsed(text.text(), |values| self.read_values(Some(values), site));
                }
            }
            "ResourceSet" => {
                let made = item.at(&["spec", "resources"]).into_iter().flat_map(Node::items);
                made.for_each(|made| self.learn(made, site));
            }
            _ => {}
        }
    }

    fn saw(&mut self, version: Option<FluxVersion>, site: &Site) {
        self.by_kind.iter_mut().for_each(|controller| controller.saw(version, site));
    }

    fn read_deployment(&mut self, kind: Kind, deployment: Node<'_>, site: &Site) {
        let texts = texts_in(deployment.get("spec"));
        let controller = &mut self.by_kind[kind as usize];
        controller.read_container(kind, &texts, site);
        // An image can be overridden, so the label counts only where no tag tells.
        let label = |key| deployment.text_at(&["metadata", "labels", key]);
        let is_tagged = texts.iter().any(|text| FluxVersion::of_image(kind, text).is_some());
        if !is_tagged && label("app.kubernetes.io/part-of") == Some("flux") {
            controller.saw(FluxVersion::pinned_by(label("app.kubernetes.io/version")), site);
        }
    }

    /// The chart flux-instance has the spec of an instance, and flux2 a section for each controller.
    fn read_values(&mut self, values: Option<Node<'_>>, site: &Site) {
        let section = |name| values?.get(name);
        self.read_instance(section("instance"), site);
        for (kind, name) in Kind::ALL.into_iter().zip(["helmController", "kustomizeController"]) {
            self.by_kind[kind as usize].read_container(kind, &texts_in(section(name)), site);
        }
    }

    fn read_instance(&mut self, spec: Option<Node<'_>>, site: &Site) {
        let Some(spec) = spec else { return };
        if spec.get("components").or(spec.get("distribution")).is_some() {
            let listed: Option<Vec<String>> = read(spec.get("components"));
            let listed = listed.unwrap_or_else(|| vec!["notification-controller".into()]);
            self.components.get_or_insert_default().extend(listed);
        }
        let version = FluxVersion::pinned_by(spec.text_at(&["distribution", "version"]));
        self.saw(version, site);
        let size = spec.text_at(&["cluster", "size"]);
        if let Some((_, workers, seconds)) = SIZES.iter().find(|(name, ..)| Some(*name) == size) {
            for controller in &mut self.by_kind {
                (controller.workers, controller.poll_seconds) = (Some(*workers), Some(*seconds));
            }
        }
        self.read_patches(spec.get("kustomize"), site);
    }

    fn read_patches(&mut self, spec: Option<Node<'_>>, site: &Site) {
        let patches: Vec<Patch> = read(spec.and_then(|spec| spec.get("patches")));
        for (kind, controller) in Kind::ALL.into_iter().zip(&mut self.by_kind) {
            let name = kind.controller();
            let fits = |target: &PatchTarget| {
                selects(&target.label_selector, name)
                    && target.names("apps", "Deployment", None, name)
            };
            for Patch { patch, target } in &patches {
                with_parsed(target.as_ref().is_none_or(fits).then_some(patch), |patch| {
                    // A merge patch without a target names its object itself.
                    if target.is_some() || fits(&read(patch.get("metadata"))) {
                        controller.read_container(kind, &texts_set_by(patch), site);
                    }
                });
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
                    self.poll_seconds = seconds_in(interval).or(self.poll_seconds)
                }
                (CONCURRENT, workers) => self.workers = workers.parse().ok().or(self.workers),
                (CUSTOM_STAGE, kinds) => {
                    let all = kinds.split(',').map(str::trim);
                    let all = all.map(|kind| kind.rsplit_once('/').unwrap_or(("", kind)));
                    self.custom_stage_kinds =
                        all.map(|(group, kind)| (group.into(), kind.into())).collect();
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
                "UseHelm3Defaults" => self.uses_helm3_defaults = is_on,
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
    fn pinned_by(version: Option<&str>) -> Option<Self> {
        Self::parse(version.filter(|range| !range.contains([' ', '|']))?)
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

/// A stream keeps only some fields of an item, and its text has them all.
fn with_all_fields(item: Node<'_>, read: impl FnMut(Node<'_>)) {
    let (source, span) = (item.stream().source(), item.span());
    let is_block = !source.text()[span.clone()].starts_with('{');
    let indent = if is_block { span.start - source.line_at(span.start).1.start } else { 0 };
    with_parsed(Some(&(" ".repeat(indent) + &source.text()[span])), read);
}

/// Text that is no YAML sets nothing.
fn with_parsed(text: Option<&str>, read: impl FnMut(Node<'_>)) {
    let stream = text.and_then(|text| Stream::parse(Source::new("", text), &Fields::all()).ok());
    stream.iter().flat_map(Stream::documents).for_each(read);
}

/// A JSON patch is a list of operations.
fn texts_set_by(patch: Node<'_>) -> Vec<&str> {
    let writes = patch.items().filter(|operation| operation.text_at(&["op"]) != Some("test"));
    let values = writes.map(|operation| operation.get("value")).chain([patch.get("spec")]);
    values.flat_map(texts_in).collect()
}

fn texts_in(top: Option<Node<'_>>) -> Vec<&str> {
    top.into_iter().flat_map(|top| top.descendants(|_| true)).filter_map(Node::text).collect()
}

/// Flux's Deployments differ only in the labels that hold their names.
fn selects(label_selector: &str, controller: &str) -> bool {
    let is_negated = label_selector.contains("!=") || label_selector.contains("notin");
    !label_selector.contains("-controller") || label_selector.contains(controller) != is_negated
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learn(text: &str) -> Controllers {
        let stream = Stream::parse(Source::new("input", text), &crate::model::fields()).unwrap();
        let mut controllers = Controllers::default();
        stream.items().into_iter().for_each(|item| controllers.learn(item, &Site::of(item)));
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
    fn the_only_container_is_read_as_kustomize_prints_it() {
        let text = "kind: Deployment\nmetadata:\n  name: helm-controller\nspec:\n  containers:\n  \
                    - args:\n    - --requeue-dependency=5s\n";
        assert_eq!(polls(text), [5, 30]);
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
    fn a_patch_overrides_the_size_of_an_instance() {
        let patch = patch("name: helm-controller", "--requeue-dependency=2s");
        let small =
            instance(&format!("cluster: {{size: small}}, kustomize: {{patches: [{patch}]}}"));
        assert_eq!((polls(&small), learn(&small).kustomize_workers()), ([2, 10], 5));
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
            assert_eq!(
                version.map(|(version, _)| version.to_string()).as_deref(),
                expected,
                "{text}"
            );
        }
    }
}
