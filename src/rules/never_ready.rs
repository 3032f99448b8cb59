//! An object that Flux can never bring to Ready, for a reason in its own manifests.

use std::collections::HashSet;

use flux_render::manifest::{Decryption, Header, Skip, SourceSpec, group_of, read, spec_of};
use flux_render::{Build, Rendering};
use krm_fn::Node;

use super::prelude::*;
use crate::model::Resource;
use crate::needs::has_a_namespace;

/// The fields of an item of `healthCheckExprs` that hold CEL.
const EXPRESSIONS: [&str; 3] = ["current", "inProgress", "failed"];

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    // Parsing is slow, and many objects share their expressions.
    let rules = evidence.objects().flat_map(health_rules);
    let expressions =
        rules.flat_map(|rule| EXPRESSIONS.map(|field| rule.text_at(&[field]))).flatten();
    let broken: HashSet<_> = expressions.unique().filter(|text| !is_cel(text)).collect();
    let mut findings = evidence.each(|order| {
        let running = order.cluster.objects.iter().filter(|object| !object.suspended);
        running
            .filter_map(|object| stalled_by_an_expression(object, &broken))
            .chain(ssh_sources(order))
    });
    if let Some(rendering) = evidence.rendering {
        findings.extend(evidence.each(|order| unappliable(evidence, order, rendering)));
    }
    findings
}

fn health_rules(object: &Object) -> impl Iterator<Item = Node<'_>> {
    let list =
        object.resource.as_ref().and_then(|own| own.item().at(&["spec", "healthCheckExprs"]));
    list.into_iter().flat_map(Node::items)
}

/// Flux reads them before anything else, and does not try again.
fn stalled_by_an_expression(object: &Object, broken: &HashSet<&str>) -> Option<Finding> {
    let mut judged = HashSet::new();
    let (fault, help) = health_rules(object).find_map(|rule| {
        let [version, kind] =
            ["apiVersion", "kind"].map(|key| rule.text_at(&[key]).unwrap_or_default());
        let subject = if kind.is_empty() { group_of(version) } else { kind };
        if !judged.insert((group_of(version), kind)) {
            return Some((
                format!("it has two `healthCheckExprs` for {subject}"),
                "join them into one",
            ));
        }
        let is_broken =
            |field: &&str| rule.text_at(&[field]).is_some_and(|text| broken.contains(text));
        let field = EXPRESSIONS.into_iter().find(is_broken)?;
        let help =
            "correct the expression; `has()` takes a field of something, as in `has(status.phase)`";
        Some((format!("`{field}` in its `healthCheckExprs` for {subject} is not valid CEL"), help))
    })?;
    let message = format!("{} stalls and applies nothing: {fault}", object.id);
    Some(
        Finding::new(Code::NeverReady, message, help)
            .on(object)
            .stopping([Hold::Start(object.id.clone())]),
    )
}

/// One that is empty, holds a variable, or is too long to parse safely passes.
pub(crate) fn is_cel(expression: &str) -> bool {
    const MAX_BYTES: usize = 4096;
    const MAX_NESTING: u16 = 24;
    let parser = cel::parser::Parser::new().max_recursion_depth(MAX_NESTING);
    let parser = parser.enable_optional_syntax(true).enable_ident_escape_syntax(true);
    expression.is_empty()
        || expression.contains("${")
        || expression.len() > MAX_BYTES
        || parser
            .parse(expression)
            .err()
            .is_none_or(|errors| errors.to_string().contains("ecursion"))
}

fn ssh_sources(order: &Order<'_>) -> Vec<Finding> {
    let finding = |source: &Resource| {
        let Header { group: "source.toolkit.fluxcd.io", kind: "GitRepository", namespace, name } =
            source.header()
        else {
            return None;
        };
        let spec: SourceSpec = spec_of(source.item());
        let is_idle = source.item().at(&["spec", "suspend"]).is_some_and(Node::is_true)
            || !is_applied(source);
        if !spec.url.starts_with("ssh://") || !spec.secret_ref.name.is_empty() || is_idle {
            return None;
        }
        let users = order.cluster.objects.iter().filter(|object| {
            let own = object.source().or_else(|| object.release.as_ref()?.source());
            own.is_some_and(|own| {
                [&*own.kind, &own.namespace, &own.name] == ["GitRepository", namespace, name]
            })
        });
        let message =
            format!("{source} can never be cloned: its URL is ssh://, and it has no `secretRef`");
        let help = "name a Secret with `identity` and `known_hosts`, or use an https:// URL";
        let finding =
            Finding::new(Code::NeverReady, message, help).at(&source.site).involving([source]);
        let users = users.map(|object| &object.id);
        let finding = finding.involving(users.clone()).stopping(users.cloned().map(Hold::Start));
        Some(finding.severity(severity(order)))
    };
    order.cluster.resources.iter().filter_map(|source| finding(source)).collect()
}

