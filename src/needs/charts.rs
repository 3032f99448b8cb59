//! The known charts of `charts.txt`, whose header describes the columns.

use std::sync::LazyLock;

use crate::model::Requirement;

/// One line.
pub(super) struct Chart {
    /// Each name, after the word that the URL of its source has to hold.
    names: Vec<(&'static str, &'static str)>,
    pub(super) apis: Switched<Api>,
    /// What its webhook admits.
    pub(super) admits: Switched<Api>,
    pub(super) drivers: Switched<&'static str>,
}

/// What a chart brings if its switch is on.
pub(super) struct Switched<T> {
    pub(super) items: Vec<T>,
    pub(super) switch: Switch,
}

pub(super) struct Api {
    pub(super) requirement: Requirement,
    /// The operator registers it, so no render shows it.
    pub(super) is_registered: bool,
}

/// What decides whether a chart installs something.
pub(super) struct Switch {
    pub(super) is_in_crds_folder: bool,
    /// Otherwise any one of the values is enough.
    pub(super) takes_all: bool,
    /// With none, it is always installed.
    pub(super) values: Vec<SwitchValue>,
}

pub(super) struct SwitchValue {
    pub(super) path: &'static str,
    /// What it has to be for that.
    pub(super) when: bool,
    pub(super) default: bool,
}

static CHARTS: LazyLock<Vec<Chart>> = LazyLock::new(|| {
    let lines = include_str!("charts.txt").lines();
    let lines = lines.filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    lines
        .map(|line| Chart::parse(line).unwrap_or_else(|| panic!("in charts.txt: {line}")))
        .collect()
});

/// The lines for a chart of this name, each with whether `url` shows that it is that maker's.
pub(super) fn named(name: &str, url: &str) -> impl Iterator<Item = (&'static Chart, bool)> {
    CHARTS.iter().filter_map(move |chart| {
        let namesakes = chart.names.iter().filter(|(_, known)| *known == name);
        Some((chart, namesakes.map(|(word, _)| url.contains(word)).max()?))
    })
}

/// The charts that can install an API group, and whose name alone tells them.
pub(super) fn names_of_charts_with(group: &str) -> impl Iterator<Item = &'static str> {
    let charts = CHARTS.iter().filter(move |chart| chart.has_group(group));
    let names = charts.flat_map(|chart| &chart.names);
    names.filter(|(word, _)| word.is_empty()).map(|(_, name)| *name)
}

impl Chart {
    pub(super) fn has_group(&self, group: &str) -> bool {
        let mut apis = self.apis.items.iter().map(|api| &api.requirement);
        apis.any(|api| matches!(api, Requirement::Api { group: own, .. } if own == group))
    }

    fn parse(line: &'static str) -> Option<Self> {
        let [names, groups, switch, webhook, drivers, checked] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let with_switch = |column: &'static str| column.split_once('@').unwrap_or((column, "-"));
        let ((admitted, webhook_switch), (drivers, driver_switch)) =
            (with_switch(webhook), with_switch(drivers));
        let names = names.split(',').map(|name| name.split_once(':').unwrap_or(("", name)));
        checked.contains(':').then_some(Self {
            names: names.collect(),
            apis: Switched { items: parse_apis(groups)?, switch: Switch::parse(switch)? },
            admits: Switched {
                items: parse_apis(admitted)?,
                switch: Switch::parse(webhook_switch)?,
            },
            drivers: Switched {
                items: items(drivers).collect(),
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

impl Switch {
    fn parse(column: &'static str) -> Option<Self> {
        let values = column.strip_prefix("crds/").unwrap_or(column).trim_start_matches([',', '-']);
        let value = |text: &'static str| {
            let (path, default) = text.trim_start_matches('!').split_once('=')?;
            Some(SwitchValue { path, when: !text.starts_with('!'), default: default.parse().ok()? })
        };
        Some(Self {
            is_in_crds_folder: column.starts_with("crds/"),
            takes_all: values.contains('&'),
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
    fn a_general_name_needs_its_makers_word() {
        let makers = |url| named("base", url).map(|(_, is_theirs)| is_theirs).collect::<Vec<_>>();
        assert_eq!(
            [makers("https://istio.example"), makers("https://other.example")],
            [[true], [false]]
        );
    }
}
