//! A folder that kustomize cannot build, or in which Flux cannot substitute.

use flux_render::{Fault, path};

use super::prelude::*;

pub(crate) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    failures(evidence, Code::BuildFailed, false)
}

/// The builds that fail by themselves, or those that may only lack a file that was not read. The
/// latter are a `not-read`, and errors only to a command that writes.
pub(super) fn failures<'a>(
    evidence: &Evidence<'a>,
    code: Code,
    may_lack_a_file: bool,
) -> Vec<Finding> {
    let verb = if code == Code::NotRead { "was not built" } else { "does not build" };
    let finding = |order: &'a Order<'a>, part: &UnreadPart| {
        let Unread::Build { folder, failure } = &part.unread else { return None };
        let unread_parts =
            order.cluster.unread_parts().iter().filter(|_| failure.fault == Fault::MayLackAFile);
        let own = unread_parts.filter(|own| own.applier == part.applier).map(|own| &own.unread);
        let lacks_a_remote = own.clone().any(|own| matches!(own, Unread::RemoteFile { .. }));
        let lacks_a_folder = own.clone().any(|own| matches!(own, Unread::Folder { .. }));
        // `flux bootstrap` adds that folder.
        let is_not_bootstrapped = order.cluster.is_a_guess()
            && part.applier.is_none()
            && failure.cause.contains("flux-system`, which is absent");
        if (lacks_a_remote || lacks_a_folder || is_not_bootstrapped) != may_lack_a_file {
            return None;
        }
        let what = part.applier.as_ref().map_or(path::show(folder).to_owned(), Id::to_string);
        let advice = match failure.fault {
            Fault::NoSuchFolder => {
                "; if its source holds a subfolder, say so with --source NAME=DIR"
            }
            Fault::Plugin => ", so use `syncwaves fix` for waves",
            Fault::MayLackAFile | Fault::Tool | Fault::Other => "",
        };
        let help = match (lacks_a_remote, is_not_bootstrapped) {
            (true, _) => "it uses remote files, which were left out: try --remote",
            (_, true) => "bootstrap it, or list the real clusters under `spec.clusters`",
            _ => "correct it so that `flux build` passes",
        };
        let message = format!("{what} {verb}\n{}{advice}", failure.cause);
        // Digits are left out, since line numbers in kustomize's message change with any edit.
        let fault = format!("{what} {}", failure.cause.replace(char::is_numeric, ""));
        let finding = Finding::new(code, message, help).made_of([fault]);
        let holds = [part.applier.clone().map_or(Hold::Everything, Hold::Start)];
        let finding = if may_lack_a_file { finding } else { finding.stopping(holds) };
        let finding = finding.on_any(evidence.applier_of(part, order));
        Some(failure.site.iter().filter(|site| site.file().is_some()).fold(finding, Finding::at))
    };
    evidence.each(|order| {
        order.cluster.unread_parts().iter().filter_map(move |part| finding(order, part))
    })
}
