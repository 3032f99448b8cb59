//! Where `status` gets its objects: from a file, a pipe or kubectl.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use flux_render::parse_yaml;
use krm_fn::{Node, Source, Stream};

use crate::cli::options::read_file;
use crate::error::{Error, Result};
use crate::live::{self, Kubectl};
use crate::output::note;

/// After this long we say that we are waiting: under ssh, stdin is a pipe that nobody writes to.
const IDLE_PIPE_DELAY: Duration = Duration::from_secs(3);
const ASK_KUBECTL: &str =
    "to read the cluster with kubectl, pass --context NAME or add `< /dev/null`";
/// How the output of `kubectl get` without `-o`, and of `kubectl describe`, starts.
const HEADINGS: [&str; 2] = ["NAME", "Name:"];

pub(super) struct Input {
    pub(super) stream: Stream,
    /// Why any sources are missing from it.
    pub(super) unread: Vec<String>,
}

impl Input {
    pub(super) fn of_file(file: &Path) -> Result<Self> {
        Self::parse(read_file(file, None)?, Vec::new())
    }

    pub(super) fn of_pipe() -> Result<Self> {
        let (_reading, ended) = mpsc::channel::<()>();
        std::thread::spawn(move || {
            if ended.recv_timeout(IDLE_PIPE_DELAY) == Err(RecvTimeoutError::Timeout) {
                note(format!("waiting for objects on stdin; {ASK_KUBECTL}"));
            }
        });
        Self::of_file(Path::new("-"))
    }

    pub(super) fn of_cluster(kubectl: &Kubectl) -> Result<Self> {
        let (text, unread) = kubectl.get()?;
        Self::parse(Source::new("the output of kubectl", text), unread)
    }

    fn parse(source: Source, unread: Vec<String>) -> Result<Self> {
        let start = source.text().trim_start_matches('\u{feff}');
        if HEADINGS.iter().any(|heading| start.starts_with(heading)) {
            return Err(Error::new(
                format!("{} holds a table or a description, and not the objects", source.name()),
                "print them with `kubectl get -o yaml`",
            ));
        }
        let stream = parse_yaml(source, &live::fields())?;
        if stream.documents().any(is_several_outputs) {
            return Err(Error::new(
                format!(
                    "{} holds several outputs with nothing between them",
                    stream.source().name()
                ),
                "put a line `---` between them, or give one `kubectl get` all kinds, with commas",
            ));
        }
        // Falling back on kubectl here could show a different cluster from the one that was meant.
        if stream.documents().next().is_none() {
            return Err(Error::new(
                format!("{} holds no objects", stream.source().name()),
                format!("check the command that should have printed them; {ASK_KUBECTL}"),
            ));
        }
        Ok(Self { stream, unread })
    }
}

/// What `>>` makes of them is one YAML mapping, in which the last output hides the others.
fn is_several_outputs(document: Node<'_>) -> bool {
    document.entries().iter().filter(|(key, _)| key.text() == Some("kind")).count() > 1
}

/// Whether stdin is neither a terminal nor `/dev/null`.
pub(super) fn is_piped() -> bool {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        use std::os::unix::fs::FileTypeExt;

        let stdin = io::stdin().as_fd().try_clone_to_owned().map(std::fs::File::from);
        let metadata = stdin.and_then(|stdin| stdin.metadata());
        if metadata.is_ok_and(|metadata| metadata.file_type().is_char_device()) {
            return false;
        }
    }
    !io::stdin().is_terminal()
}
