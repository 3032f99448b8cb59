//! The little that syncwaves writes into an object.

use flux_render::manifest::Id;
use krm_fn::{EditError, Editor, Node, Value};

/// The dependency by which `dependent` names `target`.
///
/// It leaves out a namespace that they share, so that it survives a later `namespace:`.
pub(crate) fn dependency_for(dependent: &Id, target: &Id, ready_expr: Option<&str>) -> Value {
    let mut dependency = Value::map([("name", Value::from(&*target.name))]);
    if let Some(namespace) = target.namespace().filter(|_| target.namespace != dependent.namespace)
    {
        dependency.insert("namespace", namespace.into());
    }
    if let Some(expression) = ready_expr {
        dependency.insert("readyExpr", expression.into());
    }
    dependency
}

pub(crate) fn health_check_for(release: &Id) -> Value {
    Value::map([
        ("apiVersion", format!("{}/v2", release.kind.group()).into()),
        ("kind", release.kind.name().into()),
        ("name", (*release.name).into()),
        ("namespace", (*release.namespace).into()),
    ])
}

/// Kubernetes rejects an annotation that is a bare number.
pub(crate) fn quote_waves<'a>(
    editor: &mut Editor<'a>,
    item: Node<'a>,
    wave_keys: &[String],
) -> Result<(), EditError> {
    wave_keys.iter().try_for_each(|key| editor.quote(item, &["metadata", "annotations", key]))
}
