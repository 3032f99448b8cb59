//! What an unread chart uses and makes, by `chart-objects.txt`, whose header describes the columns.

use std::sync::LazyLock;

use flux_render::Values;
use itertools::Itertools;
use krm_fn::Value;

use super::charts::{Names, Switch, rows_of};
use super::values::{is_off, is_on};
use crate::model::Requirement;

/// How charts say that their StorageClass is the default.
const DEFAULT_SWITCHES: [&str; 4] =
    ["isDefault", "isDefaultClass", "defaultClass", "defaultStorageClass"];
const TABLE: &str = include_str!("chart-objects.txt");

pub(super) struct Row {
    names: Names,
    pub(super) role: Role,
    pub(super) switch: Switch,
}

pub(super) enum Role {
    Uses(Requirement),
    UsesAtMost(Vec<Requirement>),
    HasNoPods,
    Makes(Object),
}

pub(super) struct Object {
    kind: &'static str,
    /// The path to the value that holds its name.
    named_by: Option<&'static str>,
    default: &'static str,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let parse = |line| Row::parse(line).unwrap_or_else(|| panic!("in chart-objects.txt: {line}"));
    rows_of(TABLE).map(parse).collect()
});

/// The rows for the chart `name` from `url`.
pub(super) fn of(name: &str, url: &str) -> impl Iterator<Item = &'static Row> {
    ROWS.iter().filter(move |row| row.names.matches(name, url) == Some(true))
}

impl Row {
    fn parse(line: &'static str) -> Option<Self> {
        let [names, role, what, switch, _source, _read] =
            line.split_whitespace().collect_array()?;
        let role = match (role, what.split_once('/')) {
            ("uses", _) => Role::Uses(what.parse().ok()?),
            ("at-most", None) => {
                Role::UsesAtMost(what.split(',').map(str::parse).try_collect().ok()?)
            }
            ("no-pods", None) => Role::HasNoPods,
            ("makes", Some((kind, name))) => {
                let (named_by, default) =
                    name.split_once('=').map_or((None, name), |(path, own)| (Some(path), own));
                Role::Makes(Object { kind, named_by, default })
            }
            _ => return None,
        };
        Some(Self { names: Names::parse(names), role, switch: Switch::parse(switch)? })
    }
}

impl Object {
    /// Those that a release with these values makes.
    pub(super) fn made_with(&self, values: &Values) -> Vec<Requirement> {
        let object = |name| Requirement::object(self.kind, "", name);
        // A value that was not read may replace the default.
        let by_default = || Vec::from_iter(values.is_complete.then(|| object(self.default)));
        let Some((path, key)) = self.named_by.and_then(|path| path.rsplit_once('.')) else {
            return vec![object(self.default)];
        };
        let (mut holders, mut is_listed) = (vec![&values.merged], false);
        for step in path.split('.') {
            let inner = holders.into_iter().filter_map(|own| own.get(step));
            holders = Vec::new();
            for value in inner {
                match value {
                    Value::List(items) => {
                        is_listed = true;
                        holders.extend(items);
                    }
                    _ => holders.push(value),
                }
            }
        }
        if holders.is_empty() && !is_listed {
            return by_default();
        }
        let mut made = Vec::new();
        for holder in holders.into_iter().filter(|own| !is_off(own)) {
            match holder.get(key).and_then(Value::text) {
                Some(name) => made.push(object(name)),
                None if is_listed => continue,
                None => made.extend(by_default()),
            }
            let is_default = DEFAULT_SWITCHES.iter().filter_map(|key| holder.get(key)).any(is_on);
            made.extend(is_default.then_some(Requirement::DefaultClass));
        }
        made
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_well_formed_and_says_where_it_was_read() {
        let ending =
            regex::Regex::new(r" [\w.-]+/[\w.-]+:\S+ +(\d+\.\d+\.\d+@)?[0-9a-f]{10}$").unwrap();
        assert_eq!(rows_of(TABLE).filter(|line| ending.is_match(line)).count(), ROWS.len());
    }
}
