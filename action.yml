name: kubeseer
description: Predicts how Kubernetes manifests will fail after kubectl apply, and annotates the lines.
branding:
  icon: eye
  color: blue

inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  since:
    description: >-
      Report only what was introduced since the merge base with this commit. It needs `fetch-depth: 0`.
      The default is the target of a pull request, or the base of a merge queue; an empty text reports everything.
    default: ${{ github.event.merge_group.base_sha || (github.base_ref && format('origin/{0}', github.base_ref)) || '' }}
  fail-on:
    description: The least severity that fails the step. One of error, warning, note and never.
    default: error
  arguments:
    description: Further arguments of `kubeseer check`, separated by spaces.
    default: ""
  sarif:
    description: Also write a SARIF report to this file. It holds all findings, whatever `since` is.
    default: ""

outputs:
  comment:
    description: The path of a Markdown report, ready to post on the pull request.
    value: ${{ steps.check.outputs.comment }}

runs:
  using: composite
  steps:
    - id: build
      name: Look for kubeseer on the PATH
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        if ! command -v kubeseer; then
          sources=$(find Cargo.toml Cargo.lock src rules -type f | sort | xargs cat | git hash-object --stdin)
          echo "key=kubeseer-$RUNNER_OS-$RUNNER_ARCH-$sources" >> "$GITHUB_OUTPUT"
          echo "$RUNNER_TEMP/kubeseer/bin" >> "$GITHUB_PATH"
        fi

    - id: cache
      if: steps.build.outputs.key
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.build.outputs.key }}
        path: ${{ runner.temp }}/kubeseer

    # From the action's folder, so that no Cargo configuration of the checked repository takes part.
    - name: Build kubeseer
      if: steps.build.outputs.key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/kubeseer"

    # Saved at once, since a job that fails saves no cache at its end.
    - if: steps.build.outputs.key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.build.outputs.key }}
        path: ${{ runner.temp }}/kubeseer

    - id: check
      name: Check the manifests
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        SINCE: ${{ inputs.since }}
        FAIL_ON: ${{ inputs.fail-on }}
        EXTRA: ${{ inputs.arguments }}
        SARIF: ${{ inputs.sarif }}
      run: |
        read -ra arguments <<< "${EXTRA//$'\n'/ }"
        arguments+=(--)
        while read -r path; do
          arguments+=(${path:+"$path"})
        done <<< "$PATHS"

        comment=$RUNNER_TEMP/kubeseer.md
        kubeseer check --fail-on never --format markdown --output "$comment" ${SINCE:+"--since=$SINCE"} "${arguments[@]}"
        cat "$comment" >> "$GITHUB_STEP_SUMMARY"
        echo "comment=$comment" >> "$GITHUB_OUTPUT"
        # Code scanning takes a finding that an upload lacks for fixed, and works out what is new by itself.
        if [ -n "$SARIF" ]; then
          kubeseer check --fail-on never --format sarif --output="$SARIF" "${arguments[@]}" > /dev/null
        fi
        kubeseer check --fail-on "$FAIL_ON" --format github ${SINCE:+"--since=$SINCE"} "${arguments[@]}"
