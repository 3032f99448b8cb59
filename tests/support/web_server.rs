//! A folder served on loopback: as plain files, and its bare repositories through `git http-backend`,
//! since source-controller speaks only Git's smart protocol.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Folder;

/// The one login that a private server takes, and the same as HTTP has it.
pub(crate) const LOGIN: (&str, &str) = ("reader", "sesame");
pub(crate) const ENCODED_LOGIN: &str = "cmVhZGVyOnNlc2FtZQ==";

pub(crate) struct WebServer {
    address: SocketAddr,
    /// The server stops at the first connection after this is gone.
    site: Option<Arc<Site>>,
}

struct Site {
    folder: Folder,
    is_private: bool,
    requests: AtomicUsize,
}

impl WebServer {
    /// A request for anything under `/hangs` gets no answer.
    pub(crate) fn start(is_private: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let site = Arc::new(Site { folder: Folder::new(), is_private, requests: 0.into() });
        let served = Arc::downgrade(&site);
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let Some(site) = served.upgrade() else { break };
                // A client that hangs up reports that itself.
                std::thread::spawn(move || site.answer(&connection));
            }
        });
        Self { address, site: Some(site) }
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(crate) fn folder(&self) -> &Folder {
        &self.site.as_ref().unwrap().folder
    }

    pub(crate) fn requests(&self) -> usize {
        self.site.as_ref().unwrap().requests.load(Ordering::SeqCst)
    }

    /// Makes an empty repository, and returns the URL to fetch from and the folder to push to.
    pub(crate) fn create_git(&self, name: &str) -> (String, PathBuf) {
        self.folder().git(&format!("init --bare --initial-branch main {name}.git"));
        (format!("{}/{name}.git", self.url()), self.folder().path(&format!("{name}.git")))
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.site = None;
        let _ = TcpStream::connect(self.address);
    }
}

impl Site {
    fn answer(&self, mut connection: &TcpStream) -> io::Result<()> {
        let mut request = BufReader::new(connection);
        let lines = request.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let words: Vec<_> = head.iter().take(1).flat_map(|line| line.split(' ')).collect();
        let [method, target, _] = words[..] else { return Ok(()) };
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let header =
            |name| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        self.requests.fetch_add(1, Ordering::SeqCst);

        if self.is_private && header("Authorization: Basic ") != ENCODED_LOGIN {
            return connection.write_all(
                b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"test\"\r\n\r\n",
            );
        }
        if path.starts_with("/hangs") {
            return io::copy(&mut request, &mut io::sink()).map(drop);
        }
        if !path.contains(".git/") {
            return match std::fs::read(self.folder.path(&path[1..])) {
                Ok(file) => connection.write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &file[..]].concat()),
                Err(_) => connection.write_all(b"HTTP/1.0 404 Not Found\r\n\r\n"),
            };
        }
        let mut backend = self
            .folder
            .command("git http-backend")
            .env("GIT_PROJECT_ROOT", self.folder.path(""))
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
}
