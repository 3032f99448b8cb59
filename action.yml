name: syncwaves
description: Fail when the sync wave locks of a Flux repository are stale, and review a pull request
inputs:
  arguments:
    description: More arguments for syncwaves, such as a cluster's folder, on one line or several
    default: ""
  since:
    description: >-
      A Git revision to compare with, such as the base of a pull request. New findings and changes
      to the order go to the job summary, and a new error fails the job. Check out with
      `fetch-depth: 0`, so that the merge base is there.
    default: ""
runs:
  using: composite
  steps:
    # Built from the commit that `uses:` names, so the action and the program never disagree.
    - name: Install syncwaves
      id: install
      shell: bash
      run: |
        cargo install --locked --path "$GITHUB_ACTION_PATH"
        echo "cache=${XDG_CACHE_HOME:-$HOME/.cache}/syncwaves" >>"$GITHUB_OUTPUT"
    # A saved cache never changes, so each commit saves its own and starts from the latest.
    - name: Keep the builds between runs
      uses: actions/cache@v4
      with:
        path: ${{ steps.install.outputs.cache }}
        key: syncwaves-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
        restore-keys: syncwaves-${{ runner.os }}-${{ github.job }}-
    - name: Check the repository
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        SINCE: ${{ inputs.since }}
      run: |
        read -r -a words <<<"${ARGUMENTS//[$'\r\n']/ }"
        if [ -z "${SINCE:-}" ]; then
          exec syncwaves lock --check "${words[@]}"
        fi

        # `--create` is an argument of `lock` alone.
        shared=()
        for word in "${words[@]}"; do
          [ "$word" = --create ] || shared+=("$word")
        done
        review() {
          local status=0
          syncwaves "$1" --since "$SINCE" --format markdown "${shared[@]}" | tee -a "$GITHUB_STEP_SUMMARY" ||
            status=$?
          echo >>"$GITHUB_STEP_SUMMARY"
          return "$status"
        }

        # Each runs, whatever came before. `plan` exits 1 on a change, which is no failure.
        set -o pipefail
        failed=0
        review check || failed=1
        review plan || [ $? = 1 ] || failed=1
        if [ -n "$(git ls-files -- ':(top,glob)**/syncwaves.lock')" ]; then
          syncwaves lock --check "${words[@]}" || failed=1
        fi
        exit "$failed"
