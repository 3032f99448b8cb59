//! What stock Flux applies from a repository, by `flux build`; and repositories to try it on.

use crate::support::{
    Folder, brief, documents, edges, flux_id, kustomization, planned_edges, project, run,
    without_depends_on,
};

pub(crate) fn example(name: &str) -> Folder {
    Folder::copy_of(&project(&format!("kustomization-examples/{name}")))
}

/// A repository whose cluster, in `cluster/`, is the given Kustomizations.
pub(crate) fn repository(kustomizations: &[String], files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.write("cluster/sync.yaml", kustomizations.concat());
    folder
}

/// A repository whose cluster builds `apps/`, with more fields for its Kustomization.
pub(crate) fn one_build(spec: &str, releases: &[String]) -> Folder {
    let files = [
        ("apps/kustomization.yaml", "resources:\n  - releases.yaml\n"),
        ("apps/releases.yaml", &releases.concat()),
    ];
    repository(&[kustomization("apps", None, "./apps", spec)], &files)
}

pub(crate) fn render(folder: &Folder, entry: &str) -> String {
    let (mut rendered, mut seen) = (String::new(), Vec::new());
    let mut pending = documents(&kustomization("entry", None, entry, ""));
    while let Some(next) = pending.pop() {
        let file = tempfile::NamedTempFile::with_suffix(".yaml").unwrap();
        serde_yaml::to_writer(&file, &next).unwrap();
        let [name, namespace, path] =
            [&next["metadata"]["name"], &next["metadata"]["namespace"], &next["spec"]["path"]]
                .map(|field| field.as_str().unwrap());
        let mut build = folder.command(&format!("flux build kustomization {name} --dry-run --namespace {namespace} --path ./{path} --kustomization-file"));
        let output = run(build.arg(file.path()), "").ok();
        for object in documents(&output) {
            if let Some(id) =
                flux_id(&object).filter(|id| id.starts_with("Kustomization") && !seen.contains(id))
            {
                seen.push(id);
                pending.push(object);
            }
        }
        rendered += &format!("---\n{output}");
    }
    rendered
}

/// Locks `cluster/` and returns the edges that Flux then builds, having checked all that a lock promises.
#[track_caller]
pub(crate) fn locked_edges(folder: &Folder, flags: &str) -> String {
    let (before, files) = (render(folder, "cluster"), folder.files());
    folder.run(&format!("syncwaves lock cluster {flags}")).ok();
    let after = render(folder, "cluster");
    assert_eq!(without_depends_on(&after), without_depends_on(&before));
    assert_eq!(
        edges(&after),
        planned_edges(&folder.run("syncwaves plan cluster --format json").ok())
    );
    folder.run(&format!("syncwaves lock cluster --check {flags}")).ok();
    folder.run("syncwaves unlock").ok();
    assert_eq!(folder.files(), files);
    brief(&edges(&after))
}

/// Runs a command that has to fail, saying why and changing nothing.
#[track_caller]
pub(crate) fn assert_refused(folder: &Folder, command: &str, code: i32, saying: &str) {
    let files = folder.files();
    folder.run(command).fails(code, saying);
    assert_eq!(folder.files(), files);
}
