//! What a HelmRelease needs to install, and what it provides once it is ready.

use krm_fn::{Fields, Node, Source, Stream};

use super::charts::{self, Switch};
use super::{Lookup, list, namespace_of, source_of, text};
use crate::flux::{Kind, Phase, Provision, Resource, Thing};

pub(super) fn read(resource: &mut Resource, item: Node<'_>, lookup: &Lookup<'_>) {
    // With a `kubeConfig` it installs into another cluster.
    let Some(spec) =
        item.get("spec").filter(|it| !it.get("kubeConfig").is_some_and(Node::is_mapping))
    else {
        return;
    };
    let namespace = |field| Thing::Namespace(text(spec, &[field]).to_owned());
    let (target, storage) = (namespace("targetNamespace"), namespace("storageNamespace"));
    if storage != target {
        resource.need(storage, Phase::Reconcile);
    }
    if !spec.at(&["install", "createNamespace"]).is_some_and(Node::is_true) {
        let known = resource.needs.len();
        resource.need(target, Phase::Reconcile);
        resource.needs[known..].iter_mut().for_each(|need| need.stalls = !is_retried(spec, lookup));
    } else {
        resource.provides.push(Provision {
            thing: target,
            phase: Phase::Reconcile,
            is_guess: false,
        });
    }

    let (name, url) = chart_of(item, lookup);
    let values = Values::of(item, lookup);
    let mut is_known = false;
    for (chart, is_this_makers) in charts::named(&name, &url) {
        is_known |= is_this_makers;
        let is_on = values.turn_on(&chart.switch, spec);
        if is_on != Some(false) {
            let is_guess = is_on.is_none() || !is_this_makers;
            let provision = |thing: &Thing| Provision {
                thing: thing.clone(),
                phase: Phase::Reconcile,
                is_guess,
            };
            resource.provides.extend(chart.provides.iter().map(provision));
        }
    }
    resource.unknown_chart = (!is_known).then_some(name);
}

/// Whether Flux goes on trying after a failed install.
fn is_retried(spec: Node<'_>, lookup: &Lookup<'_>) -> bool {
    let by_default = lookup.controllers.of(Kind::HelmRelease).retries_on_failure;
    let retries = |action| {
        spec.text_at(&[action, "strategy", "name"]).map_or(by_default, |it| it == "RetryOnFailure")
    };
    text(spec, &["install", "remediation", "retries"]).starts_with('-')
        || retries("install") && retries("upgrade")
}

/// The name of its chart, and in lower case all that tells where that comes from.
fn chart_of(item: Node<'_>, lookup: &Lookup<'_>) -> (String, String) {
    let mut chart = item.text_at(&["spec", "chart", "spec", "chart"]);
    let mut source = source_of(item).unwrap_or_default();
    if let (["HelmChart", ..], Some(&helm_chart)) = (source, lookup.objects.get(&source)) {
        chart = helm_chart.text_at(&["spec", "chart"]);
        source = source_of(helm_chart).unwrap_or_default();
    }
    let url = lookup.objects.get(&source).and_then(|source| source.text_at(&["spec", "url"]));
    // A source that was not seen is mostly named after its chart.
    let path = chart.or(url).unwrap_or(source[2]).trim_end_matches('/');
    let name = path.rsplit('/').next().unwrap_or(path).to_owned();
    (name, format!("{} {}", url.unwrap_or_default(), source[2]).to_lowercase())
}

/// The values of a release, the strongest first.
struct Values<'a> {
    inline: Option<Node<'a>>,
    /// Its `valuesFrom`. One that cannot be read is none.
    files: Vec<Option<Stream>>,
}

impl<'a> Values<'a> {
    fn of(item: Node<'a>, lookup: &Lookup<'_>) -> Self {
        let file = |reference: Node<'_>| {
            let key = [text(reference, &["kind"]), namespace_of(item), text(reference, &["name"])];
            let key_in_it = reference.text_at(&["valuesKey"]).unwrap_or("values.yaml");
            let values = lookup.objects.get(&key).filter(|_| key[0] == "ConfigMap")?;
            let values = Source::new("values", values.text_at(&["data", key_in_it])?);
            Stream::parse(values, &Fields::all()).ok()
        };
        let whole_files =
            list(item, &["spec", "valuesFrom"]).filter(|it| it.get("targetPath").is_none());
        let mut files: Vec<_> = whole_files.map(file).collect();
        files.reverse();
        Self { inline: item.at(&["spec", "values"]), files }
    }

    /// Whether the CRDs are installed, if that can be told.
    fn turn_on(&self, switch: &Switch, spec: Node<'_>) -> Option<bool> {
        let skips_folder = text(spec, &["install", "crds"]) == "Skip"
            || spec.at(&["install", "skipCRDs"]).is_some_and(Node::is_true);
        // Many charts once had this name for their switch.
        let is_off_by_old_name = switch.values.iter().all(|value| value.path != "installCRDs")
            && self.get("installCRDs").is_some_and(|it| it.text() == Some("false"));
        if switch.is_in_crds_folder && skips_folder || is_off_by_old_name {
            return Some(false);
        }
        let mut answer = Some(switch.values.is_empty());
        for value in &switch.values {
            match self.get(value.path) {
                Some(set) if set.text().is_some_and(|text| text.contains("${")) => answer = None,
                Some(set) if (set.is_true() || set.text() == Some("true")) == value.when => {
                    return Some(true);
                }
                Some(_) => {}
                None if value.default == value.when => return Some(true),
                None if self.files.iter().any(Option::is_none) => answer = None,
                None => {}
            }
        }
        answer
    }

    fn get(&self, dotted: &str) -> Option<Node<'_>> {
        let path: Vec<_> = dotted.split('.').collect();
        let files = self.files.iter().flatten().filter_map(|file| file.documents().next());
        self.inline
            .into_iter()
            .chain(files)
            .find_map(|values| values.at(&path).filter(|it| !it.is_null()))
    }
}