/// The builds with an object that fails the whole apply.
fn unappliable<'a>(
    evidence: &Evidence<'a>,
    order: &'a Order<'a>,
    rendering: &Rendering,
) -> Vec<Finding> {
    // Crossplane's definitions have the same fields as a CRD.
    let definitions =
        order.cluster.resources.iter().filter(|own| own.header().kind.ends_with("Definition"));
    let definitions = definitions
        .map(|own| own.item())
        .filter(|own| own.text_at(&["spec", "scope"]) == Some("Namespaced"));
    let namespaced: HashSet<_> = definitions
        .filter_map(|own| {
            own.text_at(&["spec", "group"]).zip(own.text_at(&["spec", "names", "kind"]))
        })
        .collect();
    let lacks_a_namespace = |resource: &Resource| {
        let Header { group, kind, namespace, .. } = resource.header();
        namespace.is_empty()
            && (has_a_namespace(group, kind) || namespaced.contains(&(group, kind)))
    };
    let mut findings = Vec::new();
    let is_here =
        |build: &&Build| Some(&rendering.clusters[build.cluster.0].name) == order.cluster.name();
    for build in rendering.builds.iter().filter(is_here) {
        let owner = build.owner().and_then(|id| evidence.object_behind(id, order));
        let Some((owner, manifest)) = owner.and_then(|own| Some((own, own.resource.as_ref()?)))
        else {
            continue;
        };
        let decryption: Decryption = read(manifest.item().at(&["spec", "decryption"]));
        let decrypts = !decryption.provider.is_empty();
        let applied = || build.resources.iter().map(|own| &**own).filter(|_| !owner.suspended);
        let encrypted = applied().filter(|own| !decrypts && is_encrypted(own)).collect_vec();
        // Flux refuses only `data`, which is then no base64. It applies `stringData` as it stands.
        let is_refused = encrypted.iter().any(|own| own.item().get("data").is_some());
        let faults = [
            (
                encrypted,
                is_refused,
                "is encrypted with SOPS, and it has no `decryption`",
                "set `decryption` on it: a Kustomization does not hand that down to those that it applies",
            ),
            (
                applied().filter(|own| lacks_a_namespace(own) && is_applied(own)).collect_vec(),
                true,
                "has no namespace",
                "set `metadata.namespace`, or `targetNamespace` on the Kustomization: Flux has no default",
            ),
        ];
        for (resources, fails, fault, help) in faults {
            let Some(first) = resources.first() else { continue };
            let applies = if fails { "nothing" } else { "ciphertext" };
            let message = format!("{} applies {applies}: {first} {fault}", owner.id);
            let hold =
                if build.via.is_empty() { Hold::Everything } else { Hold::Start(owner.id.clone()) };
            let finding = Finding::new(Code::NeverReady, message, help)
                .on(owner)
                .stopping(fails.then_some(hold));
            let finding =
                finding.made_of([format!("{} {fault}", owner.id)]).severity(severity(order));
            let site = if first.site.file().is_some() { &first.site } else { &owner.site };
            findings.push(finding.at(site).involving(resources));
        }
    }
    findings
}

fn is_encrypted(resource: &Resource) -> bool {
    let (item, Header { group, kind, .. }) = (resource.item(), resource.header());
    let switch = || item.annotation("kustomize.toolkit.fluxcd.io/decrypt").unwrap_or_default();
    (group, kind) == ("", "Secret")
        && item.get("sops").is_some()
        && !switch().eq_ignore_ascii_case("disabled")
}

fn is_applied(resource: &Resource) -> bool {
    !Skip::of(resource.item()).is_some_and(Skip::prevents_creation)
}

/// What applies a guessed cluster may patch it, and so may a remote component.
fn severity(order: &Order<'_>) -> Severity {
    let mut parts = order.cluster.unread_parts().iter();
    let may_patch = |part: &UnreadPart| matches!(&part.unread, Unread::RemoteFile { url, .. } if url.contains("component"));
    if order.cluster.is_a_guess() || parts.any(may_patch) {
        Severity::Warning
    } else {
        Severity::Error
    }
}
