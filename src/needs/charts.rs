//! The known charts of `charts.txt`, whose header describes the columns.

use std::sync::LazyLock;

use super::chart_version::Versions;
use crate::model::Requirement;

/// One line of `charts.txt`.
pub(super) struct Chart {
    names: Names,
    /// The versions of the chart that the line holds for.
    pub(super) versions: Versions,
    pub(super) apis: Switched<Api>,
    /// The kinds that its webhook covers.
    pub(super) webhook: Switched<Api>,
    pub(super) drivers: Switched<Driver>,
}

/// Pairs of a word that the source's URL has to contain, and a name of the chart.
pub(super) struct Names(Vec<(&'static str, &'static str)>);

/// What a chart installs if its switch is on.
pub(super) struct Switched<T> {
    pub(super) items: Vec<T>,
    pub(super) switch: Switch,
}

pub(super) struct Api {
    pub(super) requirement: Requirement,
    /// The operator registers it, so no render shows it.
    pub(super) is_registered: bool,
}

pub(super) struct Driver {
    /// The value by which a release gives it another name.
    pub(super) named_by: Option<&'static str>,
    pub(super) name: &'static str,
}

/// The part of a chart that installs something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Templates,
    CrdsFolder,
    /// A Job that runs as a hook of the install. A render shows the Job, and not what it applies.
    Hook,
}

/// What decides whether a chart installs something.
pub(super) struct Switch {
    pub(super) part: Part,
    /// Whether all of the values have to be on. Otherwise one is enough.
    pub(super) needs_all: bool,
    /// If there are none, the switch is always on.
    pub(super) values: Vec<SwitchValue>,
}

pub(super) struct SwitchValue {
    pub(super) path: &'static str,
    /// The setting that turns the switch on.
    pub(super) on_when: bool,
    pub(super) default: bool,
}

/// The lines of a table, without its comments and blank lines.
pub(crate) fn rows_of(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
}

fn lines() -> impl Iterator<Item = &'static str> {
    rows_of(include_str!("charts.txt"))
}

static CHARTS: LazyLock<Vec<Chart>> = LazyLock::new(|| {
    lines()
        .map(|line| Chart::parse(line).unwrap_or_else(|| panic!("in charts.txt: {line}")))
        .collect()
});

/// The lines for charts of this name, each with whether `url` matches that line's publisher.
pub(super) fn named(name: &str, url: &str) -> impl Iterator<Item = (&'static Chart, bool)> {
    CHARTS.iter().filter_map(move |chart| Some((chart, chart.names.matches(name, url)?)))
}

/// The API groups that any publisher's chart of this name can install.
pub(crate) fn groups_of_chart(name: &str) -> impl Iterator<Item = Requirement> {
    named(name, "").flat_map(|(chart, _)| &chart.apis.items).map(|api| api.requirement.whole())
}

impl Names {
    pub(super) fn parse(column: &'static str) -> Self {
        Self(column.split(',').map(|name| name.split_once(':').unwrap_or(("", name))).collect())
    }

    /// If `name` is among them, whether `url` is that of its publisher.
    pub(super) fn matches(&self, name: &str, url: &str) -> Option<bool> {
        self.0.iter().filter(|(_, known)| *known == name).map(|(word, _)| url.contains(word)).max()
    }
}

/// The charts that can install an API group, if they are known by their name alone.
pub(super) fn names_of_charts_with(group: &str) -> impl Iterator<Item = &'static str> {
    let charts = CHARTS.iter().filter(move |chart| chart.has_group(group));
    let names = charts.flat_map(|chart| &chart.names.0);
    names.filter(|(word, _)| word.is_empty()).map(|(_, name)| *name)
}

impl Chart {
    pub(super) fn has_group(&self, group: &str) -> bool {
        let mut apis = self.apis.items.iter().map(|api| &api.requirement);
        apis.any(|api| matches!(api, Requirement::Api { group: provided, .. } if provided == group))
    }

