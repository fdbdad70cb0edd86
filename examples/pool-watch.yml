# Audits a pool each week, and drills its fallback each month. It needs a runner that keeps the pool's settings and record.
name: Pool audit and drill
on:
  schedule:
    - cron: "17 3 * * 1"
    - cron: "47 3 1 * *"
permissions:
  contents: read
jobs:
  audit:
    if: github.event.schedule == '17 3 * * 1'
    runs-on: self-hosted
    steps:
      - run: depone pool audit --format markdown >> "$GITHUB_STEP_SUMMARY"
        env:
          CNB_TOKEN_MAIN: ${{ secrets.CNB_TOKEN_MAIN }}
  drill:
    if: github.event.schedule == '47 3 1 * *'
    runs-on: self-hosted
    steps:
      - run: depone pool drill --static
      - run: depone pool drill --spec drill --format markdown >> "$GITHUB_STEP_SUMMARY"
        working-directory: /srv/depone-drill # A clone that has the unbuilt spec specs/drill.md.
