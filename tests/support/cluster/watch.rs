//! Every change to one kind of object, in the order in which the API server stored them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::thread::JoinHandle;

use super::Live;
use crate::support::api_server::ApiServer;
use crate::support::daemon::Daemon;

pub(super) enum Change {
    Stored(Live),
    Deleted(Live),
}

pub(super) struct Watch {
    kubectl: Daemon,
    reader: Option<JoinHandle<()>>,
}

impl Watch {
    /// Calls `handle` for each change under the API path from now on.
    pub(super) fn start(
        api: &ApiServer,
        path: &str,
        handle: impl Fn(Change) + Send + 'static,
    ) -> Self {
        // Starting from a known version loses nothing that happens while kubectl connects.
        let list = api.pipe(&format!("kubectl get --raw {path}?resourceVersion=0"), "").json();
        let version = list["metadata"]["resourceVersion"].as_str().unwrap();
        let line = format!("kubectl get --raw {path}?watch=1&resourceVersion={version}");
        let mut kubectl = Daemon::start(api.command(&line).stdout(Stdio::piped()));

        let output = BufReader::new(kubectl.0.stdout.take().unwrap());
        let reader = std::thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                // Killing kubectl can cut its last line short.
                let Ok(mut event) = serde_json::from_str::<serde_json::Value>(&line) else { break };
                let object = Live::new(event["object"].take());
                match event["type"].as_str() {
                    Some("ADDED" | "MODIFIED") => handle(Change::Stored(object)),
                    Some("DELETED") => handle(Change::Deleted(object)),
                    _ => panic!("the watch failed: {line}"),
                }
            }
        });
        Self { kubectl, reader: Some(reader) }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.kubectl.0.kill();
        let _ = self.reader.take().map(JoinHandle::join);
    }
}
