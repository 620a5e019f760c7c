name: Temper
description: Fail a change unless the project's own checks pass on it with the original tests. It can also solve an issue, and review a pull request.

inputs:
  command:
    description: verify, which uses no model; solve, for the event's issue; or review, for its pull request.
    default: verify
  args:
    description: More arguments for solve and review, one on each line, such as --budget=5.
    default: ""
  token:
    description: What solve and review sign in with. A pull request that the workflow's own token opens starts no CI.
    default: ${{ github.token }}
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
    description: For verify, verified, needs_review or failed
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
      if: inputs.command == 'verify'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        BEFORE: ${{ github.event.before }}
        CHECKS: ${{ inputs.checks }}
        ALLOW_REVIEW: ${{ inputs.allow-review }}
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "::error::Temper needs the history. Give actions/checkout fetch-depth: 0."
          exit 1
        fi
        args=(verify --non-interactive --format markdown)
        # After a force-push, the commit before it is on no branch, and was not checked out.
        if [ -n "${BASE//0/}" ] && [ "$BASE" = "${BEFORE-}" ] && ! git cat-file -e "$BASE^{commit}" 2>/dev/null &&
          ! git fetch --quiet --no-tags origin "$BASE"; then
          echo "::warning::The commit before the push cannot be fetched, so this is judged against the default branch."
          BASE=
        fi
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
    - name: Solve or review
      if: inputs.command != 'verify'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        NUMBER: ${{ github.event.issue.number || github.event.pull_request.number }}
        ARGS: ${{ inputs.args }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        case $COMMAND in
          solve) args=(solve) ;;
          review) args=(pr review) ;;
          *) echo "::error::The command must be verify, solve or review."; exit 1 ;;
        esac
        if [ -z "$NUMBER" ]; then
          echo "::error::Temper needs an event that is about an issue or a pull request."
          exit 1
        fi
        args+=("$NUMBER" --non-interactive)
        while IFS= read -r arg; do
          if [ -n "$arg" ]; then args+=("$arg"); fi
        done <<<"$ARGS"
        pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$pause"
        code=0
        "$RUNNER_TEMP/temper/bin/temper" "${args[@]}" || code=$?
        echo "::$pause::"
        exit "$code"
