//! The env form: `sync-waveN=a,b` in a file, or as the data of a ConfigMap.

use std::sync::Arc;

use krm_fn::{Node, Source};

use super::document::decode;
use super::{Config, Selector, Spec, Wave, invalid};
use crate::error::Result;
use crate::finding::Site;
use crate::flux::parse_wave;
use crate::words::did_you_mean;

const PREFIX: &str = "sync-wave";
const SCALAR_FIELDS: [&str; 6] =
    ["defaultWave", "groupBy", "existing", "strict", "configMap", "crossKind"];

/// The lines that say something, each with its offset.
fn statements(text: &str) -> impl Iterator<Item = (usize, &str)> {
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

pub(super) fn add_file(config: &mut Config, source: &Arc<Source>) -> Result<()> {
    for (offset, line) in statements(source.text()) {
        let site = Site::new(source, offset..offset + line.len());
        let Some((key, value)) = line.split_once('=') else {
            return Err(invalid(
                "a line has no `=`",
                "write `sync-waveN=name,name`, or start the line with `#`",
                &site,
            ));
        };
        let key =
            key.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(key);
        add(config, key.trim(), value, &site)?;
    }
    Ok(())
}

pub(super) fn add_config_map(config: &mut Config, config_map: Node<'_>) -> Result<()> {
    let data = config_map.get("data").filter(|data| !data.is_null());
    if let Some(data) = data.filter(|data| !data.is_mapping()) {
        return Err(invalid(
            "`data` is not a mapping",
            "write `sync-waveN: name,name`",
            &Site::of(data),
        ));
    }
    for (key, value) in data.map(Node::entries).unwrap_or_default() {
        let (site, key) = (Site::of(key), key.text().unwrap_or_default());
        let Some(text) = value.text().or(value.is_null().then_some("")) else {
            return Err(invalid(
                format!("`{key}` is not text"),
                "separate names with commas",
                &site,
            ));
        };
        if key.ends_with(".env") {
            // A generator with `files:` holds the whole file under its name.
            add_file(config, &Arc::new(Source::new(key, text)))?;
        } else {
            add(config, key, text, &site)?;
        }
    }
    Ok(())
}

fn add(config: &mut Config, key: &str, value: &str, site: &Site) -> Result<()> {
    let value = bare(value);
    let Some(number) = key
        .get(..PREFIX.len())
        .filter(|head| head.eq_ignore_ascii_case(PREFIX))
        .map(|_| &key[PREFIX.len()..])
    else {
        return set_field(&mut config.spec, key, value, site);
    };
    let wave = parse_wave(number).map_err(|_| {
        invalid(format!("`{key}` does not end in a wave"), "write it like `sync-wave3`", site)
    })?;
    let mut members = Vec::new();
    for name in value.split(',').map(bare).filter(|name| !name.is_empty()) {
        let selector: Selector = name
            .parse()
            .map_err(|message: String| invalid(message, "separate names with commas", site))?;
        config.sites.entry(selector.text.clone()).or_insert_with(|| site.clone());
        members.push(Selector { from_env: true, ..selector });
    }
    match wave {
        0 => config.spec.roots.extend(members),
        _ => config.spec.waves.push(Wave { wave, members, ..Wave::default() }),
    }
    Ok(())
}

/// Without a trailing comment or quotes, which kustomize leaves in a ConfigMap made from a file.
fn bare(value: &str) -> &str {
    let comment = value.match_indices('#').find(|(at, _)| value[..*at].ends_with([' ', '\t']));
    let value = value[..comment.map_or(value.len(), |(at, _)| at)].trim();
    let unquoted = |quote| {
        value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner: &&str| !inner.contains(quote))
    };
    unquoted('"').or(unquoted('\'')).unwrap_or(value).trim()
}

fn set_field(spec: &mut Spec, key: &str, value: &str, site: &Site) -> Result<()> {
    let Some(field) = SCALAR_FIELDS.into_iter().find(|field| field.eq_ignore_ascii_case(key))
    else {
        let help = did_you_mean(key, SCALAR_FIELDS.into_iter().chain(["sync-waveN"]));
        return Err(invalid(format!("unknown key `{key}`"), help, site));
    };
    let read: Spec = decode(serde_json::json!({ field: value }), |_| site.clone())?;
    match field {
        "defaultWave" => spec.default_wave = read.default_wave,
        "groupBy" => spec.group_by = read.group_by,
        "existing" => spec.existing = read.existing,
        "strict" => spec.strict = read.strict,
        "configMap" => spec.config_map = read.config_map,
        _ => spec.cross_kind = read.cross_kind,
    }
    Ok(())
}
