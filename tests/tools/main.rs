//! The real binary with the real tools. `scripts/test-with-tools` installs them and runs this.

#[path = "../support/mod.rs"]
mod support;

mod annotate;
mod api_server;
mod bridge;
mod docs;
mod flux;
mod formats;
mod lock;
mod outputs;
mod reader;
mod runners;
mod status;
mod traps;
mod untrusted;
