//! The env form: `sync-waveN=a,b` in a file, or as the data of a ConfigMap.

use std::sync::Arc;

use krm_fn::{Node, Source};
use serde_json::json;

use super::document::decode;
use super::invalid::invalid;
use super::selector::Selector;
use super::spec::{Spec, Wave};
use crate::error::Result;
use crate::model::{Site, parse_wave};
use crate::words::did_you_mean;

const PREFIX: &str = "sync-wave";
const SCALAR_FIELDS: [&str; 8] =
    ["defaultWave", "groupBy", "existing", "strict", "configMap", "crossKind", "gate", "needs"];
const LIST_FIELDS: [&str; 4] = ["annotations", "roots", "external", "ignore"];

/// The lines that are neither blank nor a comment, each with its offset.
pub(super) fn statements(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    let lines = text.split_inclusive(['\n', '\r']).map(move |line| {
        let statement = line.trim_start_matches('\u{feff}').trim_start();
        offset += line.len();
        (offset - statement.len(), statement.trim_end())
    });
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// Whether a file opens with `key=`, which no YAML config does.
pub(super) fn is_env(source: &Source) -> bool {
    let first = statements(source.text()).next().and_then(|(_, line)| line.split_once('='));
    source.name().ends_with(".env") || first.is_some_and(|(key, _)| !key.contains([':', '{', '#']))
}

pub(super) fn add_file(spec: &mut Spec, source: &Arc<Source>) -> Result<()> {
    for (offset, line) in statements(source.text()) {
        let site = Site::new(source, offset..offset + line.len());
        let Some((key, value)) = line.split_once('=') else {
            let help = "write `sync-waveN=name,name`, or start the line with `#`";
            Err(invalid("a line has no `=`", help, &site))?
        };
        let key =
            key.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(key);
        add(spec, key.trim(), value, &site)?;
    }
    Ok(())
}

pub(super) fn add_config_map(spec: &mut Spec, config_map: Node<'_>) -> Result<()> {
    let data = config_map.get("data").filter(|data| !data.is_null());
    if let Some(data) = data.filter(|data| !data.is_mapping()) {
        Err(invalid("`data` is not a mapping", "write `sync-waveN: name,name`", &Site::of(data)))?;
    }
    for (key, value) in data.map(Node::entries).unwrap_or_default() {
        let (site, key) = (Site::of(key), key.text().unwrap_or_default());
        let Some(text) = value.text().or(value.is_null().then_some("")) else {
            Err(invalid(format!("`{key}` is not text"), "separate names with commas", &site))?
        };
        if key.ends_with(".env") {
            // A generator with `files:` holds the whole file under its name.
            add_file(spec, &Arc::new(Source::new(key, text)))?;
        } else {
            add(spec, key, text, &site)?;
        }
    }
    Ok(())
}

fn add(spec: &mut Spec, key: &str, value: &str, site: &Site) -> Result<()> {
    let value = without_comment_or_quotes(value);
    let Some(number) = key
        .get(..PREFIX.len())
        .filter(|head| head.eq_ignore_ascii_case(PREFIX))
        .map(|_| &key[PREFIX.len()..])
    else {
        return set_field(spec, key, value, site);
    };
    let wave = parse_wave(number).map_err(|_| {
        invalid(
            format!("`{key}` does not end in a wave number"),
            "write it like `sync-wave3`",
            site,
        )
    })?;
    let members = selectors(value, site)?;
    match wave {
        0 => spec.roots.extend(members),
        _ => spec.waves.push(Wave { wave, members, ..Wave::default() }),
    }
    Ok(())
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(without_comment_or_quotes).filter(|item| !item.is_empty())
}

fn selectors(list: &str, site: &Site) -> Result<Vec<Selector>> {
    let read = |name: &str| match name.parse() {
        Ok(selector) => Ok(Selector { from_env: true, site: site.clone(), ..selector }),
        Err(message) => Err(invalid(message, "separate names with commas", site).into()),
    };
    items(list).map(read).collect()
}

/// kustomize leaves both in a ConfigMap that it makes from a file.
fn without_comment_or_quotes(value: &str) -> &str {
    let comment = value.match_indices('#').find(|(at, _)| value[..*at].ends_with([' ', '\t']));
    let value = value[..comment.map_or(value.len(), |(at, _)| at)].trim();
    let unquoted = |quote| {
        value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner: &&str| !inner.contains(quote))
    };
    unquoted('"').or(unquoted('\'')).unwrap_or(value).trim()
}

/// A scalar field is replaced, and a list is added to.
fn set_field(spec: &mut Spec, key: &str, value: &str, site: &Site) -> Result<()> {
    let fields = || SCALAR_FIELDS.into_iter().chain(LIST_FIELDS);
    let Some(field) = fields().find(|field| field.eq_ignore_ascii_case(key)) else {
        let help = did_you_mean(key, fields().chain(["sync-waveN"]));
        return Err(invalid(format!("unknown key `{key}`"), help, site).into());
    };
    let read = || -> Result<Spec> {
        let json = if LIST_FIELDS.contains(&field) { items(value).collect() } else { json!(value) };
        decode(json!({ field: json }), |_| site.clone())
    };
    match field {
        "annotations" => {
            spec.annotations.get_or_insert_default().extend(items(value).map(Into::into))
        }
        "roots" => spec.roots.extend(selectors(value, site)?),
        "external" => spec.external.extend(selectors(value, site)?),
        "ignore" => spec.ignore.extend(read()?.ignore),
        "defaultWave" => spec.default_wave = read()?.default_wave,
        "groupBy" => spec.group_by = read()?.group_by,
        "existing" => spec.existing = read()?.existing,
        "strict" => spec.strict = read()?.strict,
        "crossKind" => spec.cross_kind = read()?.cross_kind,
        "needs" => spec.needs = read()?.needs,
        "gate" => spec.gate = read()?.gate,
        _ => {
            spec.config_map = read()?.config_map;
            spec.config_map_site = site.clone();
        }
    }
    Ok(())
}
