//! What stock Flux applies from a repository, by `flux build`; and repositories to try it on.

use crate::support::{
    Folder, Run, brief, documents, edges, flux_id, kustomization, planned_edges, project, release,
    run, without_depends_on,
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

/// A GitRepository in `flux-system`. `spec` is more fields, in flow style.
pub(crate) fn git_source(name: &str, url: &str, spec: &str) -> String {
    let branch = if spec.contains("ref:") { "" } else { "ref: {branch: main}, " };
    let login = if url.starts_with("ssh://") { "secretRef: {name: flux-system}, " } else { "" };
    format!(
        "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
         metadata: {{name: {name}, namespace: flux-system}}\nspec: {{url: '{url}', {login}{branch}{spec}}}\n"
    )
}

/// Two releases, of which `b` comes after `a`.
pub(crate) fn pair() -> String {
    release("ns/a", Some(1), "") + &release("ns/b", Some(2), "")
}

/// Commits everything, in a new Git repository if there is none.
pub(crate) fn commit(folder: &Folder) {
    folder.git("init --quiet --initial-branch main");
    folder.git("add --all");
    folder.git("commit --quiet --allow-empty --message step");
}

/// Runs a command that file permissions bind, which they do not for root.
pub(crate) fn run_unprivileged(folder: &Folder, command: &str) -> Run {
    if folder.run("id -u").ok() != "0\n" {
        return folder.run(command);
    }
    let rights = "--bounding-set=-dac_override,-dac_read_search --inh-caps=-all";
    folder.run(&format!("setpriv {rights} {command}"))
}

/// The names of the releases that are read, in one line.
#[track_caller]
pub(crate) fn release_names(folder: &Folder, arguments: &str) -> String {
    let plan = folder.run(&format!("syncwaves plan --format json {arguments}")).ok();
    let ids = planned_edges(&plan).into_keys().filter(|id| id.starts_with("HelmRelease"));
    ids.map(|id| id.rsplit('/').next().unwrap().to_owned()).collect::<Vec<_>>().join(" ")
}

/// The edges that Flux builds from `cluster/`, in one line.
pub(crate) fn built_edges(folder: &Folder) -> String {
    brief(&edges(&render(folder, "cluster")))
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
