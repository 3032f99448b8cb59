//! A real kube-apiserver and etcd on loopback, with no controllers.

use std::process::Command;

use serde_json::json;

use super::daemon::{Daemon, eventually, free_ports};
use super::{Folder, Run, documents, run};

/// Go programs collect garbage less often with this, which trades memory for time.
const GO_GARBAGE_PERCENT: &str = "300";

pub(crate) struct ApiServer {
    _daemons: [Daemon; 2],
    pub(crate) folder: Folder,
}

impl ApiServer {
    /// Its contexts are `admin`, `guest` (who may do nothing) and `offline`.
    pub(crate) fn start() -> Self {
        let folder = Folder::new();
        folder.write("tokens", "admin,admin,1,system:masters\nguest,guest,2\n");
        folder.run("openssl genrsa -out accounts.key 2048").ok();
        let [client, peer, api, closed] = free_ports();
        folder.write("kubeconfig", kubeconfig(api, closed));

        let etcd = format!(
            "etcd --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:{peer} \
             --listen-client-urls http://127.0.0.1:{client} \
             --advertise-client-urls http://127.0.0.1:{client}"
        );
        // The advertised address may not be loopback. With no endpoint reconciler, nothing uses it.
        let api_server = format!(
            "kube-apiserver --etcd-servers http://127.0.0.1:{client} \
             --bind-address 127.0.0.1 --secure-port {api} --cert-dir certificates \
             --advertise-address 192.0.2.1 --endpoint-reconciler-type none \
             --service-cluster-ip-range 10.0.0.0/24 --enable-priority-and-fairness=false \
             --token-auth-file tokens --authorization-mode RBAC --service-account-issuer test \
             --service-account-key-file accounts.key --service-account-signing-key-file accounts.key"
        );
        let daemons =
            [("etcd.log", etcd), ("kube-apiserver.log", api_server)].map(|(log, line)| {
                Daemon::logging_to(
                    &folder.path(log),
                    folder.command(&line).env("GOGC", GO_GARBAGE_PERCENT),
                )
            });
        let server = Self { _daemons: daemons, folder };
        eventually("the API server is ready", || {
            server.pipe("kubectl get --raw /readyz", "").code == 0
        });
        server
    }

    /// A command that knows this server and no other.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.folder.command(line);
        command
            .env("KUBECONFIG", self.folder.path("kubeconfig"))
            .env("KUBECACHEDIR", self.folder.path("cache"))
            .env("GOGC", GO_GARBAGE_PERCENT);
        command
    }

    pub(crate) fn pipe(&self, line: &str, stdin: &str) -> Run {
        run(&mut self.command(line), stdin)
    }

    /// Installs the CRDs that come with the `flux` program.
    pub(crate) fn install_flux_crds(&self) {
        self.install_crds(&self.exported_crds(""));
    }

    /// The CRDs of `flux install` whose names start with `prefix`.
    pub(crate) fn exported_crds(&self, prefix: &str) -> String {
        let mut crds = String::new();
        for manifest in documents(&self.pipe("flux install --export", "").ok()) {
            let name = manifest["metadata"]["name"].as_str().unwrap();
            if manifest["kind"] == "CustomResourceDefinition" && name.starts_with(prefix) {
                crds += &format!("---\n{}", serde_yaml::to_string(&manifest).unwrap());
            }
        }
        crds
    }

    pub(crate) fn install_crds(&self, crds: &str) {
        self.pipe("kubectl create --validate=false -f -", crds).ok();
        self.pipe("kubectl wait --for condition=established --timeout 2m crd --all", "").ok();
    }
}

fn kubeconfig(open_port: u16, closed_port: u16) -> String {
    let server = |port| json!({"server": format!("https://127.0.0.1:{port}"), "insecure-skip-tls-verify": true});
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "admin",
        "clusters": [
            {"name": "up", "cluster": server(open_port)},
            {"name": "down", "cluster": server(closed_port)},
        ],
        "users": [
            {"name": "admin", "user": {"token": "admin"}},
            {"name": "guest", "user": {"token": "guest"}},
        ],
        "contexts": [
            {"name": "admin", "context": {"cluster": "up", "user": "admin"}},
            {"name": "guest", "context": {"cluster": "up", "user": "guest"}},
            {"name": "offline", "context": {"cluster": "down", "user": "admin"}},
        ],
    });
    config.to_string()
}
