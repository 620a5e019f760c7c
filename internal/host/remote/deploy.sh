# shellcheck shell=sh disable=SC2154
# Puts ./temper into service, or else goes back. $1 is how many seconds a start may take.
#
# A version first runs on a spare port, where no delivery reaches it. Until it has passed there,
# the copy of the store therefore has every job that was accepted.
patience=$1
installed
alone
todo=$(lacking | head -n 1)
[ -z "$todo" ] || fail "its settings are not complete" "$todo"

trial=/run/temper-trial.env
state=$(setting TEMPER_HOME | grep . || echo "$home/state")
copy=$state/before-deploy
trap 'rm -f "$trial" "$binary.new"' EXIT

install -m 755 temper "$binary.new"
sync "$binary.new"
version=$(as_temper "$binary.new" --version 2>&1) && [ "${version#temper version }" != "$version" ] ||
	fail "the binary does not run there as Temper: $(echo "$version" | head -n 1)" "one from make build, which needs no system libraries"

# start waits until the service is healthy on port $1, and gives up early if it exits.
start() {
	systemctl start temper >&2 || return 1
	deadline=$(($(date +%s) + patience))
	until health "$1" | grep -q '"status": *"ok"'; do
		[ "$(property SubState)" = running ] && [ "$(date +%s)" -le "$deadline" ] || return 1
		sleep 0.1
	done
	[ "$(property SubState)" = running ]
}

stop() { systemctl stop temper >&2 || :; }

try() {
	spare=$(($(port) % 30000 + 1025))
	while grep -qs ":$(printf %04X "$spare") " /proc/net/tcp /proc/net/tcp6; do spare=$((spare + 1)); done
	echo "PORT=$spare" >"$trial"
	start "$spare" && passed=true || passed=false
	stop
	rm -f "$trial"
	"$passed"
}

# store copies the store, with the audit chain's head, from the folder $1 to the folder $2.
# It is whole before it takes the place of what was there.
store() {
	# shellcheck disable=SC2016
	as_temper sh -ec 'umask 077; files="temper.db temper.db-wal temper.db-shm audit.head"
		rm -rf "$2/.new"; mkdir -p "$2/.new"; cd "$2"
		for file in $files; do [ ! -e "$1/$file" ] || cp "$1/$file" .new; done
		sync -f .
		for file in $files; do if [ -e ".new/$file" ]; then mv ".new/$file" .; else rm -f "$file"; fi; done
		rmdir .new' sh "$1" "$2"
}

tell doing "stopping the service, which puts its jobs back"
stop
if ! store "$state" "$copy"; then
	[ ! -e "$binary" ] || systemctl start temper >&2
	fail "the store could not be copied, so nothing was changed" "see whether the disk is full"
fi
[ ! -e "$binary" ] || ln -f "$binary" "$binary.previous"
mv "$binary.new" "$binary"

tell doing "trying the new version on a spare port"
began=$(date '+%F %T.%6N')
exposed=false
if try && exposed=true && start "$(port)"; then
	systemctl enable --quiet temper >&2
	tell state running
	tell health "$(health "$(port)" | tr -d '\n')"
	exit
fi

stop
journalctl --sync >&2 || :
journalctl --unit temper --since "$began" --lines 15 --output cat --no-pager >&2 || :
if [ ! -e "$binary.previous" ]; then
	rm "$binary"
	fail "the health check failed, and there is no earlier version to go back to" "temper host logs -n 50"
fi

tell doing "the health check failed; going back"
mv "$binary.previous" "$binary"
patience=$((patience > 60 ? patience : 60))
outcome="the earlier version is running again, with every job"
if ! try; then
	# It may be refusing a store that the new version migrated.
	aside=$state/failed-deploy-$(date +%Y%m%dT%H%M%S)
	{ store "$state" "$aside" && store "$copy" "$state"; } ||
		fail "the health check failed, and the store could not be put back from $copy; the service is stopped" "see whether the disk is full"
	outcome="the earlier version is running again, on the store as it was before the deploy, with every job"
	if "$exposed"; then
		# The server has GitHub send again all that was delivered since the time of this file.
		as_temper touch -d "$began" "$state/redeliver-since"
		outcome="the earlier version is running again, on the store as it was before the deploy. It has GitHub send again what was accepted since"
	fi
fi
start "$(port)" || fail "the health check failed, and so does that of the earlier version, which is back in place" "temper host logs -n 50"
fail "the health check failed; $outcome" "temper host logs -n 50"
