//! The requests that tests make by the thousand. One kubectl for each would take a quarter of the
//! suite's time, so they go through a single `kubectl proxy`.

use std::net::TcpStream;

use serde_json::Value;

use super::Live;
use crate::support::api_server::ApiServer;
use crate::support::daemon::{Daemon, eventually, free_ports};

pub(super) struct Client {
    _proxy: Daemon,
    address: String,
}

impl Client {
    pub(super) fn start(api: &ApiServer) -> Self {
        let [port] = free_ports();
        let mut proxy = api.command(&format!("kubectl proxy --port {port}"));
        let proxy = Daemon::logging_to(&api.folder.path("proxy.log"), &mut proxy);
        let address = format!("127.0.0.1:{port}");
        eventually("the proxy listens", || TcpStream::connect(&address).is_ok());
        Self { _proxy: proxy, address }
    }

    pub(super) fn get(&self, path: &str) -> Option<Live> {
        send(minreq::get(self.url(path))).map(Live::new)
    }

    /// The metadata of each object of one kind.
    pub(super) fn list(&self, path: &str) -> Vec<Live> {
        let only_metadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
        let list = send(minreq::get(self.url(path)).with_header("Accept", only_metadata)).unwrap();
        list["items"].as_array().into_iter().flatten().cloned().map(Live::new).collect()
    }

    pub(super) fn create(&self, path: &str, object: &Value) {
        let request = minreq::post(self.url(path)).with_header("Content-Type", "application/json");
        send(request.with_body(object.to_string())).unwrap();
    }

    /// An object that has been deleted in the meantime is passed over.
    pub(super) fn patch(&self, path: &str, patch: &Value) {
        // kustomize-controller undoes what kubectl's own field manager has set.
        let request = minreq::patch(self.url(&format!("{path}?fieldManager=test")));
        let request = request.with_header("Content-Type", "application/merge-patch+json");
        send(request.with_body(patch.to_string()));
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }
}

/// There is no answer about an object that does not exist.
fn send(request: minreq::Request) -> Option<Value> {
    let response = request.send().unwrap();
    let body = response.as_str().unwrap();
    match response.status_code {
        200 | 201 => Some(serde_json::from_str(body).unwrap()),
        404 => None,
        status => panic!("the API server answers {status}: {body}"),
    }
}
