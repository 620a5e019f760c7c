version: "2"

run:
  build-tags: [tools, model, dist]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [temper]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoglobals
    - gochecknoinits
    - gocritic
    - lll
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Progress that cannot be shown must not stop a task.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    lll:
      line-length: 120
      tab-width: 4
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          rules: ${base-path}/test/rules/rules.go
          failOn: all
    depguard:
      rules:
        task-imports-nothing-of-ours:
          list-mode: lax
          files: ["**/internal/task/*.go", "!$test"]
          deny:
            - {pkg: temper/, desc: task is the vocabulary that all else builds on}
        engine-imports-only-task:
          list-mode: strict
          files: ["**/internal/engine/*.go", "!$test"]
          allow: [$gostd, temper/internal/task]
        only-ways-in-import-app:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/app/**", "!**/internal/cli/**", "!**/internal/tui/**", "!**/internal/mcp/**", "!**/internal/bot/**", "!**/internal/server/**", "!**/internal/demo/**"]
          allow: [temper/internal/app/apptest]
          deny:
            - {pkg: temper/internal/app, desc: nothing below app imports it}
            - {pkg: temper/internal/cli, desc: nothing imports a way in}
        bot-and-gitflow-know-no-particular-forge:
          list-mode: lax
          files: ["**/internal/bot/**", "**/internal/gitflow/**", "!$test"]
          deny:
            - {pkg: temper/internal/forge/, desc: the main package hands a forge in}
        only-a-forge-imports-its-sdk:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/forge/github/**", "!**/internal/forge/gitea/**"]
          deny:
            - {pkg: github.com/google/go-github, desc: use the types of internal/forge}
            - {pkg: code.gitea.io/sdk, desc: use the types of internal/forge}
        # A package of app imports only those that its rule allows, all of which come before it here.
        app-scope:
          list-mode: lax
          files: ["**/internal/app/scope/*.go", "!$test"]
          deny: &later [{pkg: temper/internal/app, desc: see the order of layers in docs/architecture.md}]
        app-ask:
          list-mode: lax
          files: ["**/internal/app/ask/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
        app-catalog:
          list-mode: lax
          files: ["**/internal/app/catalog/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/ask
        app-check:
          list-mode: lax
          files: ["**/internal/app/check/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/catalog
        app-record:
          list-mode: lax
          files: ["**/internal/app/record/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/catalog
        app-runner:
          list-mode: lax
          files: ["**/internal/app/runner/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/record
        app-exam:
          list-mode: lax
          files: ["**/internal/app/exam/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
        app-landing:
          list-mode: lax
          files: ["**/internal/app/landing/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/record
            - temper/internal/app/runner
        app-coding:
          list-mode: lax
          files: ["**/internal/app/coding/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/ask
            - temper/internal/app/catalog
            - temper/internal/app/record
            - temper/internal/app/runner
            - temper/internal/app/check
            - temper/internal/app/exam
            - temper/internal/app/landing
        app-configs:
          list-mode: lax
          files: ["**/internal/app/configs/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/ask
            - temper/internal/app/catalog
            - temper/internal/app/record
            - temper/internal/app/runner
            - temper/internal/app/check
            - temper/internal/app/coding
        app-advise:
          list-mode: lax
          files: ["**/internal/app/advise/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/ask
            - temper/internal/app/catalog
            - temper/internal/app/check
            - temper/internal/app/record
            - temper/internal/app/configs
        app-tasks:
          list-mode: lax
          files: ["**/internal/app/tasks/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/record
            - temper/internal/app/runner
            - temper/internal/app/landing
            - temper/internal/app/coding
            - temper/internal/app/configs
        app-review:
          list-mode: lax
          files: ["**/internal/app/review/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/record
            - temper/internal/app/tasks
        app-tryout:
          list-mode: lax
          files: ["**/internal/app/tryout/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/record
            - temper/internal/app/coding
        app-report:
          list-mode: lax
          files: ["**/internal/app/report/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/check
            - temper/internal/app/record
        app-admin:
          list-mode: lax
          files: ["**/internal/app/admin/*.go", "!$test"]
          deny: *later
          allow:
            - temper/internal/app/scope
            - temper/internal/app/catalog
            - temper/internal/app/check
            - temper/internal/app/record
            - temper/internal/app/coding
            - temper/internal/app/report
        stacks-hold-no-rules:
          list-mode: lax
          files: ["**/internal/stack/**", "!$test"]
          deny:
            - {pkg: temper/internal/judge, desc: a stack describes a language and the judge reads it}
            - {pkg: temper/internal/sandbox, desc: a stack describes a language and the sandbox reads it}
            - {pkg: temper/internal/workspace, desc: a stack describes a language and the workspace reads it}
        rules-know-no-particular-language:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/stack/**", "!**/agenttest/**", "!**/judgetest/**", "!**/apptest/**", "!$test"]
          allow: [temper/internal/stack/registry, temper/internal/stack/report]
          deny:
            - {pkg: temper/internal/stack/, desc: the main package hands the stacks in}
        only-app-imports-engine:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/app/**", "!**/internal/engine/**"]
          deny:
            - {pkg: temper/internal/engine, desc: the engine is wired up by app alone}
  exclusions:
    rules:
      # The scenarios show that nothing has changed for users, so a change of style leaves them alone.
      - linters: [lll, gocritic]
        text: "The line is|the first clause"
        path: ^test/scenario/
      # Users' kustomizations still have the deprecated fields.
      - linters: [staticcheck]
        text: SA1019
        path: ^internal/lint/kustomize/
      # These are constants, and no state.
      - linters: [gochecknoglobals]
        source: "= (lazy\\.Regexp|sync\\.OnceValues?)\\("
      # The body of a test that runs on each database is no helper.
      - linters: [thelper]
        source: "onEach\\(t, func"
      # Cleaning up on the way out has no one left to tell.
      - linters: [errcheck]
        source: "^\\s*defer "

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
