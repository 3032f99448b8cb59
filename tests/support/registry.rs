//! An OCI registry on loopback, which keeps its artifacts in memory.

use std::net::TcpStream;

use super::Folder;
use super::daemon::{Daemon, eventually, free_ports};

pub(crate) struct Registry {
    _daemon: Daemon,
    _folder: Folder,
    address: String,
}

impl Registry {
    pub(crate) fn start() -> Self {
        let [port] = free_ports();
        let address = format!("127.0.0.1:{port}");
        let config =
            format!("version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{address}'}}\n");
        let folder = Folder::with(&[("registry.yml", &config)]);
        let mut serve = folder.command("docker-registry serve registry.yml");
        let daemon = Daemon::logging_to(&folder.path("registry.log"), &mut serve);
        eventually("the registry listens", || TcpStream::connect(&address).is_ok());
        Self { _daemon: daemon, _folder: folder, address }
    }

    /// The URL of `name` or of `name:tag`.
    pub(crate) fn url(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.address)
    }

    /// Pushes all of `content` as `name:tag`.
    pub(crate) fn push(&self, name_and_tag: &str, content: &Folder) {
        let url = self.url(name_and_tag);
        content.run(&format!("flux push artifact {url} --path . --source test --revision 1")).ok();
    }
}
