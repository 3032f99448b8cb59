//! Finding the parts of a built object in the file that it was written in.

use std::collections::HashMap;
use std::hash::Hash;
use std::mem::discriminant;

use flux_render::Site;
use itertools::Itertools;
use krm_fn::Node;

use super::annotations::Flaw;
use super::dependency::{Dependency, Field};
use super::kustomization::WrittenCheck;
use super::mark::{Key, Mark};
use super::object::Object;

/// Gives each part of `object` its line in the file, where it is `item` and reads as `written`. What
/// a patch added keeps the line of the object's name. `raw` is the object before substitution.
pub(super) fn point_into_file(
    object: &mut Object,
    raw: &Object,
    item: Node<'_>,
    mut written: Object,
) {
    let dependencies = items_of(item, Field::DependsOn);
    let name = |dependency: &Dependency| dependency.target.name.clone();
    // A later `namespace:` moves a dependency that names none.
    let details = |dependency: &Dependency, own: &Object| {
        (dependency.target.namespace != own.id.namespace)
            .then(|| dependency.target.namespace.clone())
    };
    let is_alike = |built: &Dependency, other: &Dependency| {
        details(built, raw) == details(other, &written) && built.ready_expr == other.ready_expr
    };
    let pairs = counterparts(&raw.depends_on, &written.depends_on, name, is_alike);
    for (dependency, written) in object.depends_on.iter_mut().zip(pairs) {
        if let Some(written) = written {
            let found = item_at(&dependencies, &written.site);
            dependency.mark =
                found.and_then(|(_, node)| Mark::on(node, &object.id, &dependency.target));
            (dependency.position, dependency.site) =
                (found.map(|(at, _)| at), written.site.clone());
        }
    }
    point_checks_into_file(object, raw, item, &written);

    let point =
        |site: &mut Site, to: Option<&Site>| to.into_iter().for_each(|to| *site = to.clone());
    for (wave, site) in &mut object.annotations.waves {
        let same = written.annotations.waves.iter().find(|(written, _)| written == wave);
        point(site, same.map(|(_, site)| site));
    }
    if let Some((_, site)) = &mut object.annotations.group {
        point(site, written.annotations.group.as_ref().map(|(_, site)| site));
    }
    for (flaw, site) in &mut object.flaws {
        let mut flaws = written.flaws.iter();
        if let Some(same) = flaws.position(|(other, _)| discriminant(other) == discriminant(flaw)) {
            *site = written.flaws.remove(same).1;
        }
        if let Flaw::NamelessDependency { is_marked } = flaw {
            let mark = |(_, node)| Mark::on(node, &object.id, &object.id);
            *is_marked = item_at(&dependencies, site).and_then(mark).is_some();
        }
    }
}

fn point_checks_into_file(object: &mut Object, raw: &Object, item: Node<'_>, written: &Object) {
    let (Some(spec), Some(raw), Some(written)) =
        (&mut object.kustomization, &raw.kustomization, &written.kustomization)
    else {
        return;
    };
    let checks = items_of(item, Field::HealthChecks);
    let name = |own: &WrittenCheck| (own.check.kind.clone(), own.check.name.value.clone());
    let is_alike = |a: &WrittenCheck, b: &WrittenCheck| a.check.namespace == b.check.namespace;
    let pairs = counterparts(&raw.health_checks, &written.health_checks, name, is_alike);
    for (check, written) in spec.health_checks.iter_mut().zip(pairs) {
        if let Some(written) = written {
            let found = item_at(&checks, &written.site);
            check.mark = found.and_then(|(_, node)| Mark::on(node, &object.id, &object.id));
            (check.position, check.site) = (found.map(|(at, _)| at), written.site.clone());
        }
    }
    let unpatched = [
        (Key::Timeout, raw.written_timeout == written.written_timeout),
        (Key::RetryInterval, raw.retry_interval == written.retry_interval),
    ];
    let ours = unpatched.into_iter().filter(|(key, is_same)| *is_same && key.is_marked_in(item));
    spec.our_settings = ours.map(|(key, _)| key).collect();
    for (rule, written) in spec.ignores_lists_of.iter_mut().zip(&written.ignores_lists_of) {
        rule.1 = written.1.clone();
    }
}

fn items_of(manifest: Node<'_>, field: Field) -> Vec<Node<'_>> {
    manifest.at(&["spec", field.key().name()]).into_iter().flat_map(Node::items).collect()
}

/// The item that a site of the same file lies in, with its place in the list.
fn item_at<'a>(items: &[Node<'a>], site: &Site) -> Option<(usize, Node<'a>)> {
    let offset = site.quote()?.1.start;
    let position = items.partition_point(|item| item.span().end <= offset);
    items.get(position).filter(|item| item.span().contains(&offset)).map(|item| (position, *item))
}

/// Pairs each built item with a written one of the same name. Identical items are paired first.
fn counterparts<'w, T, Name: Hash + Eq>(
    built: &[T],
    written: &'w [T],
    name: impl Fn(&T) -> Name,
    is_alike: impl Fn(&T, &T) -> bool,
) -> Vec<Option<&'w T>> {
    let mut free: HashMap<_, Vec<_>> = written.iter().into_group_map_by(|item| name(item));
    let mut pairs = vec![None; built.len()];
    for must_be_alike in [true, false] {
        for (item, pair) in built.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            let Some(namesakes) = free.get_mut(&name(item)) else { continue };
            let found = namesakes.iter().position(|other| !must_be_alike || is_alike(item, other));
            *pair = found.map(|position| namesakes.remove(position));
        }
    }
    pairs
}
