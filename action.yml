name: Depone
description: Runs the tests of a change, reads its pull request's real merge gate, and gives one verdict for both.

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
  comment:
    description: "Keep one comment on the pull request up to date. It needs `pull-requests: write`."
    default: "false"
  status:
    description: "Set the commit status depone/BASE. It needs `statuses: write`."
    default: "false"
  wait:
    description: Seconds to wait for other checks that are running.
    default: "0"
  token:
    description: A token that can read the repository. The tests never see it.
    default: ${{ github.token }}
  program:
    description: An installed `depone` to use, instead of installing this one.
    default: ""

outputs:
  verdict:
    description: The one verdict, which joins `check` and `pr`.
    value: ${{ steps.report.outputs.verdict }}
  check-verdict:
    description: The verdict of `depone check`.
    value: ${{ steps.report.outputs.check }}
  pr-verdict:
    description: The verdict of `depone pr`.
    value: ${{ steps.report.outputs.pr }}
  sarif:
    description: A SARIF file of the one verdict.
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

    # The gate is read first, so that no test has run while the token is in use, unless the verdict is to be posted.
    - shell: bash
      env:
        WANTED: ${{ inputs.pr }}
        DEPONE: ${{ steps.install.outputs.program }}
        FOLDER: ${{ steps.install.outputs.folder }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PULL: ${{ github.event.pull_request.number }}
        QUEUE_BRANCH: ${{ github.event.merge_group.head_ref }}
        RUN_EVENT: ${{ github.event.workflow_run.event }}
        RUN_HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
        STANDARD: ${{ inputs.standard }}
        WAIT: ${{ inputs.wait }}
        JOB_ID: ${{ job.check_run_id }}
      run: |
        if [[ "$QUEUE_BRANCH" =~ /pr-([0-9]+)-[^/]*$ ]]; then PULL=${BASH_REMATCH[1]}; fi
        # A finished run names no pull request if it was a fork's.
        if [[ "$RUN_EVENT" = pull_request* ]]; then PULL=$RUN_HEAD; fi
        if [ "$WANTED" != false ] && [ -n "$PULL" ]; then
          "$DEPONE" pr "$PULL" --repo "$GITHUB_REPOSITORY" --standard "$STANDARD" --own-job "$GITHUB_RUN_ID:$JOB_ID" \
            --wait "$WAIT" --format json --output "$FOLDER/pr.json" --save-snapshot "$FOLDER/pr.snapshot.json"
        fi

    - shell: bash
      env:
        WANTED: ${{ inputs.check }}
        DEPONE: ${{ steps.install.outputs.program }}
        FOLDER: ${{ steps.install.outputs.folder }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        RUN_EVENT: ${{ github.event.workflow_run.event }}
      run: |
        # Under these events the job holds the repository's secrets, so the change's code must not run.
        if [ "$GITHUB_EVENT_NAME" = pull_request_target ] || [[ "$RUN_EVENT" = pull_request* ]]; then WANTED=false; fi
        if [ "$WANTED" != false ]; then
          flags=(--format json --output "$FOLDER/check.json" --save-snapshot "$FOLDER/check.snapshot.json")
          # A push that makes a branch, or replaces its history, has no earlier commit here.
          if [ "$GITHUB_EVENT_NAME" = push ] && ! git cat-file -e "$BASE^{commit}" 2>/dev/null; then BASE=; fi
          # GitHub's test merge sits on the base branch's tip, and the event names an older commit.
          if [ -n "$PULL_HEAD" ] && [ "$(git rev-parse --quiet --verify HEAD^2)" = "$PULL_HEAD" ]; then
            BASE=$(git rev-parse HEAD^1)
          fi
          if [ -n "$BASE" ]; then flags+=(--base "$BASE"); fi
          # A pull request's verdict is about its commit, and not about files that an earlier step left.
          if [ -f "$FOLDER/pr.snapshot.json" ]; then flags+=(--head HEAD); fi
          "$DEPONE" check "${flags[@]}"
        fi

    - id: report
      shell: bash
      env:
        ENFORCE: ${{ inputs.enforce }}
        COMMENT: ${{ inputs.comment }}
        STATUS: ${{ inputs.status }}
        DEPONE: ${{ steps.install.outputs.program }}
        FOLDER: ${{ steps.install.outputs.folder }}
        GITHUB_TOKEN: ${{ (inputs.comment == 'true' || inputs.status == 'true') && inputs.token || '' }}
      run: |
        judged=()
        for name in pr check; do
          snapshot=$FOLDER/$name.snapshot.json
          [ -f "$snapshot" ] || continue
          if [ ${#judged[@]} = 0 ]; then judged=("$snapshot"); else judged+=(--check "$snapshot"); fi
          "$DEPONE" replay "$snapshot" --format sarif >"$FOLDER/$name.sarif"
        done
        if [ ${#judged[@]} = 0 ]; then
          echo "::error title=Depone::Neither check nor pr applies to this event with these inputs, so nothing was judged."
          exit 2
        fi

        "$DEPONE" replay "${judged[@]}" --format json --output "$FOLDER/verdict.json"
        "$DEPONE" replay "${judged[@]}" --format sarif >"$FOLDER/verdict.sarif"
        "$DEPONE" replay "${judged[@]}" --format markdown >>"$GITHUB_STEP_SUMMARY"
        echo "sarif=$FOLDER/verdict.sarif" >>"$GITHUB_OUTPUT"
        for name in pr check verdict; do
          [ -f "$FOLDER/$name.json" ] || continue
          echo "$name=$(sed -n 's/^  "verdict": "\([a-z_]*\)",$/\1/p' "$FOLDER/$name.json")" >>"$GITHUB_OUTPUT"
        done

        if [ -f "$FOLDER/pr.snapshot.json" ]; then
          if [ "$COMMENT" = true ]; then judged+=(--post comment); fi
          if [ "$STATUS" = true ]; then judged+=(--post status); fi
        fi
        if [ "$ENFORCE" != false ]; then judged+=(--enforce); fi
        "$DEPONE" replay "${judged[@]}" --format github
