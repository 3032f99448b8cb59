name: locks
# Two pull requests can each pass and still merge into a stale lock,
# so the check also runs on the merge queue and on main.
on:
  pull_request:
  merge_group:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  locks:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # OWNER is where you keep your copy of syncwaves. Pin a commit.
      - uses: OWNER/syncwaves@main
        with:
          # Empty outside a pull request, and then only the locks are checked.
          since: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
