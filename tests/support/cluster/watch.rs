//! Every change to one kind of object, in the order in which the API server stored them.

use std::io::{BufRead, BufReader};
use std::process::{ChildStdout, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use super::Live;
use crate::support::api_server::ApiServer;
use crate::support::daemon::Daemon;

pub(super) enum Change {
    Stored(Live),
    Deleted(Live),
}

pub(super) struct Watch {
    /// None once the watch has been dropped.
    kubectl: Arc<Mutex<Option<Daemon>>>,
    reader: Option<JoinHandle<()>>,
}

impl Watch {
    /// Calls `handle` for each change under the API path from now on.
    pub(super) fn start(
        api: &Arc<ApiServer>,
        path: &str,
        handle: impl Fn(Change) + Send + 'static,
    ) -> Self {
        // Starting from a known version loses nothing that happens while kubectl connects.
        let list = api.pipe(&format!("kubectl get --raw {path}?resourceVersion=0"), "").json();
        let mut version = list["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap();
        let (api, path) = (Arc::clone(api), path.to_owned());
        let connect = move |version: u64| {
            let line = format!("kubectl get --raw {path}?watch=1&resourceVersion={version}");
            Daemon::start(api.command(&line).stdout(Stdio::piped()))
        };

        let kubectl = Arc::new(Mutex::new(Some(connect(version))));
        let running = Arc::clone(&kubectl);
        let reader = std::thread::spawn(move || {
            let take_output = || running.lock().unwrap().as_mut()?.0.stdout.take();
            while let Some(output) = take_output() {
                for change in changes(output) {
                    let (Change::Stored(object) | Change::Deleted(object)) = &change;
                    version = object.version();
                    handle(change);
                }
                // The API server ends a watch that falls behind, as one does on a busy machine.
                if let Some(kubectl) = running.lock().unwrap().as_mut() {
                    *kubectl = connect(version);
                }
            }
        });
        Self { kubectl, reader: Some(reader) }
    }
}

fn changes(output: ChildStdout) -> impl Iterator<Item = Change> {
    BufReader::new(output).lines().map_while(Result::ok).map_while(|line| {
        // The end of a watch can cut its last line short.
        let mut event = serde_json::from_str::<serde_json::Value>(&line).ok()?;
        let object = Live::new(event["object"].take());
        match event["type"].as_str() {
            Some("ADDED" | "MODIFIED") => Some(Change::Stored(object)),
            Some("DELETED") => Some(Change::Deleted(object)),
            _ => panic!("the watch failed: {line}"),
        }
    })
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.kubectl.lock().unwrap_or_else(PoisonError::into_inner).take();
        let _ = self.reader.take().map(JoinHandle::join);
    }
}
