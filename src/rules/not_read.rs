//! All that was left out, each with what would bring it in.

use flux_render::{File, Rendering};
use krm_fn::Stream;

use super::build_failed::{Failed, failures};
use super::prelude::*;
use crate::model::{self};

const LINES_SHOWN: usize = 5;

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let Some(rendering) = evidence.rendering else { return Vec::new() };
    let mut findings = evidence.each(|order| failures(evidence, order, Failed::WithAGap));
    findings.extend(evidence.each(|order| other_sources(evidence, order)));
    findings.extend(evidence.each(|order| paths_with_variables(evidence, order)));
    let (mut remote, mut unseen) = (Vec::new(), Vec::new());
    for gap in evidence.orders().flat_map(|order| order.cluster.gaps()) {
        match &gap.unread {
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
            "Flux gets no symlink: commit the file itself, or name it in a kustomization file",
        ),
        list(unseen, "folder", "Flux applies what they hold, and it is not known here"),
        names_with_variables(evidence, rendering),
        unreached_waves(rendering, &evidence.config.wave_keys()),
    ];
    findings
        .into_iter()
        .chain(others.into_iter().flatten())
        .map(|finding| finding.preexisting(true))
        .collect()
}

fn other_sources<'a>(evidence: &Evidence<'a>, order: &'a Order<'a>) -> Option<Finding> {
    let gaps = order.cluster.gaps().iter().filter_map(|gap| match &gap.unread {
        Unread::Source(source) => Some((gap, &source.name)),
        _ => None,
    });
    let (gaps, sources): (Vec<_>, Vec<_>) = gaps.unzip();
    let bootstrap = &order.cluster.name()?.bootstrap;
    let mut named = evidence.config.spec.clusters.iter().filter(|spec| spec.path == *bootstrap);
    let also = if named.all(|spec| spec.sources.is_empty()) { "--source flux-system " } else { "" };
    let help = format!("for one that is, pass {also}--source {}[=DIR]", sources.first()?);
    let cause = format!(
        "the source is not known to be this repository: {}",
        sources.iter().unique().join(", ")
    );
    not_built(evidence.applier_of(gaps[0], order), &gaps, &cause, help)
}

fn paths_with_variables<'a>(evidence: &Evidence<'a>, order: &'a Order<'a>) -> Option<Finding> {
    let gaps = order.cluster.gaps().iter().filter_map(|gap| match &gap.unread {
        Unread::Variables(names) => Some((gap, names)),
        _ => None,
    });
    let (gaps, names): (Vec<_>, Vec<_>) = gaps.unzip();
    let names = names.into_iter().flatten().unique().collect_vec();
    let help = format!("give its value with --var {}=VALUE", names.first()?);
    let cause = format!(
        "a path or a component holds a variable with no value: {}",
        names.iter().join(", ")
    );
    not_built(evidence.applier_of(gaps[0], order), &gaps, &cause, help)
}

fn not_built(first: Option<&Object>, gaps: &[&Gap], cause: &str, help: String) -> Option<Finding> {
    let names = || gaps.iter().flat_map(|gap| &gap.applier).map(Id::path);
    let message = format!("Kustomization {} not built\n{cause}", some_of(names()));
    Some(Finding::new(Code::NotRead, message, help).on(first?).made_of(names()))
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
    Some(
        Finding::new(Code::NotRead, message, format!("give it with --var {name}=VALUE"))
            .on(*object),
    )
}

fn unreached_waves(rendering: &Rendering, keys: &[String]) -> Option<Finding> {
    let first_wave_in = |file: &File| {
        let source =
            file.text().ok().filter(|source| keys.iter().any(|key| source.text().contains(key)))?;
        let stream = Stream::parse(source, &model::fields()).ok()?;
        stream
            .items()
            .into_iter()
            .find_map(|item| Some(Object::read(item, keys)?.marks.waves.pop()?.1))
    };
    let sites = rendering.unreached_files().filter_map(first_wave_in).collect_vec();
    let files = || sites.iter().filter_map(Site::file).map(str::to_owned);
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
    Some(
        Finding::new(Code::NotRead, message, help)
            .at(&Site::in_file(files.first()?))
            .made_of([noun.to_owned()]),
    )
}
