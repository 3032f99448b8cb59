//! Changing a repository's files: proving a change by building again, and writing it whole.

mod compare;
mod documents;
mod write;

pub(crate) use compare::{Difference, counterparts, difference, value_of};
pub(crate) use documents::{DocumentKey, Edit, Edits, Unfit, document_of};
pub(crate) use write::{FileChange, TEMPORARY_PREFIX, can_write_in, write_all};
