name: Temper verify
description: Fail a change unless the project's own checks pass on it with the original tests. No model is used.

inputs:
  base:
    description: The ref to judge the change against. By default, the pull request's base, or the commit before the push.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  checks:
    description: Commands that must pass, one on each line. By default, those of the base's temper.toml, or those that Temper detects.
    default: ""
  allow-review:
    description: With true, a change that passes only with its own changes to the tests does not fail the step.
    default: "false"
  releases:
    description: A folder or https address with a release of Temper. Without it, Temper is built from this action's source, which needs Go.
    default: ""
  working-directory:
    description: The project's folder.
    default: .

outputs:
  result:
    description: verified, needs_review or failed
    value: ${{ steps.verify.outputs.result }}

runs:
  using: composite
  steps:
    - name: Install Temper
      shell: bash
      env:
        RELEASES: ${{ inputs.releases }}
      run: |
        if [ -n "$RELEASES" ]; then
          sh "$GITHUB_ACTION_PATH/install.sh" "$RELEASES" "$RUNNER_TEMP/temper"
        else
          GOTOOLCHAIN=auto CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -trimpath -o "$RUNNER_TEMP/temper/bin/temper" ./cmd/temper
        fi
    - name: Verify
      id: verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        CHECKS: ${{ inputs.checks }}
        ALLOW_REVIEW: ${{ inputs.allow-review }}
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "::error::Temper needs the history. Give actions/checkout fetch-depth: 0."
          exit 1
        fi
        args=(verify --non-interactive --format markdown)
        # The first push of a branch has only zeros for the commit before it.
        if [ -n "${BASE//0/}" ]; then args+=("--base=$BASE"); fi
        while IFS= read -r check; do
          if [ -n "$check" ]; then args+=("--check=$check"); fi
        done <<<"$CHECKS"
        # Nothing that the change prints may pass for a command to the runner.
        pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$pause"
        code=0
        "$RUNNER_TEMP/temper/bin/temper" "${args[@]}" >"$RUNNER_TEMP/temper/verdict.md" || code=$?
        tee -a "$GITHUB_STEP_SUMMARY" <"$RUNNER_TEMP/temper/verdict.md"
        echo "::$pause::"
        case $code in
          0) result=verified ;;
          3) result=needs_review ;;
          *) result=failed ;;
        esac
        echo "result=$result" >>"$GITHUB_OUTPUT"
        if [ "$result" = needs_review ] && [ "$ALLOW_REVIEW" = true ]; then code=0; fi
        exit "$code"
