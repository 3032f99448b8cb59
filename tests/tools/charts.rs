//! `--charts`, with the real Helm and Git against servers on loopback.

use crate::support::cluster::manifests::{Manifest, config_map, crd, widget, write_chart};
use crate::support::registry::Registry;
use crate::support::web_server::{LOGIN, WebServer};
use crate::support::{Folder, Run, in_block_style, kustomization, release, run};

const GROUP: &str = "widgets.example";
const NEED: &str = "needs the API group widgets.example";

/// A repository whose releases lie beside a CRD that nothing puts first, and a home of its own.
pub(crate) struct Shop {
    pub(crate) folder: Folder,
    pub(crate) home: Folder,
}

impl Shop {
    pub(crate) fn new() -> Self {
        let layers = ["crds", "apps"].map(|name| kustomization(name, None, name, "")).concat();
        let files = [
            ("cluster/all.yaml", &*in_block_style(&layers)),
            ("crds/crd.yaml", &crd(GROUP).yaml()),
        ];
        Self { folder: Folder::with(&files), home: Folder::new() }
    }

    /// `source` and `chart` are fields of the source and of `chart.spec`, in flow style.
    pub(crate) fn add(&self, name: &str, kind: &str, source: &str, chart: &str) {
        let reference = format!("{{kind: {kind}, name: {name}}}");
        let spec = match kind {
            "OCIRepository" => format!("chartRef: {reference}"),
            _ => format!("chart: {{spec: {{sourceRef: {reference}, {chart}}}}}"),
        };
        let source = format!(
            "---\n{{apiVersion: source.toolkit.fluxcd.io/v1, kind: {kind}, \
             metadata: {{name: {name}, namespace: default}}, spec: {{{source}}}}}\n"
        );
        let manifests = source + &release(&format!("default/{name}"), None, &spec);
        self.folder.write(&format!("apps/{name}.yaml"), in_block_style(&manifests));
    }

    /// A release of the chart `name` at 1.0.0.
    pub(crate) fn add_from(&self, server: &WebServer, name: &str) {
        let chart = format!("chart: {name}, version: 1.0.0");
        self.add(name, "HelmRepository", &format!("url: '{}'", server.url()), &chart);
    }

    pub(crate) fn run(&self, line: &str) -> Run {
        let mut command = self.folder.command(line);
        for name in ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "TMPDIR"] {
            command.env(name, self.home.path(""));
        }
        run(&mut command, "")
    }

    pub(crate) fn check(&self) -> Run {
        self.run("syncwaves check cluster --needs --charts")
    }
}

pub(crate) fn needy() -> [Manifest; 1] {
    [widget(GROUP, "{{ .Release.Name }}")]
}

/// Adds to the Helm repository that `server` is.
pub(crate) fn publish(server: &WebServer, chart: &Folder) {
    let script = format!("helm package '{}'/*/; helm repo index .", chart.path("").display());
    server.folder().shell(&script).ok();
}

pub(crate) fn chart(name: &str, version: &str, templates: &[Manifest]) -> Folder {
    let folder = Folder::new();
    write_chart(&folder, name, version, templates);
    folder
}

fn served(is_private: bool) -> (Shop, WebServer) {
    let (shop, server) = (Shop::new(), WebServer::start(is_private));
    publish(&server, &chart("web", "1.0.0", &needy()));
    shop.add_from(&server, "web");
    (shop, server)
}

fn in_git(server: &WebServer) -> Shop {
    let (shop, chart) = (Shop::new(), chart("web", "1.0.0", &needy()));
    let (url, remote) = server.create_git("charts");
    for step in
        ["init", "add .", "commit -m one", "tag v1", &format!("push {} v1", remote.display())]
    {
        chart.git(step);
    }
    shop.add("web", "GitRepository", &format!("url: '{url}', ref: {{tag: v1}}"), "chart: ./web");
    shop
}

fn in_registry(registry: &Registry) -> Shop {
    registry.push_chart(&chart("web", "1.0.0", &needy()).path("web"));
    let (shop, url) = (Shop::new(), registry.url("charts/web"));
    shop.add(
        "web",
        "OCIRepository",
        &format!("url: '{url}', insecure: true, ref: {{tag: 1.0.0}}"),
        "",
    );
    shop
}

