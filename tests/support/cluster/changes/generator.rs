//! Seeded changes: a few edits at once, to an application with a few settings.
//!
//! Whatever changes hands goes from `first` to `second`, or from an old name to a new one.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::app::{App, DRAFT, Part, ROOT, claim, post_renderer};
use crate::support::cluster::manifests::{config_map, kustomization, widget};
use crate::support::samples;

#[derive(Debug, Clone)]
pub(super) struct Change {
    has_a_release: bool,
    settings: Vec<(Setting, When)>,
    edits: Vec<Edit>,
}

/// The revisions that have a setting.
#[derive(Debug, Clone, Copy, PartialEq)]
enum When {
    Before,
    After,
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Setting {
    /// A role, and fields of its `spec`.
    Spec(&'static str, &'static str),
    /// A role, and an annotation of kustomize-controller.
    Mark(&'static str, &'static str),
    FirstWaitsForSecond,
    HelmKeeps,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Edit {
    /// To the folder of `second`.
    Move(&'static str),
    Rename(&'static str),
    Spec(&'static str, &'static str),
    /// `first` gets another folder. The old one may keep a file, and so still build.
    NewPath {
        old_one_builds: bool,
    },
    /// A claim goes on purpose.
    DropClaim,
    DropClaimOfChart,
    ExistingClaim,
    CrdsOff,
    OtherChart,
    ReleaseToOtherNamespace,
}

const SETTINGS: [Setting; 14] = [
    Setting::Spec("first", "prune: false"),
    Setting::Spec("first", "deletionPolicy: Orphan"),
    Setting::Spec("first", "prune: false, deletionPolicy: Delete"),
    Setting::Spec("first", "suspend: true"),
    Setting::Spec("first", "force: true"),
    Setting::Spec("second", "force: true"),
    Setting::Spec(
        "first",
        "commonMetadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}",
    ),
    Setting::FirstWaitsForSecond,
    Setting::Mark("files", "prune: disabled"),
    Setting::Mark("files", "force: enabled"),
    Setting::Mark("ledger", "prune: disabled"),
    Setting::Mark("ledger", "ssa: IfNotPresent"),
    Setting::Mark("ledger", "reconcile: disabled"),
    Setting::Mark("first", "prune: disabled"),
];

const RELEASE_SETTINGS: [Setting; 5] = [
    Setting::HelmKeeps,
    Setting::Spec("wiki", "suspend: true"),
    Setting::Spec("wiki", "upgrade: {chartNameChangeStrategy: InPlaceUpdate}"),
    Setting::Spec("wiki", "releaseName: APP-wiki"),
    Setting::Mark("wiki", "prune: disabled"),
];

/// In the order in which they are made.
const EDITS: [Edit; 10] = [
    Edit::Move("files"),
    Edit::Move("ledger"),
    Edit::Move("settings"),
    Edit::Move("first"),
    Edit::Rename("first"),
    Edit::Rename("second"),
    Edit::Spec("files", "storageClassName: fast"),
    Edit::DropClaim,
    Edit::NewPath { old_one_builds: false },
    Edit::NewPath { old_one_builds: true },
];

const RELEASE_EDITS: [Edit; 12] = [
    Edit::Move("wiki"),
    Edit::Rename("wiki"),
    Edit::ReleaseToOtherNamespace,
    Edit::Spec("wiki", "releaseName: APP-docs"),
    Edit::Spec("wiki", "targetNamespace: draft"),
    Edit::Spec("wiki", "storageNamespace: draft-far"),
    Edit::Spec("wiki", "storageNamespace: draft"),
    Edit::Spec("wiki", "values: {theme: dark}"),
    Edit::OtherChart,
    Edit::DropClaimOfChart,
    Edit::ExistingClaim,
    Edit::CrdsOff,
];

/// `count` mixed changes, and one more for each edit that none of them makes.
pub(super) fn changes(has_a_release: bool, count: u32) -> Vec<Change> {
    let mut changes = samples(count, change(has_a_release));
    for edit in if has_a_release { &RELEASE_EDITS[..] } else { &EDITS } {
        if !changes.iter().any(|own| own.edits.contains(edit)) {
            changes.push(Change { has_a_release, settings: Vec::new(), edits: vec![*edit] });
        }
    }
    changes
}

fn change(has_a_release: bool) -> impl Strategy<Value = Change> {
    let settings = |all: &'static [Setting], count| {
        let when = select(vec![When::Before, When::After, When::Both, When::Both, When::Both]);
        (subsequence(all, count), vec![when; all.len()])
            .prop_map(|(settings, when)| settings.into_iter().zip(when).collect::<Vec<_>>())
    };
    let [settings_of_builds, settings_of_release, edits_of_builds, edits_of_release] =
        if has_a_release { [0..=2, 0..=2, 0..=1, 1..=2] } else { [1..=4, 0..=0, 2..=3, 0..=0] };
    let parts = (
        [settings(&RELEASE_SETTINGS, settings_of_release), settings(&SETTINGS, settings_of_builds)],
        [
            subsequence(&RELEASE_EDITS[..], edits_of_release),
            subsequence(&EDITS[..], edits_of_builds),
        ],
    );
    let changes = parts.prop_map(move |(settings, edits)| Change {
        has_a_release,
        settings: settings.concat(),
        edits: edits.concat(),
    });
    // With a new name and another chart, it is another application.
    changes.prop_filter("the same release", |Change { edits, .. }| {
        let new_names = [Edit::Rename("wiki"), Edit::ReleaseToOtherNamespace];
        !edits.contains(&Edit::OtherChart) || !new_names.iter().any(|own| edits.contains(own))
    })
}

impl Change {
    /// The application as it was first installed, before the change, and after it.
    pub(super) fn revisions(&self, name: String) -> [App; 3] {
        let mut plain = App::new(name);
        if self.has_a_release {
            plain.add_release();
        }
        self.edits.iter().for_each(|edit| edit.prepare(&mut plain));
        let with = |counts: &dyn Fn(Setting, When) -> bool| {
            let mut app = plain.clone();
            let settings = self.settings.iter().filter(|(setting, when)| counts(*setting, *when));
            settings.for_each(|(setting, _)| setting.make(&mut app));
            app
        };
        let installed = with(&|setting, when| when != When::After && !setting.stops_an_install());
        let before = with(&|_, when| when != When::After);
        let mut after = with(&|_, when| when != When::Before);
        self.edits.iter().for_each(|edit| edit.make(&mut after));
        [installed, before, after]
    }
}

impl Setting {
    fn stops_an_install(self) -> bool {
        matches!(self, Self::Spec(_, "suspend: true") | Self::Mark(_, "reconcile: disabled"))
    }

    fn make(self, app: &mut App) {
        let (role, fields) = match self {
            Self::Spec(role, fields) => (role, fields.replace("APP", &app.name)),
            Self::FirstWaitsForSecond => {
                ("first", format!("dependsOn: [{{name: {}}}]", app.named("second")))
            }
            Self::HelmKeeps => ("wiki", post_renderer("helm.sh/resource-policy: keep")),
            Self::Mark(role, mark) => {
                let annotations = format!("{{kustomize.toolkit.fluxcd.io/{mark}}}");
                return app.part(role).set(&format!("metadata: {{annotations: {annotations}}}"));
            }
        };
        app.part(role).set_spec(&fields);
    }
}

impl Edit {
    /// Adds what the edit takes away.
    fn prepare(self, app: &mut App) {
        match self {
            Self::DropClaim => app.add("scratch", "first", claim(&app.named("scratch"))),
            Self::DropClaimOfChart => app.part("wiki").set_spec("values: {scratch: true}"),
            Self::CrdsOff => {
                app.part("wiki").set_spec("values: {crds: true}");
                app.add("third", ROOT, kustomization(&app.named("third")));
                app.add("user", "third", widget(&app.group(), &app.named("user")));
            }
            _ => {}
        }
    }

    fn make(self, app: &mut App) {
        match self {
            Self::Move(role) => app.move_to(role, "second"),
            Self::Rename(role) => rename(app, role),
            Self::Spec(role, fields) => Setting::Spec(role, fields).make(app),
            Self::NewPath { old_one_builds } => {
                let old = app.folder_of("first");
                app.change_path_of_first();
                if old_one_builds {
                    let manifest = config_map(&app.named("rest"));
                    app.parts.push(Part { role: "rest", folder: old, manifest });
                }
            }
            Self::DropClaim => app.parts.retain(|part| part.role != "scratch"),
            Self::DropClaimOfChart => app.part("wiki").set_spec("values: {scratch: false}"),
            Self::ExistingClaim => {
                let name = app.named("wiki-data");
                app.part("wiki")
                    .set_spec(&format!("values: {{claim: false, existingClaim: {name}}}"));
                app.add("data", "second", claim(&name));
            }
            Self::CrdsOff => app.part("wiki").set_spec("values: {crds: false}"),
            Self::OtherChart => {
                let chart =
                    format!("chart: {{spec: {{chart: ./charts/{}}}}}", app.named("pages-ha"));
                app.part("wiki").set_spec(&chart);
            }
            Self::ReleaseToOtherNamespace => {
                app.part("wiki").set(&format!("metadata: {{namespace: {DRAFT}-far}}"));
            }
        }
    }
}

fn rename(app: &mut App, role: &str) {
    let name = app.named(&format!("{role}-renamed"));
    app.part(role).set(&format!("metadata: {{name: {name}}}"));
    let first = app.part("first");
    if role == "second" && first.manifest.0["spec"]["dependsOn"].is_array() {
        first.set_spec(&format!("dependsOn: [{{name: {name}}}]"));
    }
}
