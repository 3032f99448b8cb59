//! The folders that Terraform points Flux at. It is parsed, and nothing of it is evaluated.

use std::sync::Arc;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Block, Body, Structure};
use hcl_edit::template::Element;
use itertools::Itertools;
use krm_fn::{Source, Value};

use super::launch::{COMPUTED, Launch};
use crate::artifact::Layer;
use crate::site::Site;

/// The parser compares each key of an object with all before it.
const MAX_BYTES: usize = 256 << 10;

pub(super) fn read(source: &Arc<Source>) -> Vec<Launch> {
    let text = source.text().trim_start_matches('\u{feff}');
    let body = (text.len() <= MAX_BYTES).then(|| hcl_edit::parser::parse_body(text).ok()).flatten();
    let launch = |block: &Block| {
        let start = block.span()?.start + source.text().len() - text.len();
        launch_in(block, Site::new(source, start..start).without_quote())
    };
    body.iter().flat_map(Body::blocks).filter_map(launch).collect()
}

fn launch_in(block: &Block, site: Site) -> Option<Launch> {
    let (kind, fields) = (block.labels.first()?.as_str(), of_body(&block.body));
    let path = match kind {
        "flux_bootstrap_git" => text_at(&fields, "path"),
        "flux_sync" => text_at(&fields, "target_path"),
        _ => sync_path(&fields),
    };
    if let Some(path) = path {
        return Some(Launch::of_folder(path, site));
    }
    let properties = fields.get("body").and_then(|body| body.get("properties"));
    let all = properties.unwrap_or(&fields).get("kustomizations")?;
    let layers = match all {
        Value::Map(by_name) => by_name.iter().filter_map(|(name, own)| layer(name, own)).collect(),
        _ => all.items().iter().filter_map(|own| layer(text_at(own, "name")?, own)).collect(),
    };
    let source = text_at(&fields, "name").filter(|name| !name.contains(COMPUTED));
    Some(Launch { source: source.unwrap_or_default().into(), layers, site })
}

fn layer(name: &str, fields: &Value) -> Option<Layer> {
    let earlier = ["depends_on", "dependsOn"].into_iter().filter_map(|key| fields.get(key));
    Some(Layer {
        name: name.into(),
        path: text_at(fields, "path")?.into(),
        depends_on: earlier.flat_map(Value::items).filter_map(Value::text).map_into().collect(),
        skips_wait: text_at(fields, "wait") == Some("false"),
    })
}

/// Of a FluxInstance or the values of its chart, at any depth.
fn sync_path(value: &Value) -> Option<&str> {
    match value {
        _ if text_at(value, "name") == Some("instance.sync.path") => text_at(value, "value"),
        Value::Map(fields) => value
            .get("sync")
            .and_then(|sync| text_at(sync, "path"))
            .or_else(|| fields.iter().find_map(|(_, inner)| sync_path(inner))),
        _ => value.items().iter().find_map(sync_path),
    }
}

fn text_at<'a>(fields: &'a Value, key: &str) -> Option<&'a str> {
    fields.get(key)?.text()
}

/// The blocks of one name become a list.
fn of_body(body: &Body) -> Value {
    let attributes = body.iter().filter_map(Structure::as_attribute);
    let attributes = attributes.map(|own| (own.key.as_str(), of_expression(&own.value)));
    let blocks = body.blocks().map(|own| (own.ident.as_str(), of_body(&own.body)));
    let blocks = blocks.into_group_map().into_iter().sorted_by_key(|(name, _)| *name);
    Value::map(attributes.chain(blocks.map(|(name, all)| (name, Value::List(all)))))
}

fn of_expression(expression: &Expression) -> Value {
    match expression {
        Expression::String(text) => text.as_str().into(),
        Expression::Bool(is_on) => is_on.value().to_string().into(),
        Expression::StringTemplate(template) => {
            let parts = template.iter().map(|part| match part {
                Element::Literal(text) => text.as_str(),
                _ => COMPUTED,
            });
            parts.collect::<String>().into()
        }
        Expression::Parenthesis(around) => of_expression(around.inner()),
        Expression::Array(items) => Value::List(items.iter().map(of_expression).collect()),
        Expression::Object(fields) => Value::map(fields.iter().filter_map(|(key, value)| {
            let key = match key {
                ObjectKey::Ident(name) => name.as_str(),
                ObjectKey::Expression(text) => text.as_str()?,
            };
            Some((key, of_expression(value.expr())))
        })),
        Expression::FuncCall(call) if call.name.name.ends_with("encode") => {
            call.args.get(0).map_or(COMPUTED.into(), of_expression)
        }
        _ => COMPUTED.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(path: &str) -> Vec<String> {
        let text = format!("resource \"flux_bootstrap_git\" \"a\" {{\n  path = {path}\n}}\n");
        let launches = read(&Source::new("main.tf", text).into());
        launches.into_iter().flat_map(|own| own.layers).map(|own| own.path).collect()
    }

    #[test]
    fn brackets_around_a_path_or_in_a_comment_change_nothing() {
        assert_eq!(paths("(\n\"sites/one\"\n)"), ["sites/one"]);
        assert_eq!(paths(&format!("\"sites/one\"{}", " # :(\n".repeat(100))), ["sites/one"]);
    }

    #[test]
    fn a_file_that_is_too_deep_or_too_long_names_nothing() {
        for step in ["[", "{a=", "f(", "!", "a?b:", "a+", "\"${", "<<A\n${"] {
            assert!(paths(&format!("{}a", step.repeat(10_000))).is_empty(), "{step}");
        }
        assert!(paths(&format!("\"sites/one\"{}", "\n".repeat(MAX_BYTES))).is_empty());
    }
}