#[test]
fn a_chart_comes_from_each_kind_of_source() {
    let ((from_repository, server), registry) = (served(false), Registry::start());
    let by_range = Shop::new();
    let source = format!("type: oci, insecure: true, url: '{}'", registry.url("charts"));
    by_range.add("web", "HelmRepository", &source, "chart: web, version: 1.x");
    for shop in [from_repository, in_git(&server), in_registry(&registry), by_range] {
        let without = shop.run("syncwaves check cluster --needs").succeeds("0 errors, 0 warnings");
        assert!(without.stderr.starts_with("left out 1 chart, which --charts downloads\n"));
        shop.check().succeeds(NEED);
    }
}

#[test]
fn a_chart_in_another_git_repository_gets_its_dependencies_and_values_files() {
    let (shop, server, charts) =
        (Shop::new(), WebServer::start(false), chart("part", "1.0.0", &needy()));
    let part = "{name: part, version: 1.x, repository: 'file://../part', condition: withPart}";
    charts.write(
        "web/Chart.yaml",
        format!("{{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{part}]}}"),
    );
    charts.write("web/values.yaml", "withPart: false");
    charts.write("sites/values.yaml", "withPart: true");
    let (url, remote) = server.create_git("charts");
    for step in
        ["init", "add .", "commit -m one", "tag v1", &format!("push {} v1", remote.display())]
    {
        charts.git(step);
    }
    let check = |files: &str| {
        let chart = format!("chart: ./web, valuesFiles: [{files}]");
        shop.add("web", "GitRepository", &format!("url: '{url}', ref: {{tag: v1}}"), &chart);
        shop.check()
    };
    check("web/values.yaml").succeeds("0 errors, 0 warnings");
    check("web/values.yaml, sites/values.yaml").succeeds(NEED);
    check("sites/none.yaml").succeeds("does not find its values file");
}

#[test]
fn an_oci_repository_gets_the_chart_that_flux_would_pick() {
    let registry = Registry::start();
    let shop = in_registry(&registry);
    shop.check().succeeds(NEED);
    registry.push_chart(&chart("web", "1.0.0", &[config_map("plain")]).path("web"));
    shop.check().succeeds("0 errors, 0 warnings");

    registry.push_chart(&chart("web", "v1.1.0", &needy()).path("web"));
    shop.folder.replace("apps/web.yaml", "tag: 1.0.0", "semver: 1.x");
    shop.check().succeeds(NEED);
    shop.folder.replace("apps/web.yaml", "semver: 1.x", "semver: 1.x\n    semverFilter: ^1");
    shop.check().succeeds("0 errors, 0 warnings");
}

#[test]
fn a_private_chart_takes_the_login_of_the_user() {
    let ((shop, server), (user, password)) = (served(true), LOGIN);
    shop.check().succeeds("401");
    let url = server.url();
    shop.run(&format!("helm repo add own {url} --username {user} --password {password}")).ok();
    shop.check().succeeds(NEED);

    let shop = in_git(&server);
    shop.check().succeeds("left out 1 chart");
    shop.home.write(".gitconfig", "[credential]\nhelper = store\n");
    shop.home.write(".git-credentials", url.replace("//", &format!("//{user}:{password}@")) + "\n");
    shop.check().succeeds(NEED);

    let registry = Registry::private();
    let shop = in_registry(&registry);
    shop.check().succeeds("left out 1 chart");
    shop.home.write("helm/registry/config.json", std::fs::read(registry.login_file()).unwrap());
    shop.check().succeeds(NEED);
}

#[test]
fn no_login_of_the_repository_is_used() {
    let ((shop, _server), (user, password)) = (served(true), LOGIN);
    shop.folder.replace(
        "apps/web.yaml",
        "  url: http://",
        &format!("  secretRef: {{name: login}}\n  url: http://{user}:{password}@"),
    );
    let fields = format!("stringData: {{username: {user}, password: {password}}}");
    let secret = "apiVersion: v1, kind: Secret, metadata: {name: login, namespace: default}";
    shop.folder.write("apps/login.yaml", format!("{{{secret}, {fields}}}"));
    assert!(!shop.check().succeeds("401").stdout.contains(password));
}

