//! Runs the `console` blocks of the docs. Each page starts in a fresh copy of the examples, and
//! `...` stands for any lines.

use regex::Regex;

use crate::runners::build_image;
use crate::support::{Folder, project};

const SEPARATOR: &str = "<end of command>";

fn pages() -> Vec<std::path::PathBuf> {
    let docs = std::fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "md"));
    let others = ["README.md", "CHANGELOG.md", "kustomization-examples/README.md"];
    docs.chain(others.map(project)).collect()
}

#[test]
fn commands_print_what_the_docs_show() {
    build_image();
    let mut failures = Vec::new();
    let mut count = 0;
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
        let steps: Vec<_> = blocks
            .flat_map(|block| block.split("\n$ ").skip(1))
            .map(|step| step.split_once('\n').unwrap_or((step, "")))
            .collect();
        let script: String =
            steps.iter().map(|(command, _)| format!("{command}\necho '{SEPARATOR}'\n")).collect();
        let folder = Folder::new();
        let setup = format!(
            "cp -R '{}' .; git init --quiet; export KUSTOMIZE_PLUGIN_HOME=$PWD/.plugins; exec 2>&1; set +e",
            project("kustomization-examples").display()
        );
        let output = folder.shell(&format!("{setup}\n{script}")).ok();
        for ((command, shown), printed) in steps.iter().zip(output.split(&format!("{SEPARATOR}\n")))
        {
            let pattern: String = shown
                .trim_end()
                .lines()
                .map(|line| regex::escape(line).replace(r"\.\.\.", "(?s:.*)") + "\n")
                .collect();
            if !Regex::new(&format!("^{}\n*$", pattern.replace("(?s:.*)\n", "(?s:.*)")))
                .unwrap()
                .is_match(printed)
            {
                failures.push(format!("{}: $ {command}\n{printed}", page.display()));
            }
            count += 1;
        }
    }
    assert!(failures.is_empty() && count > 0, "{}", failures.join("\n"));
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(text: &str) -> Vec<String> {
    let prose = text.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#'));
    let punctuation = Regex::new(r"[^\w -]").unwrap();
    headings
        .map(|line| punctuation.replace_all(line, "").trim().to_lowercase().replace(' ', "-"))
        .collect()
}

#[test]
fn links_lead_somewhere() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    for page in pages() {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = match &found[1] {
                "" => page.clone(),
                path => page.parent().unwrap().join(path),
            };
            let has = |anchor: regex::Match<'_>| {
                anchors(&std::fs::read_to_string(&target).unwrap())
                    .contains(&anchor.as_str().into())
            };
            let leads_somewhere = target.exists() && found.get(2).is_none_or(has);
            assert!(leads_somewhere, "{} has the link {}", page.display(), &found[0]);
        }
    }
}
