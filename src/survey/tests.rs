//! Whole repositories, read and locked with recorded answers in place of kustomize.

use std::path::Path;
use std::sync::Arc;

use super::{Selection, Survey};
use crate::config::Config;
use crate::repo::{Builder, Recorded, WorkTree};

#[test]
fn a_lock_in_the_first_format_is_current_as_it_is() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/stored/lock-v1");
    let work_tree = Arc::new(WorkTree::read(&root).unwrap());
    let selection = Selection { folder: Some("cluster".into()), ..Selection::default() };
    let builder: Arc<dyn Builder> = Arc::new(Recorded);
    let survey = Survey::of_repository(work_tree, Config::default(), &selection, &builder).unwrap();
    let (plans, _) = survey.plan();
    assert!(survey.checkout.as_ref().unwrap().locker(&plans).changes().unwrap().is_empty());
}