#[test]
fn a_pinned_version_is_asked_for_once_and_a_range_each_time() {
    let (shop, server) = served(false);
    shop.check().succeeds(NEED);
    let requests = server.requests();
    shop.folder.replace("apps/web.yaml", "  interval: 10m", "  interval: 10m\n  values: {a: b}");
    shop.check().succeeds(NEED);
    assert_eq!(server.requests(), requests);

    shop.folder.replace("apps/web.yaml", "1.0.0", "1.x");
    shop.check().succeeds(NEED);
    publish(&server, &chart("web", "1.1.0", &[config_map("plain")]));
    shop.check().succeeds("0 errors, 0 warnings");
}

#[test]
fn without_the_flag_nothing_opens_a_connection() {
    let (shop, server) = served(false);
    let own = "chart: {spec: {chart: own, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}";
    shop.folder.write("apps/own.yaml", release("default/own", None, own));
    write_chart(&shop.folder, "own", "1.0.0", &needy());
    let schema = format!(r#"{{"$ref": "{}/schema.json"}}"#, server.url());
    shop.folder.write("own/values.schema.json", schema);

    let traced = "strace --follow-forks --trace=connect,sendto,sendmsg --output=calls syncwaves";
    for command in ["check cluster --needs", "fix cluster --dry-run", "plan cluster --format json"]
    {
        shop.run(&format!("{traced} {command} --no-cache")).succeeds(GROUP);
        assert!(!shop.folder.read("calls").contains("AF_INET"), "{command}");
    }
    assert_eq!(server.requests(), 0);
    shop.run(&format!("{traced} check cluster --charts")).ok();
    assert!(shop.folder.read("calls").contains("AF_INET"));
}

#[test]
fn a_run_without_the_charts_does_not_undo_a_fix() {
    let (shop, server) = served(false);
    let before = shop.folder.files();
    shop.run("syncwaves fix cluster --charts").succeeds("1 dependency on flux-system/crds");
    assert!(shop.folder.read("cluster/all.yaml").contains("widgets.example (--charts)"));
    shop.run("syncwaves fix cluster --check").ok();
    // Nor does one whose download fails.
    std::fs::remove_file(server.folder().path("index.yaml")).unwrap();
    shop.run("syncwaves fix cluster --check --charts --no-cache").ok();

    publish(&server, &chart("web", "1.0.0", &[config_map("plain")]));
    shop.run("syncwaves fix cluster --charts --no-cache").ok();
    assert!(shop.folder.files() == before);
}

#[test]
fn a_run_without_the_charts_leaves_a_lock_alone() {
    let (shop, server) = served(false);
    shop.folder.write("syncwaves.yaml", "spec: {needs: order}");
    shop.run("syncwaves lock cluster --create --charts").ok();
    assert!(shop.folder.read("cluster/syncwaves.lock").contains("widgets.example (--charts)\n"));
    let locked = shop.folder.files();
    std::fs::remove_file(server.folder().path("index.yaml")).unwrap();
    for flags in ["", "--charts --no-cache"] {
        for command in ["lock", "lock --check", "check"] {
            shop.run(&format!("syncwaves {command} cluster {flags}")).ok();
        }
        assert!(shop.folder.files() == locked);
    }

    // `fix` may move the dependency into its manifest, but must not lose it.
    shop.run("syncwaves fix cluster").ok();
    let files = ["cluster/syncwaves.lock", "cluster/all.yaml"].map(|own| shop.folder.path(own));
    let texts = files.map(|own| std::fs::read_to_string(own).unwrap_or_default());
    assert!(texts.concat().contains("widgets.example (--charts)"), "{texts:?}");
}

#[test]
fn the_cache_holds_no_value() {
    let (shop, server) = (Shop::new(), WebServer::start(false));
    let settings = config_map("settings").with("data: {key: '{{ .Values.key }}'}");
    publish(&server, &chart("web", "1.0.0", &[settings]));
    shop.add_from(&server, "web");
    shop.folder.replace(
        "apps/web.yaml",
        "  interval: 10m",
        "  interval: 10m\n  values: {key: MARKER}",
    );
    shop.check().succeeds("0 errors, 0 warnings");
    let renders = shop.home.shell("cat syncwaves/renders-*/*").ok();
    assert!(renders.contains("settings") && !renders.contains("MARKER"), "{renders}");
}