    fn parse(line: &'static str) -> Option<Self> {
        let [names, versions, groups, switch, webhook, drivers, _source, _read] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let with_switch = |column: &'static str| column.split_once('@').unwrap_or((column, "-"));
        let ((covered, webhook_switch), (drivers, driver_switch)) =
            (with_switch(webhook), with_switch(drivers));
        Some(Self {
            names: Names::parse(names),
            versions: Versions::parse(versions)?,
            apis: Switched { items: parse_apis(groups)?, switch: Switch::parse(switch)? },
            webhook: Switched {
                items: parse_apis(covered)?,
                switch: Switch::parse(webhook_switch)?,
            },
            drivers: Switched {
                items: items(drivers).map(Driver::parse).collect(),
                switch: Switch::parse(driver_switch)?,
            },
        })
    }
}

fn items(column: &'static str) -> impl Iterator<Item = &'static str> {
    column.split(',').filter(|item| *item != "-")
}

fn parse_apis(column: &'static str) -> Option<Vec<Api>> {
    let mut apis = Vec::new();
    for item in items(column) {
        let (group, is_registered) = (item.trim_start_matches('~'), item.starts_with('~'));
        let requirements = match group.split_once('/') {
            Some((group, kinds)) => {
                kinds.split('+').map(|kind| Requirement::api(group, kind)).collect()
            }
            None => vec![group.parse().ok()?],
        };
        apis.extend(requirements.into_iter().map(|requirement| Api { requirement, is_registered }));
    }
    Some(apis)
}

impl Driver {
    fn parse(item: &'static str) -> Self {
        match item.split_once('=') {
            Some((path, name)) => Self { named_by: Some(path), name },
            None => Self { named_by: None, name: item },
        }
    }
}

impl Switch {
    pub(super) fn parse(column: &'static str) -> Option<Self> {
        let (part, values) = match column.split_once('/') {
            Some(("crds", values)) => (Part::CrdsFolder, values),
            Some(("hook", values)) => (Part::Hook, values),
            Some(_) => return None,
            None => (Part::Templates, column),
        };
        let values = values.trim_start_matches([',', '-']);
        let value = |text: &'static str| {
            let (path, default) = text.trim_start_matches('!').split_once('=')?;
            Some(SwitchValue {
                path,
                on_when: !text.starts_with('!'),
                default: default.parse().ok()?,
            })
        };
        Some(Self {
            part,
            needs_all: values.contains('&'),
            values: values.split_terminator(['|', '&']).map(value).collect::<Option<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_well_formed() {
        assert!(CHARTS.len() >= 80);
        for requirement in
            CHARTS.iter().flat_map(|chart| &chart.apis.items).map(|api| &api.requirement)
        {
            let Requirement::Api { group, .. } = requirement else {
                panic!("{requirement} is no API group")
            };
            assert!(!crate::needs::built_in::has_group(group), "{group} is built in");
        }
    }

    #[test]
    fn every_line_says_where_and_at_which_version_it_was_read() {
        let ending = r" [\w.-]+/[\w.-]+:\S+ +(?:(\d+\.\d+\.\d+)@)?[0-9a-f]{10}$";
        let ending = regex::Regex::new(ending).unwrap();
        for (line, chart) in lines().zip(&*CHARTS) {
            let read = ending.captures(line).unwrap_or_else(|| panic!("no source in: {line}"));
            let holds = chart
                .versions
                .include(read.get(1).and_then(|read| Versions::allowed_by(read.as_str())));
            assert_eq!(holds, Some(true), "read at a version that it is not for: {line}");
        }
    }

    #[test]
    fn a_general_name_matches_only_with_its_publishers_url() {
        let publishers = |url| named("base", url).map(|(_, is_match)| is_match).collect::<Vec<_>>();
        assert_eq!(
            [publishers("https://istio.example"), publishers("https://other.example")],
            [[true; 2], [false; 2]]
        );
    }
}
