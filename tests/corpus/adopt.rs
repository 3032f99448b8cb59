//! What an adoption does to needs.

use crate::repository::{Repository, each_repository};

#[test]
fn plain_adopt_reverses_no_need() {
    each_repository(|repository| {
        let folder = &repository.as_a_clone().folder;
        let faults = Faults::of(repository);
        folder.write("syncwaves.yaml", folder.run("syncwaves adopt").ok());
        folder.run("syncwaves lock --create").ok();
        faults.assert_no_more_once_locked(repository);
    });
}

/// What is wrong without any config, so that no guess can hide a fault.
#[derive(Debug)]
struct Faults {
    errors: usize,
    /// The needs that no order can meet.
    unmet: usize,
}

impl Faults {
    fn of(repository: &Repository) -> Self {
        let folder = &repository.folder;
        folder.write("syncwaves.yaml", "spec: {}");
        let findings = folder.run("syncwaves check --needs --format json").findings();
        let plan = folder.run("syncwaves plan --format json").json();
        let objects = plan["objects"].as_array().unwrap().iter();
        let needs = objects.filter_map(|object| object["needs"].as_array()).flatten();
        let verdicts: Vec<_> = needs.map(|need| need["verdict"].as_str().unwrap()).collect();
        assert!(verdicts.contains(&"ordered") || verdicts.is_empty(), "{verdicts:?}");
        Self {
            errors: findings.iter().filter(|finding| finding.starts_with("error")).count(),
            unmet: verdicts.iter().filter(|verdict| **verdict == "unmet").count(),
        }
    }

    /// It turns the locks into the user's own patches, so that their dependencies count as hand-written.
    fn assert_no_more_once_locked(&self, repository: &Repository) {
        let disown = r"
            find . -name syncwaves.lock -execdir sh -c 'grep -v ^# syncwaves.lock >own.patches; rm syncwaves.lock' ';'
            find . -name 'kustomization.y*' -exec sed -i -e '/^# .*syncwaves lock/d' -e 's/syncwaves.lock.*/own.patches/' '{}' +";
        repository.folder.shell(disown).ok();
        let now = Self::of(repository);
        assert!(now.errors <= self.errors && now.unmet <= self.unmet, "{self:?} {now:?}");
    }
}
