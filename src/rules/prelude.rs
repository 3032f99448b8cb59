//! The words that most rules are written in.

pub(super) use itertools::Itertools;

pub(super) use super::evidence::Evidence;
pub(super) use crate::finding::{Code, Finding, Hold, Scope, Severity};
pub(super) use crate::model::{Condition, Id, Kind, Object, Site, Unread, UnreadPart};
pub(super) use crate::order::{Event, NodeId, Order, Reason, Wait};
pub(super) use crate::plan::Plan;
pub(super) use crate::words::{count, did_you_mean, duration, some_of};
