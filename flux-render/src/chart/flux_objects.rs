//! What is kept of the releases, Kustomizations and sources that a chart renders: enough to follow
//! them, and none of their values.

use krm_fn::{Node, Value};

use crate::build::without_login;
use crate::manifest::{Header, Kind};

/// As YAML. Any other object gives nothing.
pub(super) fn without_values(item: Node<'_>, namespace: &str) -> Option<String> {
    let Header { group, kind, name, .. } = Header::of(item);
    if Kind::of_item(item).is_none() && !group.starts_with("source.")
        || !group.ends_with("fluxcd.io")
    {
        return None;
    }
    let mut spec = Value::copy_of(item.get("spec")?).ok()?;
    spec.remove("values");
    spec.remove("postRenderers");
    if let Some(Value::Text(url) | Value::Plain(url)) = spec.get_mut("url") {
        *url = without_login(url);
    }
    let variables = spec.get_mut("postBuild").and_then(|own| own.get_mut("substitute"));
    if let Some(Value::Map(variables)) = variables {
        variables.iter_mut().for_each(|(name, value)| *value = format!("${{{name}}}").into());
    }
    let kept = Value::map([
        ("apiVersion", item.text_at(&["apiVersion"])?.into()),
        ("kind", kind.into()),
        ("metadata", Value::map([("name", name.into()), ("namespace", namespace.into())])),
        ("spec", spec),
    ]);
    Some(kept.to_string())
}
