- id: syncwaves-lock
  name: sync wave locks are up to date
  entry: syncwaves lock --check --staged
  language: rust
  # Without this, it would also run for commit-msg, pre-push and every other installed stage.
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  # Deleting a file can outdate a lock, and pre-commit lists no deleted files.
  always_run: true
- id: syncwaves-fix
  name: dependsOn follows the waves and the needs
  entry: syncwaves fix --staged
  language: rust
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  always_run: true
