//! What a bad chart or source costs: the render of one release.

use crate::charts::{Shop, chart, needy, publish};
use crate::support::web_server::WebServer;
use crate::support::{Folder, release};

/// With one release that renders.
fn with_a_good_chart() -> (Shop, WebServer) {
    let (shop, server) = (Shop::new(), WebServer::start(false));
    publish(&server, &chart("good", "1.0.0", &needy()));
    shop.add_from(&server, "good");
    (shop, server)
}

fn with_template(name: &str, template: &str) -> Folder {
    let chart = chart(name, "1.0.0", &[]);
    chart.write(&format!("{name}/templates/all.yaml"), template);
    chart
}

/// Each release with words of its cause.
#[track_caller]
fn assert_left_out(shop: &Shop, causes: &[(&str, &str)]) {
    let said = shop
        .run("syncwaves check cluster --needs --charts --verbose")
        .succeeds("Widget default/good")
        .stdout;
    assert!(said.contains(&format!("left out {} chart", causes.len())), "{said}");
    for (name, cause) in causes {
        let is_its = |line: &str| line.contains(&format!("default/{name}")) && line.contains(cause);
        assert!(said.lines().any(is_its), "{name}: {said}");
    }
    assert!(!shop.home.run("ls").ok().contains("flux-render-"), "a scratch folder is left");
}

#[test]
fn a_damaged_or_huge_chart_costs_only_its_release() {
    let (shop, server) = with_a_good_chart();
    let flood = r#"{{ range until 700 }}# {{ repeat 100000 "x" }}{{ "\n" }}{{ end }}"#;
    let templates =
        [("failing", r#"{{ fail "no colour" }}"#), ("flood", flood), ("damaged", ""), ("bomb", "")];
    for (name, template) in templates {
        publish(&server, &with_template(name, template));
        shop.add_from(&server, name);
    }
    server.folder().write("damaged-1.0.0.tgz", "not an archive");
    // A sparse file takes no room, and the archive is cut short to spare the test some time.
    let bomb = "mkdir bomb; truncate --size 5G bomb/big; tar -c bomb | head -c 300M | gzip >bomb-1.0.0.tgz || true";
    server.folder().shell(bomb).ok();
    shop.add_from(&server, "absent");
    shop.add("refused", "HelmRepository", "url: 'http://127.0.0.1:1'", "chart: any");
    let causes = [
        ("failing", "no colour"),
        ("flood", "over the limit of 64 MiB"),
        ("damaged", "its archive is damaged"),
        ("bomb", "over the limit of 100 MiB"),
        ("absent", "not found"),
        ("refused", "connection refused"),
    ];
    assert_left_out(&shop, &causes);
}

#[test]
fn a_server_that_hangs_is_given_up() {
    let (shop, server) = with_a_good_chart();
    shop.add("silent", "HelmRepository", &format!("url: '{}/hangs'", server.url()), "chart: any");
    assert_left_out(&shop, &[("silent", "the limit of 60 seconds")]);
}

#[test]
fn a_template_that_loops_is_stopped() {
    let (shop, server) = with_a_good_chart();
    let growing = r#"{{ $all := list }}{{ range until 99999 }}{{ $all = append $all (repeat 9999999 "x") }}{{ end }}"#;
    publish(&server, &with_template("growing", growing));
    shop.add_from(&server, "growing");
    assert_left_out(&shop, &[("growing", "the limit of 2 GiB of memory")]);
}

#[test]
fn no_text_of_the_repository_becomes_an_option_or_a_path() {
    let (shop, server) = with_a_good_chart();
    let (url, outside) = (format!("url: '{}'", server.url()), chart("outside", "1.0.0", &needy()));
    let (place, trace) = (outside.path("outside"), outside.path("trace"));
    let (place, trace_path) = (place.display(), trace.display());
    let git = format!("url: '{}'", server.create_git("charts").0);
    let hostile = [
        ("HelmRepository", url.clone(), format!("chart: '--destination={trace_path}'")),
        ("HelmRepository", url.clone(), format!("chart: '../..{place}'")),
        ("HelmRepository", url, "chart: good, version: '--devel'".into()),
        ("HelmRepository", format!("url: 'file://{place}'"), "chart: outside".into()),
        ("OCIRepository", "url: 'oci://--help'".into(), String::new()),
        ("GitRepository", format!("url: 'ext::touch {trace_path}'"), "chart: a".into()),
        (
            "GitRepository",
            "url: 'ssh://-oProxyCommand=touch/a', secretRef: {name: a}".into(),
            "chart: a".into(),
        ),
        (
            "GitRepository",
            format!("{git}, ref: {{name: '--upload-pack=touch {trace_path}'}}"),
            "chart: a".into(),
        ),
    ];
    for (number, (kind, source, chart)) in hostile.iter().enumerate() {
        shop.add(&format!("bad{number}"), kind, source, chart);
    }
    let source = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";
    let climbing = format!("chart: {{spec: {{chart: '../../..{place}', {source}}}}}");
    shop.folder.write("apps/climbing.yaml", release("default/climbing", None, &climbing));

    let said = shop.check().succeeds("left out 9 charts").stdout;
    assert!(said.contains("1 object needs") && !trace.exists(), "{said}");
    assert_eq!(server.requests(), 2, "the index and the good chart");
}

#[test]
fn a_tool_that_dies_ends_the_run_and_leaves_nothing_in_the_cache() {
    let deaths = [
        "exit 137",
        "kill -KILL $$",
        "echo 'panic: runtime error' >&2; exit 2",
        "printf -- '---\\nkind: Wid'",
    ];
    for (tool, task, store) in [
        ("kustomize", "cannot build cluster: kustomize", "builds"),
        ("helm", "cannot render the chart of HelmRelease default/own: helm", "renders"),
    ] {
        for death in deaths {
            let shop = Shop::new();
            let source = "{kind: GitRepository, name: flux-system, namespace: flux-system}";
            let spec = format!("chart: {{spec: {{chart: own, sourceRef: {source}}}}}");
            shop.folder.write("apps/own.yaml", release("default/own", None, &spec));
            shop.folder.write("own/Chart.yaml", "{apiVersion: v2, name: own, version: 1.0.0}");
            let script = format!("#!/bin/sh\n[ $1 = version ] && exit\n{death}\n");
            shop.home.write(&format!("bin/{tool}"), script);
            let home = shop.home.path("");
            let home = home.display();
            let check =
                format!("PATH={home}/bin:$PATH XDG_CACHE_HOME={home} syncwaves check cluster");
            shop.folder.shell(&format!("chmod +x {home}/bin/*; {check}")).fails(2, task);
            let files = shop.home.files();
            assert!(!files.keys().any(|file| file.to_string_lossy().contains(store)), "{death}");
        }
    }
}
