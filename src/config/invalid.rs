//! The refusal of a config that cannot be read.

use crate::error::Error;
use crate::finding::{Code, Finding};
use crate::model::Site;

pub(super) fn invalid(message: impl AsRef<str>, help: impl Into<String>, site: &Site) -> Error {
    Finding::new(Code::InvalidConfig, format!("the config is invalid: {}", message.as_ref()), help)
        .at(site)
        .into()
}
