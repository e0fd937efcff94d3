# shellcheck shell=sh
for name; do
  case $name in
  *.go)
    tests=$(sed -En 's/^func ((Test|Example|Fuzz)[A-Za-z0-9_]*)\(.*/\1/p' "./$name" | paste -s -d '|' -)
    output=$(go test -count=1 -v -run "^($tests)\$" "./$(dirname "./$name")" 2>&1)
    ;;
  *) output=$(go test -count=1 -v -run "^$name\$" ./... 2>&1) ;;
  esac
  status=$?
  printf '%s\n' "$output"
  [ "$status" = 0 ] || exit "$status"
  printf '%s\n' "$output" | grep -Eq "^ *--- PASS: $(printf %s "$name" | sed 's/.*\.go$//')" || { echo "no test matched $name"; exit 1; }
done
