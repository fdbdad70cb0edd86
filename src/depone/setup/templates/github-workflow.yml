name: Depone

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]
  pull_request_review:
  merge_group:

permissions: {}

concurrency:
  group: depone-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  depone:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      checks: read
      contents: read
      issues: read
      pull-requests: write # For the comment. A fork's token can only read, and then the verdict is in the job's summary.
      statuses: write
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install Depone
        env:
          DEPONE_SOURCE: @SOURCE@
        run: |
          python3 -I -m venv "$RUNNER_TEMP/depone"
          "$RUNNER_TEMP/depone/bin/pip" install --quiet "${DEPONE_SOURCE:?Set this repository variable to a Git URL or wheel of Depone.}"
      - name: Install the project
        run: |
          @INSTALL@
      - uses: ./.github/actions/depone
        with:
          program: ${{ runner.temp }}/depone/bin/depone
          comment: true
          status: true
          wait: 900
