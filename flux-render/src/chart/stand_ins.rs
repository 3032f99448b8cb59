//! Keeping the values of Secrets out of a render.
//!
//! Unlike kustomize, a chart looks at its values. So a stand-in keeps the type, the length and the
//! separators of its value, and what is no secret anyway stays as it is.

use std::sync::LazyLock;

use indexmap::IndexSet;
use krm_fn::Value;
use regex::Regex;

use super::files::ChartFiles;

/// A shorter value from `--var` is too often a part of ordinary words to be replaced inside them.
const MIN_REPLACED_INSIDE: usize = 6;
const SEPARATORS: &str = " \n.,:/-@=";

pub(super) struct StandIns<'a> {
    chart: &'a ChartFiles,
    /// Whether the repository shows a text as the name of an object or a folder.
    is_a_name: &'a dyn Fn(&str) -> bool,
    replaced: IndexSet<String>,
}

impl<'a> StandIns<'a> {
    pub(super) fn new(chart: &'a ChartFiles, is_a_name: &'a dyn Fn(&str) -> bool) -> Self {
        Self { chart, is_a_name, replaced: IndexSet::new() }
    }

    pub(super) fn has_replaced_any(&self) -> bool {
        !self.replaced.is_empty()
    }

    /// Replaces each scalar of values that came from a Secret.
    pub(super) fn replace_all(&mut self, values: &mut Value) {
        for_each_scalar(values, &mut |text| *text = self.stand_in_for(text));
    }

    /// Replaces the values from `--var`, wherever they have been substituted.
    pub(super) fn replace_given(&mut self, values: &mut Value, given: &[String]) {
        for_each_scalar(values, &mut |text| {
            for value in given {
                let is_in_it =
                    text == value || value.len() >= MIN_REPLACED_INSIDE && text.contains(value);
                if is_in_it && !(self.is_a_name)(text) {
                    *text = text.replace(value, &self.stand_in_for(value));
                }
            }
        });
    }

    fn stand_in_for(&mut self, text: &str) -> String {
        if self.is_public(text) {
            return text.to_owned();
        }
        // Different values get different letters, so that objects named after them stay apart.
        let number = self.replaced.insert_full(text.to_owned()).0;
        let letter = char::from(b"xzqjvwkh"[number % 8]);
        let is_a_number = text.parse::<f64>().is_ok();
        let replace = |next: char| match next {
            _ if SEPARATORS.contains(next) => next,
            _ if is_a_number => '1',
            _ => letter,
        };
        text.chars().map(replace).collect()
    }

    /// A switch, a version, a name, or a word of the chart's own, which a template may compare with.
    fn is_public(&self, text: &str) -> bool {
        static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)^(|0|null|true|false|yes|no|on|off|y|n|v?\d{1,3}(\.\d{1,3}){1,2})$")
                .expect("the pattern is valid")
        });
        let has_the_word = |file: &str| {
            file.match_indices(text).any(|(at, _)| {
                !file[..at].ends_with(char::is_alphanumeric)
                    && !file[at + text.len()..].starts_with(char::is_alphanumeric)
            })
        };
        let mut files = self.chart.by_path.values().filter_map(|bytes| str::from_utf8(bytes).ok());
        HARMLESS.is_match(text) || (self.is_a_name)(text) || files.any(has_the_word)
    }
}

/// But for the `apiVersion` and `kind` of objects that the values hold whole.
fn for_each_scalar(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::Text(text) | Value::Plain(text) => change(text),
        Value::List(items) => items.iter_mut().for_each(|item| for_each_scalar(item, change)),
        Value::Map(fields) => {
            let others = fields.iter_mut().filter(|(key, _)| key != "apiVersion" && key != "kind");
            others.for_each(|(_, inner)| for_each_scalar(inner, change));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_decides_a_render_stays_and_all_else_keeps_only_its_shape() {
        let mut chart = ChartFiles::default();
        chart
            .by_path
            .insert("templates/a".into(), br#"eq .Values.mode "cluster" zebras"#[..].into());
        let mut stand_ins = StandIns::new(&chart, &|text| text == "fast");
        let public =
            json!({"on": true, "mode": "cluster", "class": "fast", "tag": "v1.2.3", "kind": "A"});
        let mut values = json!([public, "zebra", "me:p4$$@db", 5432, "zebra"]).into();
        stand_ins.replace_all(&mut values);
        assert_eq!(values, json!([public, "xxxxx", "zz:zzzz@zz", 1111, "xxxxx"]).into());

        let mut values = json!(["to/crossing", "ab", "abc"]).into();
        stand_ins.replace_given(&mut values, &["crossing".into(), "ab".into()]);
        assert_eq!(values, json!(["to/jjjjjjjj", "vv", "abc"]).into());
    }
}
