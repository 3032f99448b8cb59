//! An OCI registry on loopback, which keeps its artifacts in memory.

use std::net::TcpStream;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Folder;
use super::daemon::{Daemon, eventually, free_ports};
use super::web_server::ENCODED_LOGIN;

const HASHED_LOGIN: &str = "reader:$2y$04$abcdefghijklmnopqrstuuinwY/tkBVrn3xrxQI/TgnMHhkvl85RW\n";

pub(crate) struct Registry {
    _daemon: Daemon,
    folder: Folder,
    address: String,
}

impl Registry {
    pub(crate) fn start() -> Self {
        Self::with_settings("")
    }

    /// It takes only the login of the web server.
    pub(crate) fn private() -> Self {
        Self::with_settings("auth: {htpasswd: {realm: test, path: logins}}")
    }

    fn with_settings(settings: &str) -> Self {
        let [port] = free_ports();
        let address = format!("127.0.0.1:{port}");
        let config = format!(
            "version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{address}'}}\n{settings}\n"
        );
        let folder = Folder::with(&[("registry.yml", &config), ("logins", HASHED_LOGIN)]);
        folder
            .write("login.json", json!({"auths": {&address: {"auth": ENCODED_LOGIN}}}).to_string());
        let mut serve = folder.command("docker-registry serve registry.yml");
        let daemon = Daemon::logging_to(&folder.path("registry.log"), &mut serve);
        eventually("the registry listens", || TcpStream::connect(&address).is_ok());
        Self { _daemon: daemon, folder, address }
    }

    /// The URL of `name` or of `name:tag`.
    pub(crate) fn url(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.address)
    }

    /// What `helm registry login` would write.
    pub(crate) fn login_file(&self) -> PathBuf {
        self.folder.path("login.json")
    }

    /// Pushes the chart in a folder as `charts/NAME:VERSION`.
    pub(crate) fn push_chart(&self, chart: &Path) {
        let (login, url) = (self.login_file(), self.url("charts"));
        let script = format!(
            "helm package '{}'; helm push *.tgz {url} --plain-http --registry-config '{}'",
            chart.display(),
            login.display()
        );
        Folder::new().shell(&script).ok();
    }

    /// Pushes all of `content` as `name:tag`.
    pub(crate) fn push(&self, name_and_tag: &str, content: &Folder) {
        let url = self.url(name_and_tag);
        content.run(&format!("flux push artifact {url} --path . --source test --revision 1")).ok();
    }
}
