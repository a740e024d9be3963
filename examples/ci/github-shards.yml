# Four shards, split by pytest-split, and one verdict. The merge job keeps the memory.
name: reflexion

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        part: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install the project, pytest-split and pytest-reflexion
        run: python -m pip install -e ".[test]"
      # So that a part traces the tests that failed last time, and the merge can learn their fix.
      - uses: actions/cache/restore@v4
        with:
          key: reflexion-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: reflexion-
          path: |
            .reflexion/memory.db
            .reflexion/history.jsonl
            .reflexion/baselines.json
      - run: pytest --splits 4 --group "$PART" --reflexion-shard="parts/$PART.json"
        env:
          PART: ${{ matrix.part }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: part-${{ matrix.part }}
          path: parts/
          if-no-files-found: error
          overwrite: true

  gate:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install the project, pytest-split and pytest-reflexion
        run: python -m pip install -e ".[test]"
      - uses: actions/cache/restore@v4
        with:
          key: reflexion-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: reflexion-
          path: |
            .reflexion/memory.db
            .reflexion/history.jsonl
            .reflexion/baselines.json
      - uses: actions/download-artifact@v4
        with:
          pattern: part-*
          path: parts/
          merge-multiple: true
      - run: |
          reflexion base --fetch
          reflexion merge --parts 4 parts/*.json
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          key: reflexion-${{ github.run_id }}-${{ github.run_attempt }}
          path: |
            .reflexion/memory.db
            .reflexion/history.jsonl
            .reflexion/baselines.json
