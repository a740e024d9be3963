name: pytest-reflexion
description: Run the tests, and refuse a change that is not really done.

inputs:
  args:
    description: Further arguments for pytest, split as a shell would split them.
    default: ""
  working-directory:
    description: Where to start pytest.
    default: .
  no-new-waivers:
    description: Fail if the change adds a waiver.
    default: "false"
  name:
    description: Tells apart the memory and the report of jobs in a matrix.
    default: reflexion

outputs:
  verdict:
    description: complete or blocked.
    value: ${{ steps.gate.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Install, unless the project has
      shell: bash
      run: python -P -c "import pytest_reflexion" 2>/dev/null || python -m pip install "$GITHUB_ACTION_PATH"
    - name: Restore the memory
      uses: actions/cache/restore@v4
      with:
        key: ${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-
        path: |
          .reflexion/memory.db
          .reflexion/history.jsonl
          .reflexion/baselines.json
    - name: Judge the change
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Through variables, so that no input is ever read as shell code.
      env:
        REFLEXION_ARGS: ${{ inputs.args }}
        REFLEXION_NO_NEW_WAIVERS: ${{ inputs.no-new-waivers }}
      run: |
        verdict=blocked
        trap 'echo "verdict=$verdict" >> "$GITHUB_OUTPUT"' EXIT
        python -m pytest_reflexion base --fetch
        PYTEST_ADDOPTS="${PYTEST_ADDOPTS:-} $REFLEXION_ARGS" python -m pytest_reflexion verify --run
        if [ "$REFLEXION_NO_NEW_WAIVERS" = true ]; then
          python -m pytest_reflexion verify --no-new-waivers
        fi
        verdict=complete
    # After a red run too: a fix is learned from the failure that came before it.
    - name: Save the memory
      if: ${{ !cancelled() }}
      uses: actions/cache/save@v4
      with:
        key: ${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        path: |
          .reflexion/memory.db
          .reflexion/history.jsonl
          .reflexion/baselines.json
    - name: Write the report
      if: ${{ !cancelled() }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: python -m pytest_reflexion report --format html -o "$RUNNER_TEMP/reflexion.html"
    - name: Upload the report
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}-report-${{ github.run_attempt }}
        path: ${{ runner.temp }}/reflexion.html
        if-no-files-found: error
