//! Each format through the program that reads it.

use crate::flux::example;
use crate::support::{Folder, documents, project, release};

const NAMES: [&str; 7] = [
    "say \"hi\"",
    "a[0]|{b}",
    "${APP:=x}",
    "<b>&amp;#35;",
    "back\\n`tick`",
    "end",
    "fa:fa-car $$x$$",
];

/// The files that `scripts/install-tools` leaves beside the programs.
fn tool_file(name: &str) -> String {
    format!(
        "{}/{name}",
        std::env::var("SYNCWAVES_TOOLS").expect("run this suite with scripts/test-with-tools")
    )
}

fn picture(format: &str) -> String {
    let manifests: String =
        NAMES.iter().zip(0..).map(|(name, wave)| release(name, Some(wave), "")).collect();
    Folder::new().pipe(&format!("syncwaves plan - --format {format}"), manifests).ok()
}

#[test]
fn graphviz_draws_names_as_they_are() {
    let drawn = Folder::new().pipe("dot -Tjson", picture("dot")).json();
    let texts = drawn["objects"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|node| node["_ldraw_"].as_array()?.last()?["text"].as_str());
    assert_eq!(texts.collect::<Vec<_>>(), NAMES);
    assert_eq!(drawn["edges"].as_array().unwrap().len(), NAMES.len() - 1);
}

#[test]
fn mermaid_draws_names_as_text() {
    let draw = format!(
        "node {} {}",
        project("tests/tools/draw-mermaid.cjs").display(),
        tool_file("mermaid.min.js")
    );
    let labels = |chart: String| Folder::new().pipe(&draw, chart).ok();
    let drawn = labels(picture("mermaid"));
    assert_eq!(
        drawn.lines().map(|label| label.split_once("(HelmRelease)").unwrap().1).collect::<Vec<_>>(),
        NAMES.map(|name| name
            .replace('\\', "＼")
            .replace('`', "｀")
            .replace(":fa", "：fa")
            .replace("$$", "＄$"))
    );
    assert_eq!(
        labels(example("two-clusters").run("syncwaves plan --format mermaid").ok()).lines().count(),
        9
    );
}

#[test]
fn sarif_fits_its_schema() {
    let folder = Folder::with(&[(
        "my apps/a#1.yaml",
        &release("a", None, "dependsOn: [{name: a}, {name: gone}]"),
    )]);
    for input in ["'my apps/a#1.yaml'", "- <my*/*"] {
        folder.write(
            "out.sarif",
            folder
                .shell(&format!("syncwaves check --format sarif {input}"))
                .fails(1, "\"ruleId\": \"cycle\"")
                .stdout,
        );
        folder
            .run(&format!(
                "check-jsonschema --regex-variant nonunicode --schemafile {} out.sarif",
                tool_file("sarif.json")
            ))
            .ok();
    }
    folder
        .shell("syncwaves check --format sarif my*/*")
        .fails(1, "\"uri\": \"my%20apps/a%231.yaml\"");
}

#[test]
fn the_schema_takes_good_configs_and_no_others() {
    let folder = example("");
    folder.write("bad.yaml", "spec: {waves: [{wave: 1, member: [a]}]}");
    folder.shell("syncwaves schema >schema.json; syncwaves adopt adopt/cluster >adopted.yaml").ok();
    folder
        .shell(
            "check-jsonschema --schemafile schema.json */waves.yaml */syncwaves.yaml adopted.yaml",
        )
        .ok();
    folder
        .run("check-jsonschema --schemafile schema.json bad.yaml")
        .fails(1, "'member' was unexpected");
}

#[test]
fn the_function_definition_has_every_field_of_the_config() {
    let definition =
        documents(&std::fs::read_to_string(project("packaging/function-definition.yaml")).unwrap())
            .remove(0);
    let fields = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"].as_mapping().unwrap();
    let schema = Folder::new().run("syncwaves schema").json();
    let expected: Vec<_> =
        schema["$defs"]["Spec"]["properties"].as_object().unwrap().keys().collect();
    assert_eq!(fields.keys().map(|key| key.as_str().unwrap()).collect::<Vec<_>>(), expected);
}
