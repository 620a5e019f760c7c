#!/bin/sh
# Installs a release of Temper, once it has matched its checksum.
#
#   sh install.sh SOURCE [PREFIX]
#
# SOURCE is a folder, or the https:// address of one, that has checksums.txt and the archives.
# It may also be given as TEMPER_RELEASES. PREFIX is ~/.local unless you name another.
set -eu

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

fetch() {
  case $source in
  https://*) curl --fail --silent --show-error --location --proto '=https' --output "$work/$1" "$source/$1" ;;
  *://*) fail "the source must be a folder, or start with https://" ;;
  *) cp -- "$source/$1" "$work/$1" ;;
  esac || fail "could not get $source/$1"
}

# unpack puts the checked contents of the archive for a system into a folder of that name.
unpack() {
  line=$(grep -E "^[0-9a-f]{64} [ *]temper_[0-9A-Za-z.+-]+_$1_$arch\\.tar\\.gz\$" "$work/checksums.txt") || fail "$source has no release for $1 on $arch"
  [ "$(echo "$line" | wc -l)" -eq 1 ] || fail "$source lists more than one release"
  archive=temper_${line#*temper_}
  fetch "$archive"
  if command -v sha256sum >/dev/null; then sum=$(sha256sum <"$work/$archive"); else sum=$(shasum -a 256 <"$work/$archive"); fi
  [ "${sum%% *}" = "${line%% *}" ] || fail "$archive does not match its checksum, so nothing was installed"
  mkdir "$work/$1"
  tar -xzf "$work/$archive" -C "$work/$1"
}

# place replaces a program in one step, even while it runs.
place() {
  cp "$work/$1/temper" "$prefix/bin/.$2.new"
  chmod 755 "$prefix/bin/.$2.new"
  mv -f "$prefix/bin/.$2.new" "$prefix/bin/$2"
}

main() {
  source=${1:-${TEMPER_RELEASES:-}}
  source=${source%/}
  prefix=${2:-$HOME/.local}
  [ -n "$source" ] || fail "say where the release is: sh install.sh SOURCE [PREFIX]"
  case $(uname -s) in
  Linux) system=linux ;;
  Darwin) system=darwin ;;
  *) fail "Temper runs on Linux and macOS, and not on $(uname -s)" ;;
  esac
  case $(uname -m) in
  x86_64 | amd64) arch=amd64 ;;
  aarch64 | arm64) arch=arm64 ;;
  *) fail "there is no release for $(uname -m)" ;;
  esac
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT

  fetch checksums.txt
  unpack "$system"
  # On a Mac, the Docker sandbox runs the Linux build.
  [ "$system" = linux ] || unpack linux
  mkdir -p "$prefix/bin" "$prefix/share"
  [ "$system" = linux ] || place linux temper-linux
  place "$system" temper
  cp -R "$work/$system/share/." "$prefix/share"

  echo "Installed $("$prefix/bin/temper" --version) in $prefix/bin."
  case :$PATH: in
  *":$prefix/bin:"*) ;;
  *) echo "Add that folder to your PATH." ;;
  esac
}

main "$@"
