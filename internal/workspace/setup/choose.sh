# Starts the program that this script was called as, with the overlay at $prefix in the place of the usual one.
set -f
IFS=:
rest=
for dir in $PATH; do
	[ "$dir" = "$links" ] || [ "$dir" = "$usual/bin" ] || rest=$rest:$dir
done
PATH=$prefix/bin$rest
[ -z "$variable" ] || export "$variable=$prefix"
exec "${0##*/}" "$@"
