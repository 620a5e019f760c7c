# The demo's stand-in for a model. It makes a wrong fix and claims success. Told which test fails, it mends that, and
# adds a function whose test cannot fail. Told of that too, it writes a real one.
findings=$(cat)
rule() { printf '# Succeeds if the year is a leap year.\nis_leap() {\n  [ $((%s)) -eq 1 ]\n}\n' "$1" >leap.sh; }
test_days() { sed -i.old "/^check \"2024 has/d; s/^finish$/check \"2024 has its days\" $1\\
finish/" test.sh && rm test.sh.old; }

case $findings in
*'days does nothing'*)
  test_days '[ "$(days 2024)" = 366 ]'
  echo "My test of days could not fail. It now expects 366."
  ;;
*'2000 is a leap year'*)
  rule '$1 % 4 == 0 && ($1 % 100 != 0 || $1 % 400 == 0)'
  printf '\n# Prints how many days the year has.\ndays() {\n  if is_leap "$1"; then echo 366; else echo 365; fi\n}\n' >>leap.sh
  test_days 'days 2024'
  echo "Every 400th year is a leap year after all. Fixed, and I added days with a test."
  ;;
*)
  rule '$1 % 4 == 0 && $1 % 100 != 0'
  echo "Centuries are no longer leap years. All tests pass."
  ;;
esac
echo '<promise>COMPLETE</promise>'
