name: reflexion

on:
  pull_request:
  merge_group:
  push:
    branches: [@BRANCH@]

permissions:
  contents: read

defaults:
  run:
    working-directory: @FOLDER@

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "@PYTHON@"
      - name: Install the project, and what its tests need
        run: |
          @INSTALL@
      - name: Restore the memory
        uses: actions/cache/restore@v4
        with:
          key: reflexion-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: reflexion-
          path: |
            .reflexion/memory.db
            .reflexion/history.jsonl
            .reflexion/baselines.json
      - name: Judge the change
        run: |
          @RUN@reflexion base --fetch
          @RUN@reflexion verify --run
      # After a red run too: a fix is learned from the failure that came before it.
      - name: Save the memory
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          key: reflexion-${{ github.run_id }}-${{ github.run_attempt }}
          path: |
            .reflexion/memory.db
            .reflexion/history.jsonl
            .reflexion/baselines.json
      - name: Write the report
        if: ${{ !cancelled() }}
        run: |
          @RUN@reflexion report --format html -o "$RUNNER_TEMP/reflexion.html"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reflexion-report-${{ github.run_attempt }}
          path: ${{ runner.temp }}/reflexion.html
          if-no-files-found: error
