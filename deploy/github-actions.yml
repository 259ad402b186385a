# Copy to .github/workflows/performance.yml, and nightly.sh to deploy/. The runner needs poplake on its PATH.
name: Performance

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    # Shared runners are too noisy to measure on.
    runs-on: self-hosted
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # A branch is compared with its merge base.
      - name: Trace the benchmark
        run: ./trace-benchmark.sh traces # Yours: leaves .prv, .pcf and .row files in traces/.
      - name: Ingest, check and publish
        run: deploy/nightly.sh all traces
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          POPLAKE_LAKE: s3://perf/lake
          NIGHTLY_SITE: s3://perf/site
          NIGHTLY_APP: solver
          NIGHTLY_MACHINE: ${{ runner.name }}
      - name: Show the verdicts
        if: ${{ !cancelled() && hashFiles('nightly-results/check.md') != '' }}
        run: cat nightly-results/check.md >> "$GITHUB_STEP_SUMMARY"
