name: Depone
description: Runs the tests of a change, reads its pull request's real merge gate, and reports one verdict for each.

inputs:
  check:
    description: Run `depone check`. It needs a checkout with fetch-depth 0, and the project's dependencies installed.
    default: "true"
  pr:
    description: Run `depone pr`, if the event has a pull request.
    default: "true"
  standard:
    description: basic, strict or security-focused.
    default: basic
  enforce:
    description: Fail the job for blocked and needs_evidence.
    default: "true"
  token:
    description: A token that can read the repository. The tests never see it.
    default: ${{ github.token }}
  program:
    description: An installed `depone` to use, instead of installing this one.
    default: ""

outputs:
  check-verdict:
    description: The verdict of `depone check`.
    value: ${{ steps.report.outputs.check }}
  pr-verdict:
    description: The verdict of `depone pr`.
    value: ${{ steps.report.outputs.pr }}
  sarif:
    description: A SARIF file, of `check` if it ran and else of `pr`.
    value: ${{ steps.report.outputs.sarif }}
  folder:
    description: The folder that holds each command's JSON, SARIF and snapshot.
    value: ${{ steps.install.outputs.folder }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        PROGRAM: ${{ inputs.program }}
      run: |
        if [ -z "$PROGRAM" ]; then
          tools=$(mktemp -d "$RUNNER_TEMP/depone-tools.XXXXXX")
          # Isolated, so that a module in the checkout cannot stand in for venv or pip.
          python3 -I -m venv "$tools"
          "$tools/bin/python" -I -m pip install --quiet --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"
          PROGRAM=$tools/bin/depone
        fi
        { echo "program=$PROGRAM"; echo "folder=$(mktemp -d "$RUNNER_TEMP/depone.XXXXXX")"; } >>"$GITHUB_OUTPUT"

    # The gate is read first, so that no code of the change has run while the token is in use.
    - shell: bash
      env:
        WANTED: ${{ inputs.pr }}
        DEPONE: ${{ steps.install.outputs.program }}
        FOLDER: ${{ steps.install.outputs.folder }}
        GITHUB_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        STANDARD: ${{ inputs.standard }}
        JOB_ID: ${{ job.check_run_id }}
      run: |
        if [ "$WANTED" != false ] && [ -n "$NUMBER" ]; then
          "$DEPONE" pr "$NUMBER" --repo "$GITHUB_REPOSITORY" --standard "$STANDARD" --own-job "$GITHUB_RUN_ID:$JOB_ID" \
            --format json --output "$FOLDER/pr.json" --save-snapshot "$FOLDER/pr.snapshot.json"
        fi

    - shell: bash
      env:
        WANTED: ${{ inputs.check }}
        DEPONE: ${{ steps.install.outputs.program }}
        FOLDER: ${{ steps.install.outputs.folder }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
      run: |
        # Under this event the job holds the repository's secrets, so the change's code must not run.
        if [ "$WANTED" != false ] && [ "$GITHUB_EVENT_NAME" != pull_request_target ]; then
          flags=(--format json --output "$FOLDER/check.json" --save-snapshot "$FOLDER/check.snapshot.json")
          # A push that makes a branch, or replaces its history, has no earlier commit here.
          if [ "$GITHUB_EVENT_NAME" = push ] && ! git cat-file -e "$BASE^{commit}" 2>/dev/null; then BASE=; fi
          if [ -n "$BASE" ]; then flags+=(--base "$BASE"); fi
          "$DEPONE" check "${flags[@]}"
        fi

    - id: report
      shell: bash
      env:
        ENFORCE: ${{ inputs.enforce }}
        DEPONE: ${{ steps.install.outputs.program }}
        FOLDER: ${{ steps.install.outputs.folder }}
      run: |
        worst=
        for name in pr check; do
          snapshot=$FOLDER/$name.snapshot.json
          [ -f "$snapshot" ] || continue
          "$DEPONE" replay "$snapshot" --format markdown >>"$GITHUB_STEP_SUMMARY"
          "$DEPONE" replay "$snapshot" --format sarif --output "$FOLDER/$name.sarif"
          code=0
          "$DEPONE" replay "$snapshot" --format github --enforce || code=$?
          if [ "$worst" != 1 ] && { [ "$code" != 0 ] || [ -z "$worst" ]; }; then worst=$code; fi
          verdict=$(sed -n 's/^  "verdict": "\([a-z_]*\)",$/\1/p' "$FOLDER/$name.json")
          { echo "$name=$verdict"; echo "sarif=$FOLDER/$name.sarif"; } >>"$GITHUB_OUTPUT"
        done
        if [ -z "$worst" ]; then
          echo "::error title=Depone::Neither check nor pr applies to this event with these inputs, so nothing was judged."
          exit 2
        fi
        if [ "$ENFORCE" != false ]; then exit "$worst"; fi
