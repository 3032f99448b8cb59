//! A plan, or anything else, as YAML.

use std::io::{self, Write};

use serde_json::json;

use crate::view::PlanView;

pub(crate) fn write_value(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    out.write_all(yaml(json!(value)).as_bytes())
}

/// Our own writer quotes what YAML 1.1 would read as another type.
fn yaml(json: serde_json::Value) -> String {
    krm_fn::Value::from(json).to_string()
}

pub(crate) fn write(out: &mut dyn Write, plan: &PlanView) -> io::Result<()> {
    let head =
        json!({"apiVersion": plan.api_version, "kind": plan.kind, "clusters": plan.clusters});
    out.write_all(yaml(head).as_bytes())?;
    if plan.objects.is_empty() {
        return writeln!(out, "objects: []");
    }
    // One object at a time, since a tree of the whole plan would be many times its size.
    writeln!(out, "objects:")?;
    for object in &plan.objects {
        let list = yaml(json!({"objects": [object]}));
        out.write_all(list.trim_start_matches("objects:\n").as_bytes())?;
    }
    Ok(())
}
