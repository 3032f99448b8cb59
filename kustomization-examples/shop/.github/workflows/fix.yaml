name: fix
# A pull request from a bot or from the web editor gets the lines that its change calls for.
on: pull_request
permissions:
  contents: read
jobs:
  fix:
    # A fork's branch cannot be pushed to.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.head_ref }}
          fetch-depth: 0
          # A token that may push. What the job's own token pushes would start no checks.
          token: ${{ secrets.PUSH_TOKEN }}
      # OWNER is where you keep your copy of syncwaves. Pin a commit.
      - uses: OWNER/syncwaves@main
        with:
          fix: true
          since: origin/${{ github.base_ref }}
      - name: Commit what it wrote
        # Also where `fix` had to leave something.
        if: ${{ !cancelled() }}
        run: |
          git add --all
          git diff --cached --quiet && exit
          git -c user.name=syncwaves -c user.email=syncwaves@example.com commit -m 'Bring dependsOn up to date'
          git push
