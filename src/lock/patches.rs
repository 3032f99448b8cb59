//! Choosing the patches that set one field in one folder.
//!
//! A target matches an object's original or current name and namespace, so it can hit bystanders.
//! The last patch to hit an object decides its list, so patches are chosen from the last to the first.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use krm_fn::Value;

use crate::model::{Id, Key};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Patched {
    Field(Key),
    /// A mark that shows which objects a target hits. No lock on disk has one.
    Probe(usize),
}

/// One field of an object in one of the folder's builds.
#[derive(Debug, Clone)]
pub(super) struct FieldChange {
    /// The object's id as patches see it.
    pub(super) id: Id,
    /// Before substitution, and without a lock in this folder. `None` is no such key.
    pub(super) current: Option<Value>,
    pub(super) wanted: Option<Value>,
    /// For each wanted dependency, why it is there, where a reader could not tell.
    pub(super) notes: Vec<Option<String>>,
}

/// Sets one field of objects that share a kind and a namespace.
#[derive(Debug, Clone)]
pub(crate) struct Patch {
    pub(super) targets: Vec<Id>,
    pub(super) field: Patched,
    pub(super) value: Option<Value>,
    pub(super) notes: Vec<Option<String>>,
    /// The patches of one round can run in any order.
    pub(super) round: usize,
}

/// For each target, the places of the subjects that it matches.
pub(super) type Hits = BTreeMap<Id, Vec<usize>>;

/// The places of two subjects that need different lists, and that no target tells apart.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Inseparable(pub(super) usize, pub(super) usize);

pub(super) const PROBE: &str = "syncwaves-hit-";

impl Patched {
    pub(super) fn pointer(self) -> String {
        match self {
            Self::Probe(number) => format!("/{PROBE}{number}"),
            Self::Field(key) => format!("/spec/{}", key.name()),
        }
    }
}

impl Patch {
    /// No two in a lock have the same.
    pub(super) fn name(&self) -> String {
        let object = format!("{}/{}", self.targets[0].kind, self.targets[0].path());
        match self.field {
            Patched::Field(Key::DependsOn) | Patched::Probe(_) => object,
            Patched::Field(key) => format!("{object}/{}", key.name()),
        }
    }

    /// kustomize reads the name and the namespace as regular expressions.
    pub(super) fn target(&self) -> Value {
        let first = &self.targets[0];
        let names = self.targets.iter().map(|target| literal(&target.name)).join("|");
        let names = if self.targets.len() > 1 { format!("({names})") } else { names };
        let mut target = Value::map([
            ("group", first.kind.group().into()),
            ("kind", first.kind.name().into()),
            ("name", names.into()),
        ]);
        if let Some(namespace) = first.namespace() {
            target.insert("namespace", literal(namespace).into());
        }
        target
    }
}

/// Go's `regexp.QuoteMeta`. The `regex` crate would also escape every dash.
fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for next in text.chars() {
        if r"\.+*?()|[]{}^$".contains(next) {
            escaped.push('\\');
        }
        escaped.push(next);
    }
    escaped
}

/// The hits where no object was renamed or moved.
pub(super) fn direct_hits<'a>(ids: impl Iterator<Item = &'a Id>) -> Hits {
    let mut hits = Hits::new();
    for (place, id) in ids.enumerate() {
        hits.entry(id.clone()).or_default().push(place);
    }
    hits
}

/// The patches in order, each with one target.
pub(super) fn solve(
    field: Patched,
    subjects: &[FieldChange],
    hits: &Hits,
) -> Result<Vec<Patch>, Inseparable> {
    let mut lists = subjects.iter().map(|subject| &subject.current).collect_vec();
    let mut patches = Vec::new();
    for (round, targets) in rounds_from_last(subjects, hits).into_iter().rev().enumerate() {
        for (target, decided) in targets {
            let FieldChange { wanted, notes, .. } = &subjects[decided[0]];
            if decided.iter().all(|subject| lists[*subject] == wanted) {
                continue;
            }
            hits[target].iter().for_each(|subject| lists[*subject] = wanted);
            let (value, notes) = (wanted.clone(), notes.clone());
            patches.push(Patch { targets: vec![target.clone()], field, value, notes, round });
        }
    }
    let Some(wrong) =
        lists.iter().zip(subjects).position(|(list, subject)| **list != subject.wanted)
    else {
        return Ok(patches);
    };
    let mut hit_with_it = hits.values().filter(|hit| hit.contains(&wrong)).flatten().copied();
    let other = hit_with_it.find(|other| subjects[*other].wanted != subjects[wrong].wanted);
    Err(Inseparable(wrong, other.unwrap_or(wrong)))
}

/// Each target with the subjects whose list it decides. It can go in a round once all that it hits
/// either want one list or are set right by a later patch.
fn rounds_from_last<'a>(
    subjects: &[FieldChange],
    hits: &'a Hits,
) -> Vec<Vec<(&'a Id, Vec<usize>)>> {
    let mut is_decided = vec![false; subjects.len()];
    let mut rounds = Vec::new();
    loop {
        let mut round = Vec::new();
        for (target, hit) in hits {
            let open = hit.iter().copied().filter(|subject| !is_decided[*subject]).collect_vec();
            if open.iter().map(|subject| &subjects[*subject].wanted).all_equal_value().is_ok() {
                round.push((target, open));
            }
        }
        if round.is_empty() {
            return rounds;
        }
        round.iter().flat_map(|(_, open)| open).for_each(|subject| is_decided[*subject] = true);
        rounds.push(round);
    }
}

/// The same result from as few patches as can give it.
pub(super) fn shared(patches: &[Patch]) -> Vec<Patch> {
    let mut alike = IndexMap::<_, Patch>::new();
    for patch in patches {
        let first = &patch.targets[0];
        let key =
            (patch.field, patch.round, first.kind, &first.namespace, &patch.value, &patch.notes);
        let joined =
            alike.entry(key).or_insert_with(|| Patch { targets: Vec::new(), ..patch.clone() });
        joined.targets.extend(patch.targets.iter().cloned());
    }
    alike.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use flux_render::manifest::Kind;

    /// Each object has a name, the dependency that it wants, and the places of all that its target hits.
    fn order(objects: &[(&str, Option<&str>, &[usize])]) -> Result<Vec<String>, Inseparable> {
        let id = |name| Id::new(Kind::HelmRelease, "", name);
        let subject = |(name, dependency, _): &(_, Option<&str>, _)| FieldChange {
            id: id(*name),
            current: None,
            wanted: dependency.map(|dependency| Value::List(vec![dependency.into()])),
            notes: Vec::new(),
        };
        let hits = objects.iter().map(|(name, _, hit)| (id(name), hit.to_vec())).collect();
        let patches = solve(
            Patched::Field(Key::DependsOn),
            &objects.iter().map(subject).collect_vec(),
            &hits,
        )?;
        Ok(patches.iter().map(|patch| patch.targets[0].path()).collect())
    }

    #[test]
    fn a_bystander_is_set_right_afterwards() {
        assert_eq!(order(&[("z", Some("x"), &[0, 1]), ("a", None, &[1])]).unwrap(), ["z", "a"]);
        assert_eq!(order(&[("z", Some("x"), &[0]), ("a", None, &[1])]).unwrap(), ["z"]);
    }

    #[test]
    fn objects_that_every_target_hits_together_must_agree() {
        let both = &[0, 1][..];
        assert_eq!(
            order(&[("a", Some("x"), both), ("b", Some("y"), both)]),
            Err(Inseparable(0, 1))
        );
    }
}
