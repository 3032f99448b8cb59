//! `--charts`, on releases of one chart that takes Helm about as long as a real one does.

use crate::measure::{measure, measure_after};
use crate::support::cluster::manifests::write_chart;
use crate::support::web_server::WebServer;
use crate::support::{Folder, kustomization, release};

const RELEASES: usize = 70;
const TEMPLATE: &str = r#"
{{- range $number := until 20 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ $.Release.Name }}-{{ $number }}"}
data:
  work: "{{ range until 25 }}{{ tpl "{{ .Release.Name | sha256sum | trunc 1 }}" $ }}{{ end }}"
  text: "{{ repeat (int $.Values.bytes) "x" }}"
{{- end }}
"#;

pub(crate) fn charts() {
    let (server, folder) = (WebServer::start(false), Folder::new());
    write_chart(server.folder(), "app", "1.0.0", &[]);
    server.folder().write("app/templates/all.yaml", TEMPLATE);
    server.folder().shell("helm package app; helm repo index .").ok();
    let source = format!(
        "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, \
         metadata: {{name: charts, namespace: default}}, spec: {{url: '{}'}}}}",
        server.url()
    );
    folder.write("cluster/source.yaml", source);
    let write = |number: usize, bytes: u128| {
        let chart = "chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}";
        let spec = format!("chart: {{spec: {{{chart}}}}}, values: {{bytes: {bytes}}}");
        let path = format!("apps{}/r{number}.yaml", number / 10);
        folder.write(&path, release(&format!("default/r{number}"), None, &spec));
    };
    for number in 0..RELEASES {
        let name = format!("apps{}", number / 10);
        folder.write(&format!("cluster/{name}.yaml"), kustomization(&name, None, &name, ""));
        write(number, 1000);
    }
    let archive = server.folder().path("app-1.0.0.tgz");
    let script = format!(
        "for n in $(seq {RELEASES}); do helm template r$n {} --set bytes=1000; done",
        archive.display()
    );
    folder.write("template-each", script);

    println!("{RELEASES} releases");
    let (check, uncached) =
        ("syncwaves check cluster --charts", "syncwaves check cluster --charts --no-cache");
    folder.run(check).succeeds("0 errors, 0 warnings");
    let [helm, cold] = measure(&folder, 3, [("bash template-each", ""), (uncached, "")]);
    // This fills the cache of the baseline too.
    measure(&folder, 1, [(check, "")]);
    let (requests, start) = (server.requests(), std::time::UNIX_EPOCH);
    let edit = || write(0, 1000 + start.elapsed().unwrap().as_micros() % 1000);
    let [warm] = measure_after(edit, &folder, 11, [(check, "")]);
    assert_eq!(server.requests(), requests);
    println!(
        "  cold: {:.2} times the processor time of Helm, on {:.1} cores; after an edit: {:.0} times as fast",
        cold.processor_seconds / helm.processor_seconds,
        cold.processor_seconds / cold.seconds,
        cold.seconds / warm.seconds,
    );

    let small = own_megabytes(&folder, uncached);
    (0..RELEASES).for_each(|number| write(number, 100_000));
    let large = own_megabytes(&folder, uncached);
    println!(
        "  without Helm's, {small} MB of memory; with 100 times the rendered text, {large} MB"
    );
}

/// `time` gives the peak of any process that a command starts, and that is Helm's.
fn own_megabytes(folder: &Folder, line: &str) -> u64 {
    let script = format!(
        "{line} >/dev/null 2>&1 & while grep VmHWM /proc/$!/status 2>/dev/null; do sleep 0.02; done"
    );
    let peaks = folder.shell(&script).ok();
    let kilobytes = peaks.split_whitespace().filter_map(|word| word.parse::<u64>().ok());
    kilobytes.max().unwrap() * 1024 / 1_000_000
}
