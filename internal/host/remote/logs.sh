# shellcheck shell=sh
# The arguments are journalctl's.
installed
trap - HUP PIPE
exec journalctl --unit temper --no-pager --quiet --output short-iso "$@"
