# What `make dist` builds; see docs/install.md. install.sh and `temper upgrade` rely on the names of the archives and of the checksums.
version: 2
project_name: temper

before:
  hooks:
    - go run ./packaging/manual -share bin/share -version {{ .Version }}

builds:
  - main: ./cmd/temper
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X temper/internal/version.stamped=v{{ .Version }}"]

archives:
  - formats: [tar.gz]
    name_template: "temper_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*.md
      - {src: bin/share, dst: share}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Give a job to an AI agent, and get back work that has been checked
    maintainer: The Temper project
    license: MIT
    section: devel
    dependencies: ["git (>= 1:2.38)", ca-certificates]
    recommends: [bubblewrap]
    contents:
      - {src: bin/share/man/man1/*, dst: /usr/share/man/man1/}
      - {src: bin/share/bash-completion/completions/temper, dst: /usr/share/bash-completion/completions/temper}
      - {src: bin/share/zsh/site-functions/_temper, dst: /usr/share/zsh/vendor-completions/_temper}
      - {src: bin/share/fish/vendor_completions.d/temper.fish, dst: /usr/share/fish/vendor_completions.d/temper.fish}
      - {src: docs/*.md, dst: /usr/share/doc/temper/}
      - {src: LICENSE, dst: /usr/share/doc/temper/copyright}

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: install.sh

# Outside a snapshot, GoReleaser wants a git remote to publish to. So the Makefile names the version.
snapshot:
  version_template: "{{ .Env.VERSION }}"

changelog:
  disable: true

# The project has no public home to publish to.
release:
  disable: true
