//! Bare repositories served on loopback. source-controller speaks only Git's smart protocol, so
//! each request goes to `git http-backend`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use crate::support::Folder;

pub(super) struct GitServer {
    address: SocketAddr,
    /// The server stops at the first connection after this is gone.
    folder: Option<Arc<Folder>>,
}

impl GitServer {
    pub(super) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let folder = Arc::new(Folder::new());
        let served = Arc::downgrade(&folder);
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let Some(folder) = served.upgrade() else { break };
                // A client that hangs up reports that itself.
                std::thread::spawn(move || answer(&connection, &folder));
            }
        });
        Self { address, folder: Some(folder) }
    }

    /// Makes an empty repository, and returns the URL to fetch from and the folder to push to.
    pub(super) fn create(&self, name: &str) -> (String, PathBuf) {
        let folder = self.folder.as_ref().unwrap();
        folder.git(&format!("init --bare --initial-branch main {name}.git"));
        (format!("http://{}/{name}.git", self.address), folder.path(&format!("{name}.git")))
    }
}

impl Drop for GitServer {
    fn drop(&mut self) {
        self.folder = None;
        let _ = TcpStream::connect(self.address);
    }
}

fn answer(mut connection: &TcpStream, folder: &Folder) -> io::Result<()> {
    let mut request = BufReader::new(connection);
    let lines = request.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(first_line) = head.first() else { return Ok(()) };
    let [method, target, _] = first_line.split(' ').collect::<Vec<_>>()[..] else { return Ok(()) };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();

    let mut backend = folder
        .command("git http-backend")
        .env("GIT_PROJECT_ROOT", folder.path(""))
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("REQUEST_METHOD", method)
        .env("PATH_INFO", path)
        .env("QUERY_STRING", query)
        .env("CONTENT_TYPE", header("Content-Type: "))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut body = request.take(header("Content-Length: ").parse().unwrap_or(0));
    io::copy(&mut body, &mut backend.stdin.take().unwrap())?;

    // A CGI program prints its headers and its body, and leaves the status line to the server.
    connection.write_all(b"HTTP/1.0 200 OK\r\n")?;
    connection.write_all(&backend.wait_with_output()?.stdout)
}
