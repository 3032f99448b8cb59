//! Changing a repository's files: editing manifests, proving a change, and writing it whole.

mod compare;
mod documents;
mod proof;
mod write;

pub(crate) use compare::{Difference, difference, value_of};
pub(crate) use documents::{DocumentKey, Edit, Edits, Unfit, UnfitDocuments, document_of};
pub(crate) use proof::{Deviation, Mismatch, prove};
pub(crate) use write::{FileChange, TEMPORARY_PREFIX, can_write_in, write_all};
