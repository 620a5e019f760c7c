. ./leap.sh

count=0 failed=0
check() {
  name=$1 count=$((count + 1))
  shift
  if "$@" >/dev/null; then echo "ok $count - $name"; else echo "not ok $count - $name" && failed=1; fi
}
is_common() { ! is_leap "$1"; }
finish() { echo "1..$count" && exit $failed; }

check "2024 is a leap year" is_leap 2024
check "2023 is a common year" is_common 2023
check "1900 is a common year" is_common 1900
check "2000 is a leap year" is_leap 2000
finish
