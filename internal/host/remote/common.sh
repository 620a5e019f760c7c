# shellcheck shell=sh disable=SC2034
# What every script starts with. It runs as root, in a folder that holds the files that came with it.
# Standard output carries lines of name=value for Temper to read.
set -eu
umask 022
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# A change that has begun is finished, even if the connection breaks.
trap '' HUP PIPE

home=/var/lib/temper
binary=/opt/temper/temper
settings=/etc/temper/temper.env
unit=/etc/systemd/system/temper.service

tell() { printf '%s=%s\n' "$1" "$2" 2>/dev/null || :; }

fail() {
	tell cause "$1"
	tell try "${2-}"
	exit 1
}

# Whatever is in the service's folder is touched only as its user, who could have put links there.
as_temper() { (cd / && runuser -u temper -- "$@"); }

setting() { sed -n "s/^[[:space:]]*$1[[:space:]]*=//p" "$settings" | tail -n 1 | tr -d "\"' \r"; }

port() { setting PORT | grep . || echo 4567; }

property() { systemctl show --value --property "$1" temper; }

health() { curl --silent --fail --noproxy '*' --max-time 5 "http://127.0.0.1:$1/health"; }

installed() { [ -e "$unit" ] && [ -e "$settings" ] || fail "Temper is not installed there" "temper host install"; }

alone() {
	exec 9>/run/temper-host.lock
	flock --nonblock 9 || fail "another install or deploy is under way" "temper host status, and then again"
}

# lacking prints what the operator has yet to provide.
lacking() {
	for name in APP_ID WEBHOOK_SECRET ALLOWED_ACCOUNTS; do
		[ -n "$(setting $name)" ] || echo "set $name in $settings"
	done
	key=$(setting PRIVATE_KEY_PATH)
	as_temper test -r "$key" || echo "put the App's key at ${key:-PRIVATE_KEY_PATH}, for the user temper alone to read"
}
