//! What an adoption does to needs.

use crate::NEEDS_THE_NETWORK;
use crate::repository::{Repository, each_repository};

#[test]
fn plain_adopt_reverses_no_need() {
    each_repository(|repository| {
        if repository.name == NEEDS_THE_NETWORK {
            return;
        }
        let folder = &repository.as_a_clone().folder;
        let faults = Faults::of(repository);
        folder.write("syncwaves.yaml", folder.run("syncwaves adopt").ok());
        folder.run("syncwaves lock --create").ok();
        faults.assert_no_more_once_locked(repository);
    });
}

/// What `check --needs` says without any config, so that no guess can hide a fault.
#[derive(Debug)]
struct Faults {
    errors: usize,
    /// The objects whose provider cannot come first, and the API groups that lack one.
    unmet: usize,
}

impl Faults {
    fn of(repository: &Repository) -> Self {
        let check = "syncwaves check --needs --config /dev/null --format json";
        let (mut errors, mut unmet) = (0, 0);
        for finding in repository.folder.run(check).json()["findings"].as_array().unwrap() {
            let message = finding["message"].as_str().unwrap();
            errors += usize::from(finding["severity"] == "error");
            if message.contains("never gets it") || finding["code"] == "unknown-provider" {
                unmet += message.split(' ').find_map(|word| word.parse::<usize>().ok()).unwrap();
            }
        }
        Self { errors, unmet }
    }

    /// It turns the locks into the user's own patches, so that their entries count as written.
    fn assert_no_more_once_locked(&self, repository: &Repository) {
        let disown = r"
            find . -name syncwaves.lock -execdir sh -c 'grep -v ^# syncwaves.lock >own.patches; rm syncwaves.lock' ';'
            find . -name 'kustomization.y*' -exec sed -i -e '/^# .*syncwaves lock/d' -e 's/syncwaves.lock.*/own.patches/' '{}' +";
        repository.folder.shell(disown).ok();
        let now = Self::of(repository);
        assert!(now.errors <= self.errors && now.unmet <= self.unmet, "{self:?} {now:?}");
    }
}
