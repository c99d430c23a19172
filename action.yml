name: outcome-gate
description: Judges a pull request by its base branch's contracts, and catches weakened tests.
inputs:
  base:
    description: What the branch is compared with. The default is the pull request's base branch.
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  brief:
    description: A text whose tags add checks. The default is the pull request's body.
    default: ${{ github.event.pull_request.body }}
  contracts:
    description: The ids of more contracts to bind, parted by spaces.
    default: ""
  extras:
    description: The gate's extras, parted by commas.
    default: ""
  python:
    description: A Python 3.11 or later, for the gate itself.
    default: python3
  working-directory:
    description: The project's folder.
    default: .
runs:
  using: composite
  steps:
    - name: Install outcome-gate
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        if [ "$GITHUB_EVENT_NAME" = pull_request_target ]; then
          echo "::error::A pull request's tests would run with your secrets. Use pull_request."
          exit 2
        fi
        "$PYTHON" -m venv "$RUNNER_TEMP/outcome-gate"
        "$RUNNER_TEMP/outcome-gate/bin/pip" install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
    # The branch's text reaches the script only through variables, so it never becomes code.
    - name: Verify the branch
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        BRIEF: ${{ inputs.brief }}
        CONTRACTS: ${{ inputs.contracts }}
      run: |
        printf %s "$BRIEF" > "$RUNNER_TEMP/outcome-gate/brief"
        read -ra contracts <<< "$CONTRACTS"
        options=(--base="$BASE" --brief="$RUNNER_TEMP/outcome-gate/brief" "${contracts[@]/#/--contract=}")
        unset BASE BRIEF CONTRACTS
        "$RUNNER_TEMP/outcome-gate/bin/outcome-gate" verify "${options[@]}" --markdown >> "$GITHUB_STEP_SUMMARY"
