#!/bin/sh
# Runs the tests behind the `tools` tag, and none that `make test` runs. The arguments are flags for `go test`.
# A package that lacks something is named and left out. With TEMPER_TEST_STRICT set, that is a failure.
set -eu
cd "$(dirname "$0")/../.."

# needs prints what a package's tagged tests need: root, folders of .tools, and programs.
needs() {
  case $1 in
  internal/queue | internal/store) echo .tools/postgres ;;
  test/agents) echo .tools/node .tools/acp node bwrap ;;
  test/bot) echo .tools/gitea .tools/node .tools/postgres .tools/validators bwrap git-lfs /usr/bin/curl /usr/bin/python3 ;;
  test/cluster) echo root .tools/postgres .tools/pgbouncer /usr/sbin/ip ;;
  test/forge) echo .tools/node ;;
  test/host) echo root systemd-analyze ssh sudo /usr/sbin/sshd /usr/sbin/ip ;;
  test/lint) echo .tools/validators .tools/formats .tools/scanners bwrap systemd-analyze ;;
  test/providers) echo .tools/node node ;;
  test/sandbox) echo root .tools/node .tools/python .tools/managers bwrap dockerd cargo cc mvn javac npm /usr/bin/curl ;;
  test/scanners) echo .tools/scanners .tools/formats npm ;;
  test/server) echo .tools/postgres .tools/schemathesis .tools/axe chromium /usr/bin/python3 ;;
  test/stacks) echo .tools/node .tools/python .tools/managers .tools/runners node cargo cc cmake rspec bundle phpunit mvn javac ;;
  test/upkeep) echo root .tools/postgres ;;
  test/writes) echo git-lfs ;;
  esac
}

has() {
  case $1 in
  root) [ "$(id -u)" = 0 ] ;;
  .tools/*) [ -e "$1/.installed" ] ;;
  *) command -v "$1" >/dev/null ;;
  esac
}

packages='' files='' left_out=''
for package in $(go list -tags tools -f '{{.ImportPath}}' ./... | sed 's,^temper/,,'); do
  tagged=$(grep -ls '^//go:build tools' "$package"/*_test.go) || continue
  # The tag moves all of the store's tests from SQLite to PostgreSQL.
  [ "$package" != internal/store ] || tagged=$(echo "$package"/*_test.go)
  lacks=
  for need in $(needs "$package"); do
    has "$need" || lacks="$lacks $need"
  done
  if [ -n "$lacks" ]; then
    left_out="$left_out  $package lacks$lacks\n"
  else
    packages="$packages ./$package" files="$files $tagged"
  fi
done

status=0
# shellcheck disable=SC2086 # They are lists of words.
if [ -n "$packages" ]; then
  tests=$(sed -n 's/^func \(Test[A-Za-z0-9_]*\)(t .*/\1/p' $files | paste -sd '|' -)
  go test -tags tools "$@" -run "^($tests)\$" $packages || status=$?
fi
if [ -n "$left_out" ]; then
  printf 'Not run on this machine:\n%b' "$left_out" >&2
  [ -z "${TEMPER_TEST_STRICT-}" ] || status=1
fi
exit $status
