//! `not-read`: all that was left out, each with what would bring it in.

use itertools::Itertools;
use krm_fn::Stream;

use super::Repository;
use super::build::LeftOut;
use super::sources::NamedSources;
use super::substitute::variables_in;
use super::tree::File;
use super::walk::{Request, Unfollowed};
use crate::finding::{Code, Finding, Site};
use crate::flux;
use crate::words::{count, some_of};

const LINES_SHOWN: usize = 5;

fn not_read(message: String, help: impl Into<String>) -> Finding {
    Finding::new(Code::NotRead, message, help).preexisting(true)
}

/// For a build that may fail only because something was left out.
pub(super) fn instead_of(build_failed: &Finding) -> Finding {
    let message = build_failed.message.replacen("does not build", "was not built", 1);
    let mut finding = not_read(message, &build_failed.help).at(&build_failed.site);
    finding.object = build_failed.object.clone();
    finding.in_cluster(build_failed.cluster.as_deref())
}

/// One warning for the sources that are not this repository, and one for paths with variables.
pub(super) fn kustomizations(
    unfollowed: &[(Request, Unfollowed)],
    named: &NamedSources,
) -> Vec<Finding> {
    let (mut of_other_sources, mut with_variables, mut variables) =
        (Vec::new(), Vec::new(), Vec::new());
    for (request, cause) in unfollowed {
        match cause {
            Unfollowed::OtherSource => of_other_sources.push(&request.manifest.object),
            Unfollowed::Variables(names) => {
                with_variables.push(&request.manifest.object);
                variables.extend(names);
            }
        }
    }
    let finding = |objects: &[&flux::Object], cause: String, help: String| {
        let names = some_of(objects.iter().map(|object| object.id.path()));
        Some(
            not_read(format!("Kustomization {names} not built\n{cause}"), help)
                .on(*objects.first()?),
        )
    };
    let sources = of_other_sources.iter().filter_map(|it| Some(&*it.source.as_ref()?.name));
    let sources = sources.unique().collect_vec();
    let also = if named.is_empty() { "--source flux-system " } else { "" };
    let findings = [
        finding(
            &of_other_sources,
            format!("the source is not known to be this repository: {}", sources.join(", ")),
            format!(
                "for one that is, pass {also}--source {}[=DIR]",
                sources.first().unwrap_or(&"NAME")
            ),
        ),
        finding(
            &with_variables,
            format!(
                "a path or a component holds a variable with no value: {}",
                variables.iter().unique().join(", ")
            ),
            format!("give its value with --var {}=VALUE", variables.first().map_or("KEY", |it| it)),
        ),
    ];
    findings.into_iter().flatten().collect()
}

impl Repository {
    pub(super) fn left_out(&self) -> Vec<Finding> {
        let (mut remote, mut symlinks, mut unseen) = (Vec::new(), Vec::new(), Vec::new());
        for left_out in self.builds.iter().flat_map(|build| &build.footprint.left_out).unique() {
            match left_out {
                LeftOut::Remote { url, named_in } => remote.push((url.clone(), named_in)),
                LeftOut::Symlink(link) => symlinks.push((link.clone(), link)),
                LeftOut::Unseen { folder, reason } => {
                    unseen.push((format!("{folder} {reason}"), folder))
                }
            }
        }
        let findings = [
            list(&remote, "remote reference", "pass --remote to download what they name"),
            list(
                &symlinks,
                "symlink",
                "Flux gets no symlink: commit the file itself, or name it in a kustomization file",
            ),
            list(&unseen, "folder", "Flux applies what they hold, and it is not known here"),
            self.unknown_variables(),
            self.unreached_waves(),
        ];
        findings.into_iter().flatten().collect()
    }

    fn unknown_variables(&self) -> Option<Finding> {
        let mut unknown = Vec::new();
        // Where nothing can set a variable, `unset-variable` says so.
        for build in self.builds.iter().filter(|build| build.job.substitution.may_have_more()) {
            for (_, manifest) in build.manifests() {
                let path = manifest.object.id.path();
                let names =
                    variables_in(&path).chain(manifest.guesses.in_id.iter().map(String::as_str));
                unknown.extend(names.map(|name| (name.to_owned(), &manifest.object)));
            }
        }
        let (name, object) = unknown.first()?;
        let message = format!(
            "no value is known for {}, on which the name of {} depends",
            unknown.iter().map(|(name, _)| name).unique().join(", "),
            some_of(unknown.iter().map(|(_, object)| &object.id).unique()),
        );
        Some(not_read(message, format!("give it with --var {name}=VALUE")).on(*object))
    }

    fn unreached_waves(&self) -> Option<Finding> {
        let sites =
            self.unreached_files().filter_map(|file| self.first_wave_in(file)).collect_vec();
        let message = format!(
            "no build reaches {} with a wave\n{}",
            count(sites.len(), "file"),
            some_of(sites.iter().filter_map(Site::file))
        );
        let help = "list it in a kustomization file, add its cluster to `spec.clusters`, or map its source with --source";
        Some(not_read(message, help).at(sites.first()?))
    }

    fn first_wave_in(&self, file: &File) -> Option<Site> {
        let keys = &self.runner.wave_keys;
        let source =
            file.text().ok().filter(|it| keys.iter().any(|key| it.text().contains(key)))?;
        let stream = Stream::parse(source, &flux::fields()).ok()?;
        stream.items().into_iter().find_map(|item| {
            let (_, site) = flux::read_object(item, keys, &mut Vec::new())?.marks.waves.pop()?;
            Some(site)
        })
    }
}

/// Each of `lines` comes with the file to point at.
fn list(lines: &[(String, &String)], noun: &str, help: &str) -> Option<Finding> {
    let (_, file) = lines.first()?;
    let shown = lines.iter().take(LINES_SHOWN).map(|(line, _)| line).join("\n");
    let more = if lines.len() > LINES_SHOWN { "\n..." } else { "" };
    let message = format!("left out {}\n{shown}{more}", count(lines.len(), noun));
    Some(not_read(message, help).at(&Site::in_file(file)))
}
