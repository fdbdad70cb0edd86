name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Python 3.11, python: "3.11", command: "" }
          - { name: Python 3.13, python: "3.13", command: "" }
          - { name: Coverage and fuzzing, python: "3.11", command: make coverage fuzz }
          - { name: Depone on this change, python: "3.11", command: .venv/bin/depone check --base HEAD~1 --enforce }
    # Later images do not set $CONDA.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
          fetch-depth: 2
      - uses: actions/setup-python@a26af69be951a213d495a4c3e4e4022e16d87065 # v5.6.0
        with:
          python-version: ${{ matrix.python }}
      - run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
          echo "$RUNNER_TEMP/mamba/bin" >>"$GITHUB_PATH"
      # AppArmor would keep bubblewrap from making a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: xargs bash .ci/run <<<"$COMMAND"
        env:
          COMMAND: ${{ matrix.command }}
