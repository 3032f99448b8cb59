//! All that was left out, each with what would bring it in.

use flux_render::{File, Rendering, UnreachedFolder, path};
use indexmap::IndexMap;
use krm_fn::Stream;

use super::build_failed::failures;
use super::prelude::*;
use crate::config::ClusterSpec;
use crate::model;

const LINES_SHOWN: usize = 5;

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let Some(rendering) = evidence.rendering else { return Vec::new() };
    let mut findings = failures(evidence, Code::NotRead, true);
    findings.extend(evidence.each(|order| unfollowed(evidence, order)));
    let (mut remote, mut unseen) = (Vec::new(), Vec::new());
    for part in evidence.orders().flat_map(|order| order.cluster.unread_parts()) {
        match &part.unread {
            Unread::RemoteFile { url, named_in } => remote.push((url.clone(), named_in)),
            Unread::Folder { folder, reason } => {
                unseen.push((format!("{folder} {reason}"), folder))
            }
            _ => {}
        }
    }
    let symlinks = rendering.builds.iter().flat_map(|build| &build.footprint.symlinks);
    let others = [
        list(remote, "remote reference", "pass --remote to download what they name"),
        list(
            symlinks.map(|link| (link.clone(), link)).collect(),
            "symlink",
            "Flux leaves symlinks out: commit the file itself, or name it in a kustomization file",
        ),
        list(unseen, "folder", "Flux applies what they hold, and it is not known here"),
        failed_charts(evidence),
        names_with_variables(evidence, rendering),
        unreached(evidence, rendering),
    ];
    findings.into_iter().chain(others.into_iter().flatten()).collect()
}

/// One warning for the sources that are not this repository, and one for paths with variables.
fn unfollowed<'a>(evidence: &Evidence<'a>, order: &'a Order<'a>) -> impl Iterator<Item = Finding> {
    let (mut sources, mut variables) = (Vec::new(), Vec::new());
    for part in order.cluster.unread_parts() {
        match &part.unread {
            Unread::Source(source) => sources.push((part, &source.name)),
            Unread::Variables(names) => variables.extend(names.iter().map(|name| (part, name))),
            _ => {}
        }
    }
    let finding = |found: &[(&UnreadPart, &String)], cause: &str, help: &dyn Fn(&str) -> String| {
        let (first, name) = found.first()?;
        let appliers = || found.iter().flat_map(|(part, _)| &part.applier).unique();
        let ids = || appliers().map(Id::path);
        let names = found.iter().map(|(_, name)| name).unique().join(", ");
        let message = format!("Kustomization {} not built\n{cause}: {names}", some_of(ids()));
        let finding = Finding::new(Code::NotRead, message, help(name)).made_of(ids());
        Some(finding.on_any(evidence.applier_of(first, order)).involving(appliers()))
    };
    let is_own =
        |spec: &&ClusterSpec| order.cluster.name().is_some_and(|name| name.bootstrap == spec.path);
    let has_named =
        evidence.config.spec.clusters.iter().filter(is_own).any(|spec| !spec.sources.is_empty());
    let own =
        order.cluster.rendered.as_ref().and_then(|own| Some(own.source.as_ref()?.name.as_str()));
    let pass = |name: &str| match own.unwrap_or("flux-system") {
        own if own == name => {
            format!(
                "its paths do not exist here: say which folder they start at, with --source {name}=DIR"
            )
        }
        _ if has_named => format!("if it is this repository, pass --source {name}[=DIR]"),
        own => format!("if it is this repository, pass --source {own} --source {name}[=DIR]"),
    };
    let give = |name: &str| format!("give its value with --var {name}=VALUE");
    let elsewhere = finding(&sources, "the source is not known to be this repository", &pass);
    let unknown =
        finding(&variables, "a path or a component holds a variable with no value", &give);
    elsewhere.into_iter().chain(unknown)
}

/// Each cause once, with its releases.
fn failed_charts(evidence: &Evidence<'_>) -> Option<Finding> {
    let mut by_cause = IndexMap::<_, Vec<_>>::new();
    for order in evidence.orders() {
        for part in order.cluster.unread_parts() {
            if let Unread::Chart(cause) = &part.unread {
                by_cause.entry(cause).or_default().extend(evidence.applier_of(part, order));
            }
        }
    }
    let releases = by_cause.values().flatten().unique_by(|release| &release.id).collect_vec();
    let lines = by_cause.iter().map(|(cause, releases)| {
        format!("\n{}: {cause}", releases.iter().map(|own| own.id.path()).unique().join(", "))
    });
    let message = format!("left out {}{}", count(releases.len(), "chart"), lines.format(""));
    let help =
        "what they need is not known; for a private chart, log in with `helm` or `git` first";
    let parts = releases.iter().map(|release| format!("the chart of {}", release.id));
    let finding = Finding::new(Code::NotRead, message, help).on(**releases.first()?);
    Some(finding.made_of(parts).involving(releases.iter().map(|release| &release.id)))
}

