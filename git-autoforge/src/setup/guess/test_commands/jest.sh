# shellcheck shell=sh
for name; do
  if [ -f "$name" ]; then
    output=$(RUNNER --colors=false --runTestsByPath "./$name" 2>&1)
  else
    pattern=$(printf %s "$name" | sed 's/[].[*^$+?(){}|\\]/\\&/g')
    output=$(RUNNER --colors=false --testNamePattern="$pattern" 2>&1)
  fi
  status=$?
  printf '%s\n' "$output"
  [ "$status" = 0 ] || exit "$status"
  printf '%s\n' "$output" | grep -Eq '^Tests:.* [1-9][0-9]* passed' || { echo "no test matched $name"; exit 1; }
done
