//! The values of a release, merged as helm-controller merges them.

use indexmap::IndexMap;
use krm_fn::{Fields, Node, Source, Stream, Value};

use super::stand_ins::StandIns;
use crate::manifest::{ReleaseSpec, SettingsRef, SourceRef, spec_of};
use crate::render::{Neighbours, Resource};
use crate::substitute::{is_filled_elsewhere, text_in};

/// For a value of which only the place is known. A chart may fail if nothing stands there.
const UNKNOWN: &str = "${unknown}";

/// What a release gives its chart.
#[derive(Debug, Clone)]
pub struct Values {
    /// It may hold the values of Secrets.
    pub merged: Value,
    /// Whether all that it takes values from could be read.
    pub is_complete: bool,
    /// Whether any of it came from a Secret.
    is_from_a_secret: bool,
    /// The values in it that came from `--var`, and may be a Secret's.
    given: Vec<String>,
}

impl Values {
    /// `cluster` is where the release runs.
    pub fn of(release: &Resource, cluster: &Neighbours<'_>) -> Self {
        Self::read(release, cluster, &mut |_| {})
    }

    /// Whether it has to be read again [with stand-ins](Self::with_stand_ins) for a render.
    pub(super) fn may_hold_secret(&self) -> bool {
        self.is_from_a_secret || !self.given.is_empty()
    }

    pub(super) fn with_stand_ins(
        release: &Resource,
        cluster: &Neighbours<'_>,
        stand_ins: &mut StandIns<'_>,
    ) -> Self {
        let mut values = Self::read(release, cluster, &mut |secret| stand_ins.replace_all(secret));
        stand_ins.replace_given(&mut values.merged, &values.given);
        values
    }

    /// `on_secret` may change what a Secret gives, before that is merged with the rest.
    fn read(
        release: &Resource,
        cluster: &Neighbours<'_>,
        on_secret: &mut dyn FnMut(&mut Value),
    ) -> Self {
        let copy = |node| Value::copy_of(node).ok().filter(|_| Node::is_mapping(node));
        let nothing = || Value::Map(Vec::new());
        let mut inline =
            release.item().at(&["spec", "values"]).and_then(copy).unwrap_or_else(nothing);
        let given = release.secrets.clone();
        let mut values = Self {
            merged: nothing(),
            is_complete: !release.is_of_a_chart(),
            is_from_a_secret: false,
            given,
        };
        for reference in spec_of::<ReleaseSpec>(release.item()).values_from {
            let name = SourceRef::new(&reference.kind, release.header().namespace, &reference.name);
            let settings = cluster.find(&name).filter(|own| !is_filled_elsewhere(own.item()));
            // What no manifest shows may be made in the cluster, even if it is optional.
            let Some(mut value) = settings.and_then(|own| values.take_from(own, &reference)) else {
                values.is_complete = false;
                if reference.target_path.is_some() && !reference.optional {
                    values.add(UNKNOWN.into(), &reference, &mut inline);
                }
                continue;
            };
            if reference.kind == "Secret" {
                values.is_from_a_secret = true;
                on_secret(&mut value);
            }
            values.add(value, &reference, &mut inline);
        }
        merge(&mut values.merged, inline);
        values
    }

    /// The value at a dotted path, unless it is null.
    pub fn get(&self, path: &str) -> Option<&Value> {
        let found = path.split('.').try_fold(&self.merged, |value, key| value.get(key));
        found.filter(|value| **value != Value::Plain("null".into()))
    }

    /// Whether any of it is not known. Such a value stays `${NAME}`, or encrypted.
    pub(super) fn is_a_guess(&self, release: &Resource) -> bool {
        let is_unknown = |text: &str| {
            text.starts_with("ENC[") || text.contains("${") && release.has_open_variables
        };
        !self.is_complete || texts_in(&self.merged).into_iter().any(is_unknown)
    }

    /// What one item of `valuesFrom` finds in its ConfigMap or Secret, if that can be read.
    fn take_from(&mut self, settings: &Resource, reference: &SettingsRef) -> Option<Value> {
        let key = reference.values_key.as_deref().unwrap_or("values.yaml");
        let text = text_in(settings.item(), key).filter(|text| !text.starts_with("ENC["))?;
        self.given.extend(settings.secrets.iter().cloned());
        self.is_complete &= !(settings.has_open_variables && text.contains("${"));
        match reference.target_path {
            Some(_) => Some(typed(&text, reference.literal)),
            None => parse(&text),
        }
    }

    fn add(&mut self, value: Value, reference: &SettingsRef, inline: &mut Value) {
        let Some(path) = reference.target_path.as_deref().map(steps_of) else {
            return merge(&mut self.merged, value);
        };
        if wins_over_inline(&self.merged, inline, &path) {
            set(inline, &path, value.clone());
        }
        merge(&mut self.merged, inline.clone());
        set(&mut self.merged, &path, value);
    }
}