fn names_with_variables(evidence: &Evidence<'_>, rendering: &Rendering) -> Option<Finding> {
    let mut unknown = Vec::new();
    // Where nothing can set a variable, `unset-variable` says so.
    for build in rendering.builds.iter().filter(|build| build.may_have_more_variables()) {
        for (_, object) in evidence.plans[build.cluster.0].order.cluster.manifests_of(build.id) {
            unknown.extend(object.unknown_variables().into_iter().map(|name| (name, object)));
        }
    }
    let (name, object) = unknown.first()?;
    let message = format!(
        "no value is known for {}, on which the name of {} depends",
        unknown.iter().map(|(name, _)| name).unique().join(", "),
        some_of(unknown.iter().map(|(_, object)| &object.id).unique()),
    );
    let help = format!("give it with --var {name}=VALUE");
    let objects = unknown.iter().map(|(_, object)| &object.id);
    Some(Finding::new(Code::NotRead, message, help).on(*object).involving(objects))
}

/// A run on one folder reports what lies outside that folder only if it has a wave.
fn unreached(evidence: &Evidence<'_>, rendering: &Rendering) -> Option<Finding> {
    let waves = unreached_waves(rendering, &evidence.config.wave_keys());
    if evidence.config.has_focus {
        return waves;
    }
    let folders = rendering.unreached();
    let files = || folders.iter().flat_map(|folder| &folder.files);
    let line = |UnreachedFolder { folder, could_be_a_cluster, files }: &UnreachedFolder| {
        let (folder, objects) =
            (path::show(folder), files.iter().map(|(_, objects)| objects).sum::<usize>());
        match could_be_a_cluster {
            true => format!("\n{objects} under {folder}"),
            false => format!("\n{objects} in {}", some_of(files.iter().map(|(file, _)| file))),
        }
    };
    let objects = count(files().map(|(_, objects)| objects).sum(), "Flux object");
    let mut message = format!(
        "no build reaches {objects}{}",
        folders.iter().take(LINES_SHOWN).map(line).format("")
    );
    if let more @ 1.. = folders.len().saturating_sub(LINES_SHOWN) {
        message += &format!("\nand those of {}", count(more, "more folder"));
    }
    message.extend(waves.map(|waves| format!("\n{}", waves.message.replacen('\n', ": ", 1))));
    let help = "to read a folder, pass it as the argument, or list it with the other clusters under `spec.clusters`; a single file has to be in a kustomization file; if they are switched off, pass --ignore not-read";
    let site = Site::in_file(&files().next()?.0);
    Some(
        Finding::new(Code::NotRead, message, help).at(&site).made_of(files().map(|(file, _)| file)),
    )
}

fn unreached_waves(rendering: &Rendering, keys: &[String]) -> Option<Finding> {
    let first_wave_in = |file: &File| {
        let source =
            file.text().ok().filter(|source| keys.iter().any(|key| source.text().contains(key)))?;
        let stream = Stream::parse(source, &model::fields()).ok()?;
        let mut objects = stream.items().into_iter().filter_map(|item| Object::read(item, keys));
        objects.find_map(|mut object| Some(object.annotations.waves.pop()?.1))
    };
    let sites = rendering.unreached_files().filter_map(first_wave_in).collect_vec();
    let files = || sites.iter().filter_map(Site::file);
    let message = format!(
        "no build reaches {} with a wave\n{}",
        count(sites.len(), "file"),
        some_of(files())
    );
    let help = "list it in a kustomization file, add its cluster to `spec.clusters`, or map its source with --source";
    Some(Finding::new(Code::NotRead, message, help).at(sites.first()?).made_of(files()))
}

/// Each of `lines` comes with the file to point at.
fn list(lines: Vec<(String, &String)>, noun: &str, help: &str) -> Option<Finding> {
    let (lines, files): (Vec<_>, Vec<_>) = lines.into_iter().unique().unzip();
    let shown = lines.iter().take(LINES_SHOWN).join("\n");
    let more = if lines.len() > LINES_SHOWN { "\n..." } else { "" };
    let message = format!("left out {}\n{shown}{more}", count(lines.len(), noun));
    let site = Site::in_file(files.first()?);
    // For `--since`, a URL with a new version is still the same reference.
    let parts = lines.iter().map(|line| line.replace(char::is_numeric, ""));
    Some(Finding::new(Code::NotRead, message, help).at(&site).made_of(parts))
}
