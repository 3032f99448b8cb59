//! The function under each program that can run it.

use std::sync::Once;

use crate::flux::example;
use crate::support::registry::Registry;
use crate::support::{
    Folder, Run, brief, documents, edges, project, release, run, without_depends_on,
};

const EXEC: &str = "exec: {path: syncwaves}";
const CONTAINER: &str = "container: {image: 'syncwaves:local'}";
/// Each command, with the function annotation that it needs; the plugin needs none.
const RUNNERS: [(&str, &str); 5] = [
    ("kustomize build --enable-alpha-plugins", ""),
    ("kubectl kustomize --enable-alpha-plugins", ""),
    ("kustomize build --enable-alpha-plugins --enable-exec", EXEC),
    ("kustomize build --enable-alpha-plugins", CONTAINER),
    ("kubectl kustomize --enable-alpha-plugins", CONTAINER),
];

pub(crate) fn build_image() {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| {
        drop(run(&mut std::process::Command::new(project("scripts/build-image")), "").ok())
    });
}

fn with_plugin(folder: &Folder, command: &str) -> Run {
    build_image();
    folder.shell(&format!(
        "export KUSTOMIZE_PLUGIN_HOME=$PWD/.plugins; syncwaves install >/dev/null; {command}"
    ))
}

fn build(command: &str, function: &str, field: &str, manifests: &str) -> Run {
    let annotation = if function.is_empty() {
        String::new()
    } else {
        format!("config.kubernetes.io/function: \"{function}\"")
    };
    let folder = Folder::with(&[
        (
            "kustomization.yaml",
            &format!(
                "resources: [all.yaml]\nconfigMapGenerator: [{{name: c, literals: [a=b]}}]\n{field}: [waves.yaml]\n"
            ),
        ),
        (
            "waves.yaml",
            &format!(
                "apiVersion: syncwaves/v1\nkind: SyncWaves\nmetadata: {{name: w, annotations: {{{annotation}}}}}\n"
            ),
        ),
        ("all.yaml", manifests),
    ]);
    with_plugin(&folder, command)
}

/// Two releases, of which the second holds scalars that YAML 1.1 and 1.2 read differently.
fn awkward_manifests() -> String {
    let words = "off N 0o17 0640 09 1_0 0XfF 0b11 12e3 1.50 .5 -0 +7 1:30 .NaN_ 2031-02-03 2031-02-03T04:05:06Z ~ Null = ${X} 12345678901234567890";
    let escapes = [
        r#""\u2028a\u2029""#,
        r#""a\Nb\n""#,
        r#""line\n\u2028""#,
        r#""\e\U0001F30A\t""#,
        r#"" padded ""#,
    ];
    let scalars = words
        .split(' ')
        .flat_map(|word| [word.to_owned(), format!("'{word}'")])
        .chain(escapes.map(str::to_owned));
    let values: String = scalars
        .enumerate()
        .map(|(number, scalar)| format!("    v{number:03}: {scalar}\n"))
        .collect();
    release("ns/a", Some(1), "")
        + &release("ns/b", Some(2), "")
            .replace("spec: {interval: 10m, }\n", &format!("spec:\n  values:\n{values}"))
}

#[test]
fn every_runner_changes_depends_on_alone() {
    let manifests = awkward_manifests();
    for (command, function) in RUNNERS {
        let plain = build(
            &format!("sed -i /waves/d kustomization.yaml; {command}"),
            function,
            "transformers",
            &manifests,
        )
        .ok();
        let ordered = build(command, function, "transformers", &manifests).ok();
        assert_eq!(
            ordered.replace("  dependsOn:\n  - name: a\n", ""),
            plain,
            "{command} {function}"
        );
        assert_ne!(ordered, plain);
        assert_eq!(without_depends_on(&Folder::new().pipe("syncwaves", &plain).ok()), plain);
    }
}

#[test]
fn every_runner_fails_and_says_why() {
    for (command, function) in RUNNERS {
        let invalid = release("a", Some(1), "").replace("\"1\"", "first");
        assert_eq!(
            build(command, function, "transformers", &invalid)
                .fails(1, "error[invalid-wave]")
                .stdout,
            ""
        );
        assert_eq!(
            build(command, function, "generators", &release("a", Some(1), ""))
                .fails(1, "not `generators:`")
                .stdout,
            ""
        );
    }
}

#[test]
fn fn_run_edits_source_files_in_place() {
    let source = awkward_manifests()
        .replace("name: 'a'", "name: &name a # the first")
        .replace("interval: 10m, ", "releaseName: *name");
    let through = |function: &str| {
        let folder = Folder::with(&[
            ("in/all.yaml", &source),
            ("in/kustomization.yaml", "resources: [all.yaml]\n"),
        ]);
        folder.shell(&format!("kustomize fn run in --enable-exec --exec-path \"$(command -v {function})\" -- existing=replace")).ok();
        folder.read("in/all.yaml")
    };
    let edited = through("syncwaves");
    assert!(
        edited.contains("name: &name a # the first") && edited.contains("{releaseName: *name}")
    );
    assert_eq!(edited.replace("  dependsOn:\n  - name: a\n", ""), through("cat"));
    assert_ne!(edited, through("cat"));
}

