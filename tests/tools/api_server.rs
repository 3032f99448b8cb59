//! A real kube-apiserver and etcd on loopback, with no controllers.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::flux::{example, render};
use crate::runners::rendered_examples;
use crate::support::{Folder, Run, documents, run};

/// A program that ends with the test.
pub(crate) struct Daemon(pub(crate) Child);

impl Daemon {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let after_a_pause = |_| {
        std::thread::sleep(Duration::from_millis(100));
        holds()
    };
    assert!((0..1800).any(after_a_pause), "gave up waiting until {what}");
}

pub(crate) struct ApiServer {
    _daemons: [Daemon; 2],
    pub(crate) folder: Folder,
}

impl ApiServer {
    /// Its contexts are `admin`, `guest` (who may do nothing) and `offline`.
    pub(crate) fn start() -> Self {
        let listeners = [(); 4].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [etcd, peer, api, closed] =
            listeners.map(|listener| listener.local_addr().unwrap().port());
        let cluster = |name, port| {
            format!(
                "{{name: {name}, cluster: {{server: 'https://127.0.0.1:{port}', insecure-skip-tls-verify: true}}}}"
            )
        };
        let context = |name, cluster, user| {
            format!("{{name: {name}, context: {{cluster: {cluster}, user: {user}}}}}")
        };
        let kubeconfig = format!(
            "{{apiVersion: v1, kind: Config, current-context: admin, clusters: [{}, {}], contexts: [{}, {}, {}], \
             users: [{{name: admin, user: {{token: admin}}}}, {{name: guest, user: {{token: guest}}}}]}}",
            cluster("up", api),
            cluster("down", closed),
            context("admin", "up", "admin"),
            context("guest", "up", "guest"),
            context("offline", "down", "admin"),
        );
        let folder = Folder::with(&[
            ("kubeconfig", &kubeconfig),
            ("tokens", "admin,admin,1,system:masters\nguest,guest,2\n"),
        ]);
        folder.run("openssl genrsa -out accounts.key 2048").ok();
        let commands = [
            format!(
                "etcd --listen-client-urls http://127.0.0.1:{etcd} --advertise-client-urls http://127.0.0.1:{etcd} --listen-peer-urls http://127.0.0.1:{peer}"
            ),
            format!(
                "kube-apiserver --etcd-servers http://127.0.0.1:{etcd} --bind-address 127.0.0.1 --secure-port {api} --cert-dir certificates \
                 --advertise-address 192.0.2.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
                 --token-auth-file tokens --authorization-mode RBAC --service-account-issuer test \
                 --service-account-key-file accounts.key --service-account-signing-key-file accounts.key"
            ),
        ];
        let server = Self {
            _daemons: commands
                .map(|line| Daemon::start(folder.command(&line).stderr(Stdio::null()))),
            folder,
        };
        eventually("the API server is ready", || {
            server.pipe("kubectl get --raw /readyz", "").code == 0
        });
        server
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.folder.command(line);
        command
            .env("KUBECONFIG", self.folder.path("kubeconfig"))
            .env("KUBECACHEDIR", self.folder.path("cache"));
        command
    }

    pub(crate) fn pipe(&self, line: &str, stdin: &str) -> Run {
        run(&mut self.command(line), stdin)
    }

    pub(crate) fn install_flux_crds(&self) {
        let mut manifests = documents(&self.pipe("flux install --export", "").ok());
        manifests.retain(|manifest| manifest["kind"] == "CustomResourceDefinition");
        let crds: String = manifests
            .iter()
            .map(|crd| format!("---\n{}", serde_yaml::to_string(crd).unwrap()))
            .collect();
        self.pipe("kubectl create -f -", &crds).ok();
        self.pipe("kubectl wait --for condition=established --timeout 2m crd --all", "").ok();
    }
}

#[test]
fn the_api_server_accepts_the_examples() {
    let server = ApiServer::start();
    server.install_flux_crds();
    for namespace in ["flux-system", "platform", "web", "staging", "operators"] {
        server.pipe(&format!("kubectl create namespace {namespace}"), "").ok();
    }
    let (two_clusters, bridge) = (example("two-clusters"), example("bridge"));
    bridge.run("syncwaves lock").ok();
    let filtered = example("env-lock").shell("syncwaves --config syncwaves.env <release.yaml").ok();
    let others = [
        render(&two_clusters, "clusters/production"),
        render(&bridge, "cluster"),
        example("oci-pipeline").read("cluster.yaml"),
        filtered,
    ];
    let apply = |manifests: &str| {
        server
            .pipe("kubectl apply --server-side --dry-run=server --validate=strict -f -", manifests)
    };
    for manifests in rendered_examples().iter().chain(&others) {
        assert_eq!(apply(manifests).ok().lines().count(), documents(manifests).len());
    }
    assert_ne!(
        apply(&example("env-lock").read("release.yaml")).code,
        0,
        "a bare number is no annotation"
    );
}
