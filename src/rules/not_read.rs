//! All that was left out, each with what would bring it in.

use flux_render::{File, Rendering, UnreachedFolder, path};
use indexmap::IndexMap;
use krm_fn::Stream;

use super::build_failed::failures;
use super::prelude::*;
use crate::config::ClusterSpec;
use crate::model;
use crate::needs::release_named;
use crate::words::NAMES_SHOWN;

const LINES_SHOWN: usize = 5;

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let Some(rendering) = evidence.rendering else { return Vec::new() };
    let mut findings = failures(evidence, Code::NotRead, true);
    findings.extend(evidence.each(|order| unfollowed(evidence, order)));
    let (mut remote, mut unseen) = (Vec::new(), Vec::new());
    for part in evidence.orders().flat_map(|order| order.cluster.unread_parts()) {
        match &part.unread {
            Unread::RemoteFile { url, named_in } => remote.push((url.clone(), &**named_in)),
            Unread::Folder { folder, reason } => {
                unseen.push((format!("{folder} {reason}"), &**folder))
            }
            _ => {}
        }
    }
    let symlinks = rendering.builds.iter().flat_map(|build| &build.footprint.symlinks);
    let others = [
        list(remote, "remote reference", "pass --remote to download what they name"),
        list(
            symlinks.map(|link| (link.clone(), &**link)).collect(),
            "symlink",
            "Flux leaves symlinks out: commit the file itself, or name it in a kustomization file",
        ),
        list(unseen, "folder", "Flux applies what they hold, and it is not known here"),
        helmfiles(evidence, rendering),
        templates(evidence),
        failed_guesses(rendering),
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

fn helmfiles(evidence: &Evidence<'_>, rendering: &Rendering) -> Option<Finding> {
    let clusters = || evidence.orders().map(|order| order.cluster);
    let chartless = clusters().flat_map(|own| own.early_releases()).filter(|early| {
        early.chart.is_none()
            && !early.name.starts_with("flux")
            && clusters().all(|own| release_named(early, own).is_none())
    });
    let chartless = chartless.filter(|_| !evidence.config.has_focus).filter_map(|early| {
        Some((
            early.site.file()?,
            format!("names no chart for {}, and no HelmRelease has that name", early.name),
        ))
    });
    let unread = rendering.unread_helmfiles.iter().map(|(file, cause)| (&**file, cause.clone()));
    let lines = unread.chain(chartless).map(|(file, cause)| (format!("{file} {cause}"), file));
    list(
        lines.collect(),
        "helmfile",
        "list what it installs before Flux under `preinstalled`, and then ignore `not-read`",
    )
}

/// The ResourceSets that may make releases or Kustomizations which are not known.
fn templates(evidence: &Evidence<'_>) -> Option<Finding> {
    let mut lines = Vec::new();
    for cluster in evidence.orders().map(|order| order.cluster) {
        for part in
            cluster.unread_parts().iter().filter(|part| part.may_hold(Kind::HelmRelease.name()))
        {
            let Unread::Template { resource_set, .. } = &part.unread else { continue };
            let name = format!("ResourceSet {resource_set}");
            let set = cluster
                .resources
                .iter()
                .find(|own| own.header().kind == "ResourceSet" && own.to_string() == name);
            lines.push((name, set.and_then(|set| set.site.file()).unwrap_or_default()));
        }
    }
    list(
        lines,
        "template",
        "only flux-operator can work out the releases and Kustomizations that it makes; list those that others depend on under `external`",
    )
}

/// One that holds Kustomizations is a `build-failed`.
fn failed_guesses(rendering: &Rendering) -> Option<Finding> {
    let is_left_out =
        |folder: &String| rendering.clusters.iter().all(|own| own.name.bootstrap != *folder);
    let failed = rendering.failed_guesses.iter().filter(|(folder, _)| is_left_out(folder));
    let lines = failed.map(|(folder, failure)| {
        let file = failure.site.as_ref().and_then(Site::file).unwrap_or(folder);
        (
            format!("{} does not build: {}", path::show(folder), failure.cause.replace('\n', " ")),
            file,
        )
    });
    list(
        lines.collect(),
        "folder",
        "if it is a cluster, correct it; if not, list the real ones under `spec.clusters`",
    )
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
        format!("{}: {cause}", releases.iter().map(|own| own.id.path()).unique().join(", "))
    });
    let lines = lines.collect_vec();
    let message = format!("left out {}\n{}", count(releases.len(), "chart"), first_of(&lines));
    let help =
        "what they need is not known; for a private chart, log in with `helm` or `git` first";
    let parts = releases.iter().map(|release| format!("the chart of {}", release.id));
    let finding = Finding::new(Code::NotRead, message, help)
        .on(**releases.first()?)
        .with_rest(lines.iter().skip(LINES_SHOWN));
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
        Finding::new(Code::NotRead, message, help)
            .at(&site)
            .made_of(files().map(|(file, _)| file))
            .with_rest(files().map(|(file, objects)| format!("{file} holds {objects}"))),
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
    Some(
        Finding::new(Code::NotRead, message, help)
            .at(sites.first()?)
            .made_of(files())
            .with_rest(files().skip(NAMES_SHOWN)),
    )
}

/// Each of `lines` comes with the file to point at.
fn list(lines: Vec<(String, &str)>, noun: &str, help: &str) -> Option<Finding> {
    let (lines, files): (Vec<_>, Vec<_>) = lines.into_iter().unique().unzip();
    let message = format!("left out {}\n{}", count(lines.len(), noun), first_of(&lines));
    let site = Site::in_file(files.first()?);
    // For `--since`, a URL with a new version is still the same reference.
    let parts = lines.iter().map(|line| line.replace(char::is_numeric, ""));
    Some(
        Finding::new(Code::NotRead, message, help)
            .at(&site)
            .made_of(parts)
            .with_rest(lines.iter().skip(LINES_SHOWN)),
    )
}

fn first_of(lines: &[String]) -> String {
    let more = if lines.len() > LINES_SHOWN { "\n..." } else { "" };
    lines.iter().take(LINES_SHOWN).join("\n") + more
}
