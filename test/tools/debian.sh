#!/bin/sh
# Installs the Debian packages that the tests behind the `tools` tag need, unless their programs are there already.
set -eu

missing=
while read -r program package; do
  command -v "$program" >/dev/null || missing="$missing $package"
done <<END
bundle bundler
bwrap bubblewrap
cargo cargo
cc gcc
chromium chromium
cmake cmake
dockerd docker.io
git git
git-lfs git-lfs
javac default-jdk-headless
make make
mvn maven
node nodejs
npm npm
phpunit phpunit
ps procps
python3 python3-venv
rspec ruby-rspec
ssh openssh-client
sudo sudo
systemd-analyze systemd
/usr/bin/curl curl
/usr/bin/python3 python3
/usr/sbin/ip iproute2
/usr/sbin/sshd openssh-server
END

[ -n "$missing" ] || exit 0
if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
  echo "Only root on Debian can have these installed:$missing" >&2
  exit 1
fi
apt-get update -q
# shellcheck disable=SC2086 # It is a list of words.
apt-get install -qy --no-install-recommends $missing
