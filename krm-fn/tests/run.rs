//! A whole function, as its runner sees it.

use std::process::ExitCode;

use krm_fn::{Fields, FileRef, FunctionResult, ResourceRef, Severity};

const POD: &str = "{kind: Pod, metadata: {name: web, annotations: {config.kubernetes.io/path: a.yaml, config.kubernetes.io/index: '2'}}}";

/// Whether it succeeded, its output and its log. It turns a Pod into a Job, and says so.
fn run(input: &str, severity: Severity) -> (bool, String, String) {
    let (mut output, mut log) = (Vec::new(), Vec::new());
    let fields = Fields::all();
    let status =
        krm_fn::run_with(input.as_bytes(), &mut output, &mut log, &fields, |stream, editor| {
            editor.set(stream.items()[0], &["kind"], "Job".into())?;
            Ok(vec![FunctionResult {
                message: "done".into(),
                severity,
                resource_ref: Some(ResourceRef {
                    api_version: "v1".into(),
                    kind: "Pod".into(),
                    namespace: None,
                    name: "web".into(),
                }),
                file: Some(FileRef { path: "a.yaml".into() }),
                tags: Default::default(),
            }])
        });
    let [output, log] = [output, log].map(|bytes| String::from_utf8(bytes).unwrap());
    (status == ExitCode::SUCCESS, output, log)
}

fn list(item: &str) -> String {
    format!("kind: ResourceList\nitems:\n- {item}\n")
}

#[test]
fn results_go_to_the_log_and_name_their_document() {
    let (succeeded, output, log) = run(&list(POD), Severity::Warning);
    assert!(succeeded && output.starts_with(&list(&POD.replace("Pod", "Job"))), "{output}");
    assert!(output.ends_with("    path: a.yaml\n    index: 2\n"), "{output}");
    assert_eq!(log, "warning: Pod web: done\n");
}

#[test]
fn a_failure_changes_nothing() {
    let (succeeded, output, _) = run(&list(POD), Severity::Error);
    assert!(!succeeded && output.starts_with(&(list(POD) + "results:")), "{output}");
    for (input, reason) in [
        (POD, "error: Pod web: done"),
        ("[a]", "error: the object is not a mapping"),
        ("a: b\nc: d: e", "error: line 2 of the input is not YAML"),
        ("", "error: the input is empty"),
    ] {
        let (succeeded, output, log) = run(input, Severity::Error);
        assert!(!succeeded && output.is_empty() && log.starts_with(reason), "{input}: {log}");
    }
}