/// Whether a `targetPath` wins over the inline values. The controller merges those in first, and
/// shares with them each mapping that only they have. A path inside such a mapping is therefore set
/// in the inline values too.
fn wins_over_inline(merged: &Value, inline: &Value, path: &[String]) -> bool {
    let [step, rest @ ..] = path else { return false };
    match (merged.get(step), inline.get(step)) {
        _ if rest.is_empty() => false,
        (Some(merged @ Value::Map(_)), Some(inline @ Value::Map(_))) => {
            wins_over_inline(merged, inline, rest)
        }
        (_, inline) => matches!(inline, Some(Value::Map(_) | Value::List(_))),
    }
}

fn parse(text: &str) -> Option<Value> {
    let stream = Stream::parse(Source::new("values", text), &Fields::all()).ok()?;
    let Some(top) = stream.documents().next() else { return Some(Value::Map(Vec::new())) };
    Value::copy_of(top).ok().filter(|_| top.is_mapping())
}

/// Mappings are joined, and anything else is replaced.
pub(super) fn merge(base: &mut Value, over: Value) {
    match (&mut *base, over) {
        (Value::Map(entries), Value::Map(fields)) => {
            let mut by_key: IndexMap<_, _> = entries.drain(..).collect();
            for (key, value) in fields {
                merge(by_key.entry(key).or_insert(Value::Plain("null".into())), value);
            }
            entries.extend(by_key);
        }
        (_, over) => *base = over,
    }
}

/// As `helm --set` reads it.
fn typed(text: &str, is_literal: bool) -> Value {
    let is_quoted =
        ['\'', '"'].iter().any(|quote| text.starts_with(*quote) && text.ends_with(*quote));
    let lower = text.to_lowercase();
    let is_integer = text.parse::<i64>().is_ok() && (text == "0" || !text.starts_with('0'));
    match text.strip_prefix('{').and_then(|list| list.strip_suffix('}')) {
        _ if is_literal => text.into(),
        _ if is_quoted => text.trim_matches(['\'', '"']).into(),
        Some(list) => {
            // Lists do not nest.
            Value::List(list.split(',').map(|item| typed(item, item.starts_with('{'))).collect())
        }
        None if is_integer || ["true", "false", "null"].contains(&&*lower) => Value::Plain(lower),
        None => text.into(),
    }
}

/// `a.b\.c[0]` is `a`, `b.c` and `[0]`.
fn steps_of(path: &str) -> Vec<String> {
    // The API server takes no path of over 250 characters, and `set` calls itself for each step.
    const MAX_STEPS: usize = 250;
    let marked = path.replace("\\.", "\0").replace('[', ".[");
    marked.splitn(MAX_STEPS, '.').map(|step| step.replace('\0', ".")).collect()
}

fn set(place: &mut Value, path: &[String], value: Value) {
    const MAX_INDEX: usize = 1 << 16;
    let Some((step, rest)) = path.split_first() else { return *place = value };
    let index = step.strip_prefix('[').and_then(|index| index.strip_suffix(']')?.parse().ok());
    let null = || Value::Plain("null".into());
    match index.filter(|index: &usize| *index <= MAX_INDEX) {
        Some(index) => {
            let mut items = place.items().to_vec();
            items.resize_with(items.len().max(index + 1), null);
            set(&mut items[index], rest, value);
            *place = Value::List(items);
        }
        None => {
            let mut inner = place.remove(step).unwrap_or_else(null);
            set(&mut inner, rest, value);
            place.insert(step, inner);
        }
    }
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Text(text) | Value::Plain(text) => vec![text],
        Value::List(items) => items.iter().flat_map(texts_in).collect(),
        Value::Map(fields) => fields.iter().flat_map(|(_, value)| texts_in(value)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_path_is_set_as_helm_would() {
        for (path, text, expected) in [
            ("a.c", "TRUE", "{a: {b: 1, c: true}}"),
            ("a.b.c", "'true'", "{a: {b: {c: \"true\"}}}"),
            (r"d\.e[1].f", "010", "{a: {b: 1}, d.e: [null, {f: \"010\"}]}"),
            ("a", "{1,x}", "{a: [1, x]}"),
        ] {
            let mut values = parse("a: {b: 1}").unwrap();
            set(&mut values, &steps_of(path), typed(text, false));
            assert_eq!(values.to_flow(), expected);
        }
    }

    #[test]
    fn neither_a_path_nor_a_list_nests_without_bound() {
        assert_eq!(steps_of(&"a.".repeat(100_000)).len(), 250);
        assert_eq!(typed("{{{a}}}", false), Value::List(vec!["{{a}}".into()]));
    }

    #[test]
    fn a_target_path_wins_where_only_the_inline_values_have_its_parent() {
        let inline = parse("{top: 1, a: {b: {c: 1}}}").unwrap();
        for (earlier, path, wins) in [
            ("{}", "top", false),
            ("{}", "a.b", true),
            ("a: {}", "a.b.c", true),
            ("a: {b: {}}", "a.b.c", false),
        ] {
            assert_eq!(
                wins_over_inline(&parse(earlier).unwrap(), &inline, &steps_of(path)),
                wins,
                "{path}"
            );
        }
    }
}
