//! The real binary with the real tools. `scripts/test-with-tools` installs them and runs this.

#[path = "../support/mod.rs"]
mod support;

mod annotate;
mod api_server;
mod bad_charts;
mod bridge;
mod cache;
mod charts;
mod checkouts;
mod discovery;
mod docs;
mod fix;
mod fix_properties;
mod flux;
mod formats;
mod gates;
mod lock;
mod merges;
mod needs;
mod outputs;
mod page;
mod reader;
mod runners;
mod secrets;
mod since;
mod sources;
mod status;
mod stored_marks;
mod traps;
mod unlock;
mod untrusted;
mod users;
mod variables;
