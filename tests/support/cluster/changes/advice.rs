//! Making the commits that the help of each finding describes, from its words alone.

use itertools::Itertools;
use regex::Regex;

use super::app::{App, Part, claim, post_renderer};

#[derive(Debug, Clone)]
pub(super) struct Finding {
    pub(super) message: String,
    pub(super) help: String,
}

/// The commits that take the place of a change.
struct Commits {
    first: App,
    change: App,
    /// The change without what the help says to undo afterwards.
    last: App,
    /// Whether the first commit gives `first` its new folder, and leaves the old one as it is.
    copies: bool,
}

pub(super) fn follow(findings: &[Finding], before: &App, after: &App) -> Vec<App> {
    let (first, change, last) = (before.clone(), after.clone(), after.clone());
    let mut commits = Commits { first, change, last, copies: false };
    findings.iter().for_each(|finding| commits.follow(finding));
    let Commits { mut first, change, last, copies } = commits;
    if copies {
        let old_files = first.in_folder(&first.folder_of("first"));
        first.change_path_of_first();
        first.parts.extend(old_files);
    }
    vec![first, change, last]
}

/// The groups of `pattern` in `text`.
fn said<'t, const COUNT: usize>(pattern: &str, text: &'t str) -> Option<[&'t str; COUNT]> {
    Some(Regex::new(pattern).unwrap().captures(text)?.extract().1)
}

/// Turns "`a: 1` and `b.c: 2`" into fields in flow style.
fn fields(words: &str) -> String {
    let nested = |field: &str| match said(r"^(\w+)\.(.*)", field) {
        Some([outer, inner]) => format!("{outer}: {{{inner}}}"),
        None => field.to_owned(),
    };
    words.split('`').skip(1).step_by(2).map(nested).join(", ")
}

/// Edits the objects that `text` names, as `namespace/name`.
fn edit<const COUNT: usize>(apps: [&mut App; COUNT], text: &str, edit: impl Fn(&mut Part)) {
    let paths = text.split([' ', ',', '\n']).collect_vec();
    let parts = apps.into_iter().flat_map(|app| &mut app.parts);
    parts.filter(|part| paths.contains(&part.path().as_str())).for_each(edit);
}

impl Commits {
    fn follow(&mut self, Finding { message, help }: &Finding) {
        let Self { first, change, last, copies } = self;
        let (subject, objects) = message.split_once('\n').unwrap();
        if let Some([owner]) = said(r"with (\S+) resumed", help) {
            edit([first], owner, |part| part.set_spec("suspend: false"));
        }
        if let Some([words, owner]) = said(r"^first commit (`.*?`) on (\S+),", help) {
            let set = |part: &mut Part| part.set_spec(&fields(words));
            edit([first, change], owner, set);
            if !help.contains("; then turn pruning on again") {
                edit([last], owner, set);
            }
            if let Some([words, heir]) = said(r"this change, with (`.*?`) on (\S+);", help) {
                edit([change, last], heir, |part| part.set_spec(&fields(words)));
            }
        } else if let Some([mark, release]) = said(r"`(helm.sh.*?)`.* HelmRelease (\S+)", help) {
            edit([first], release, |part| part.set_spec(&post_renderer(mark)));
        } else if let Some([mark]) = said("^first commit the annotation `(.*?)` on each", help) {
            let annotation = format!("metadata: {{annotations: {{{mark}}}}}");
            edit([first, change], objects, |part| part.set(&annotation));
        } else if let Some([words]) =
            said("^to (?:keep the release|upgrade it instead)(.*?);", help)
        {
            edit([change, last], subject, |part| part.set_spec(&fields(words)));
        } else if help.starts_with("first commit the new `path` with copies of the files") {
            *copies = true;
        } else if help.starts_with("leave that field as it is; add an object of another name") {
            for app in [change, last] {
                let manifest = claim(&app.named("copy")).spec("storageClassName: fast");
                let old = app.part("files");
                old.manifest.0["spec"] = first.part("files").manifest.0["spec"].clone();
                let folder = old.folder.clone();
                app.parts.push(Part { role: "copy", folder, manifest });
            }
        } else {
            panic!("cannot follow: {help}");
        }
    }
}
