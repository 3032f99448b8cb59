//! The files of one small application, at one commit.

use crate::support::Folder;
use crate::support::cluster::manifests::*;

/// The name of the scenario that manifests are written for. `App::write` puts in the real one.
pub(super) const DRAFT: &str = "draft";
pub(super) const ROOT: &str = "cluster";

/// Every name in it starts with `name`, so that many can share a repository.
#[derive(Clone, PartialEq)]
pub(super) struct App {
    pub(super) name: String,
    pub(super) parts: Vec<Part>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Part {
    /// What it is in the application, whatever its name is by now.
    pub(super) role: &'static str,
    pub(super) folder: String,
    pub(super) manifest: Manifest,
}

pub(super) fn claim(name: &str) -> Manifest {
    object("v1", "PersistentVolumeClaim", name)
        .spec("accessModes: [ReadWriteOnce], storageClassName: slow")
        .spec("resources: {requests: {storage: 1Gi}}")
}

/// The group of the custom resources that hold data. The root applies its CRD.
pub(super) fn ledgers() -> String {
    format!("{DRAFT}.example.com")
}

impl App {
    /// Two Kustomizations. `first` has a claim and a custom resource, and `second` only settings.
    pub(super) fn new(name: String) -> Self {
        let mut app = Self { name, parts: Vec::new() };
        for (role, settings) in [("first", "settings"), ("second", "notes")] {
            app.add(role, ROOT, kustomization(&app.named(role)));
            app.add(settings, role, config_map(&app.named(settings)));
        }
        app.add("files", "first", claim(&app.named("files")));
        app.add("ledger", "first", widget(&ledgers(), &app.named("ledger")));
        app
    }

    /// Gives `first` a release, whose values say which claims and CRDs it has.
    pub(super) fn add_release(&mut self) {
        let source = format!("chart: {{spec: {{sourceRef: {{namespace: {DRAFT}}}}}}}");
        // No claim gets bound here.
        let release = release_of(&self.named("wiki"), &self.named("pages"))
            .spec("install: {disableWait: true}, upgrade: {disableWait: true}")
            .spec("uninstall: {disableWait: true}, values: {claim: true}")
            .spec("values: {title: Wiki, language: en, editor: markdown, search: true, uploads: true}")
            .spec(&source);
        self.add("wiki", "first", release);
    }

    pub(super) fn named(&self, role: &str) -> String {
        format!("{}-{role}", self.name)
    }

    /// The group of the CRD in its chart.
    pub(super) fn group(&self) -> String {
        format!("{}.{DRAFT}.example.com", self.name)
    }

    /// `owner` is the role of a Kustomization, or `ROOT`.
    pub(super) fn add(&mut self, role: &'static str, owner: &str, manifest: Manifest) {
        self.parts.push(Part { role, folder: self.folder_of(owner), manifest });
    }

    pub(super) fn folder_of(&self, owner: &str) -> String {
        let owner = self.parts.iter().find(|part| part.role == owner);
        let path = owner.and_then(|part| part.manifest.0["spec"]["path"].as_str());
        path.unwrap_or(ROOT).trim_start_matches("./").to_owned()
    }

    pub(super) fn part(&mut self, role: &str) -> &mut Part {
        self.parts.iter_mut().find(|part| part.role == role).expect(role)
    }

    pub(super) fn in_folder(&self, folder: &str) -> Vec<Part> {
        self.parts.iter().filter(|part| part.folder == folder).cloned().collect()
    }

    pub(super) fn has_a_suspended_kustomization(&self) -> bool {
        let mut manifests = self.parts.iter().map(|part| &part.manifest.0);
        manifests.any(|own| own["kind"] == "Kustomization" && own["spec"]["suspend"] == true)
    }

    pub(super) fn move_to(&mut self, role: &str, owner: &str) {
        self.part(role).folder = self.folder_of(owner);
    }

    /// Moves the files of `first` to another folder, and points it there.
    pub(super) fn change_path_of_first(&mut self) {
        let (old, new) = (self.folder_of("first"), self.named("elsewhere"));
        let inside = self.parts.iter_mut().filter(|part| part.folder == old);
        inside.for_each(|part| part.folder.clone_from(&new));
        self.part("first").set_spec(&format!("path: ./{new}"));
    }

    /// Replaces all of its files in the repository of the scenario `scenario`.
    pub(super) fn write(&self, repository: &Folder, scenario: &str) {
        for entry in std::fs::read_dir(repository.path("")).unwrap().map(Result::unwrap) {
            if entry.file_name().to_string_lossy().starts_with(&self.name) {
                std::fs::remove_dir_all(entry.path()).unwrap();
            }
        }
        let write =
            |path: String, text: &str| repository.write(&path, text.replace(DRAFT, scenario));
        for part in &self.parts {
            let neighbours = self.in_folder(&part.folder).into_iter();
            let text: String = neighbours.map(|own| own.manifest.or_in(DRAFT).yaml()).collect();
            write(format!("{}/{}.yaml", part.folder, self.name), &text);
        }
        if self.parts.iter().any(|part| part.role == "wiki") {
            for chart in ["pages", "pages-ha"].map(|chart| self.named(chart)) {
                write_chart(repository, &format!("charts/{chart}"), "1.0.0", &[]);
                write(format!("charts/{chart}/templates/all.yaml"), &self.templates());
            }
        }
    }

    fn templates(&self) -> String {
        let optional = [
            ("claim", claim("{{ .Release.Name }}-data")),
            ("scratch", claim("{{ .Release.Name }}-scratch")),
            ("crds", crd(&self.group())),
        ];
        let optional = optional.map(|(value, own)| {
            format!("{{{{ if .Values.{value} }}}}\n{}{{{{ end }}}}\n", own.yaml())
        });
        let theme = config_map("{{ .Release.Name }}").with("data: {theme: '{{ .Values.theme }}'}");
        theme.yaml() + &optional.concat()
    }
}

impl Part {
    /// `namespace/name`.
    pub(super) fn path(&self) -> String {
        let field = |name| self.manifest.0["metadata"][name].as_str();
        format!("{}/{}", field("namespace").unwrap_or(DRAFT), field("name").unwrap())
    }

    /// Merges in top-level fields, written in flow style.
    pub(super) fn set(&mut self, fields: &str) {
        self.manifest = self.manifest.clone().with(fields);
    }

    pub(super) fn set_spec(&mut self, fields: &str) {
        self.manifest = self.manifest.clone().spec(fields);
    }
}

/// The fields of a HelmRelease that put an annotation on its claims and CRDs.
pub(super) fn post_renderer(annotation: &str) -> String {
    let patch = format!("{{kind: any, metadata: {{name: any, annotations: {{{annotation}}}}}}}");
    let target = "{kind: PersistentVolumeClaim|CustomResourceDefinition}";
    format!("postRenderers: [{{kustomize: {{patches: [{{target: {target}, patch: '{patch}'}}]}}}}]")
}
