//! The finding for a config that cannot be used.

use crate::finding::{Code, Finding};
use crate::model::Site;

pub(crate) fn invalid(reason: impl AsRef<str>, help: impl Into<String>, site: &Site) -> Finding {
    let message = format!("the config is invalid: {}", reason.as_ref());
    Finding::new(Code::InvalidConfig, message, help).at(site)
}
