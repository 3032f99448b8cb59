name: syncwaves
description: Fail when the sync wave locks of a Flux repository are stale
inputs:
  arguments:
    description: More arguments for `syncwaves lock --check`, such as a cluster's folder
    default: ""
runs:
  using: composite
  steps:
    # Built from the commit that `uses:` names, so the action and the program never disagree.
    - name: Install syncwaves
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH"
    - name: Check the locks
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -r -a arguments <<<"$ARGUMENTS"
        syncwaves lock --check "${arguments[@]}"
