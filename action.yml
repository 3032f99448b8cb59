name: syncwaves
description: Keep the order of a Flux repository current, and review a pull request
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
  fix:
    description: With `true`, run `syncwaves fix` and leave its changes for a later step to commit
    default: "false"
  check:
    description: >-
      With `true`, run `syncwaves check` and show its findings on the lines of the pull request. An
      error fails the job. With `since`, only new findings are shown.
    default: "false"
  sarif:
    description: A file to write all findings to as SARIF, for a later step to upload to code scanning
    default: ""
runs:
  using: composite
  steps:
    # `uses:` may name a branch, so the commit is known by the source that it holds.
    - name: Find the program's place
      id: places
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        source=$(find action.yml Cargo.toml Cargo.lock src flux-render krm-fn -type f | LC_ALL=C sort |
          git hash-object --stdin-paths | git hash-object --stdin)
        {
          echo "source=$source"
          echo "program=$RUNNER_TEMP/syncwaves-$source"
          echo "builds=${XDG_CACHE_HOME:-$HOME/.cache}/syncwaves"
        } >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/syncwaves-$source/bin" >>"$GITHUB_PATH"
    - name: Restore the program
      id: program
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.places.outputs.program }}
        key: syncwaves-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.places.outputs.source }}
    - name: Install Rust
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: rustup toolchain install 1.95 --profile minimal --no-self-update
    # With our own toolchain and settings, whatever the repository under review asks of cargo.
    - name: Build the program
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        PROGRAM: ${{ steps.places.outputs.program }}
      run: cargo +1.95 install --locked --path . --root "$PROGRAM"
    # At once, since a job whose check fails saves nothing at its end.
    - name: Keep the program
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.places.outputs.program }}
        key: ${{ steps.program.outputs.cache-primary-key }}
    # A saved cache never changes, so each commit saves its own and starts from the latest.
    - name: Keep the builds between runs
      uses: actions/cache@v5
      with:
        path: ${{ steps.places.outputs.builds }}
        key: syncwaves-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
        restore-keys: syncwaves-${{ runner.os }}-${{ github.job }}-
    - name: Check the repository
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        SINCE: ${{ inputs.since }}
        FIX: ${{ inputs.fix }}
        CHECK: ${{ inputs.check }}
        SARIF: ${{ inputs.sarif }}
      run: |
        read -r -a words <<<"${ARGUMENTS//[$'\r\n']/ }"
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
        if [ "${FIX:-}" = true ]; then
          syncwaves fix "${shared[@]}" || failed=1
        fi
        if [ "${CHECK:-}" = true ]; then
          syncwaves check --format github ${SINCE:+--since "$SINCE"} "${shared[@]}" || failed=1
        fi
        # Code scanning tells new findings from old ones itself, and decides what fails.
        if [ -n "${SARIF:-}" ]; then
          syncwaves check --format sarif "${shared[@]}" >"$SARIF" || [ $? = 1 ] || failed=1
        fi
        if [ -n "${SINCE:-}" ]; then
          review check || failed=1
          review plan || [ $? = 1 ] || failed=1
        fi
        if [ "${FIX:-}" = true ]; then
          exit "$failed"
        fi

        # `fix --check` covers the locks that remain beside its lines.
        marked='^ *[^ #].*# *syncwaves: +(a root|an earlier wave|(for|to) )'
        if git grep --quiet --extended-regexp "$marked" -- ':(top)*.yaml' ':(top)*.yml'; then
          syncwaves fix --check "${shared[@]}" || failed=1
        elif [ -z "${SINCE:-}${SARIF:-}" ] && [ "${CHECK:-}" != true ] ||
          [ -n "$(git ls-files -- ':(top,glob)**/syncwaves.lock')" ]; then
          syncwaves lock --check "${words[@]}" || failed=1
        fi
        exit "$failed"