#[test]
fn fn_run_keeps_what_a_merge_key_brings() {
    let folder = Folder::copy_of(&project("testdata/merge-key"));
    folder.shell("kustomize fn run . --enable-exec --exec-path \"$(command -v syncwaves)\"").ok();
    assert_eq!(
        documents(&folder.read("input.yaml").replace("!!merge ", ""))[1]["spec"]["dependsOn"][1]["readyExpr"],
        "dep.spec.ok"
    );
}

#[test]
fn the_env_form_gives_the_same_by_every_route() {
    let stated = |output: String| {
        let [release] = &documents(&output)[..] else { panic!("{output}") };
        assert_eq!(release["metadata"]["annotations"], documents("sync-wave: '4'")[0]);
        assert_eq!(
            release["spec"]["dependsOn"],
            documents("[{name: rancher-remote}, {name: nginx}]")[0]
        );
    };
    stated(with_plugin(&example("env"), "kustomize build --enable-alpha-plugins").ok());
    stated(with_plugin(&example("env"), "kubectl kustomize --enable-alpha-plugins").ok());

    let folder = example("env-lock");
    stated(folder.shell("syncwaves --config syncwaves.env <release.yaml").ok());
    folder
        .run("syncwaves lock . --config syncwaves.env")
        .fails(1, "pass --ignore dropped-dependency");
    folder.run("syncwaves lock . --config syncwaves.env --ignore dropped-dependency").ok();
    stated(folder.run("kubectl kustomize ./").ok());

    let folder = example("env-lock");
    let options =
        format!("options: {{annotations: {{config.kubernetes.io/function: \"{EXEC}\"}}}}");
    folder.write(
        "waves/kustomization.yaml",
        format!("configMapGenerator: [{{name: w, envs: [w.env], {options}}}]"),
    );
    folder.write(
        "waves/w.env",
        folder.read("syncwaves.env").replace("=nginx", "=\"nginx\" # quoted").replace('\n', "\r\n"),
    );
    folder.write("kustomization.yaml", "resources: [release.yaml]\ntransformers: [waves]\n");
    stated(folder.run("kustomize build --enable-alpha-plugins --enable-exec").ok());
}

/// What each example of the function renders.
pub(crate) fn rendered_examples() -> Vec<String> {
    let folders = [
        ("plugin", "."),
        ("exec", "."),
        ("container", "."),
        ("env", "."),
        ("flux-kustomizations", "."),
        ("overlays", "staging"),
    ];
    let render = |(name, path)| {
        with_plugin(
            &example(name),
            &format!("kustomize build --enable-alpha-plugins --enable-exec {path}"),
        )
        .ok()
    };
    folders.map(render).into()
}

#[test]
fn the_examples_give_their_order() {
    let orders: Vec<_> = rendered_examples().iter().map(|output| brief(&edges(output))).collect();
    assert_eq!(orders[..3], ["shop<cert-manager,postgres"; 3]);
    assert_eq!(
        orders[3..],
        [
            "rook-ceph<rancher-remote,nginx",
            "apps<controllers,policies controllers<crds policies<crds",
            "staging-shop<staging-postgres"
        ]
    );
}

#[test]
fn the_image_holds_one_program_and_runs_as_nobody() {
    build_image();
    assert_eq!(
        Folder::new().run("docker inspect --format {{.Config.User}} syncwaves:local").ok(),
        "nobody\n"
    );
    let programs = "c=$(docker create syncwaves:local); docker export $c | tar tv | awk '/^-..x/ && $3 > 0 {print $6}'; docker rm $c >/dev/null";
    assert_eq!(Folder::new().shell(programs).ok(), "syncwaves\n");
}

#[test]
fn the_pipeline_pushes_ordered_manifests() {
    build_image();
    let (folder, registry) = (example("oci-pipeline"), Registry::start());
    let artifact = registry.url("manifests:latest");
    folder
        .shell(&format!(
            "./publish.sh {artifact}; mkdir pulled; flux pull artifact {artifact} --output pulled"
        ))
        .ok();
    assert_eq!(brief(&edges(&folder.read("pulled/manifests.yaml"))), "shop<cert-manager,postgres");
}

#[test]
fn it_is_a_flux_plugin_and_shows_help_on_a_terminal() {
    let folder = example("plugin");
    let output = folder
        .shell("cp \"$(command -v syncwaves)\" flux-syncwaves; ./flux-syncwaves plan releases.yaml")
        .ok();
    assert_eq!(output, folder.run("syncwaves plan releases.yaml").ok());
    folder
        .run("script --quiet --return --command syncwaves /dev/null")
        .succeeds("Usage: syncwaves");
}
