# shellcheck shell=sh
for name; do
  if [ -f "$name" ]; then
    node --test "./$name" || exit
    continue
  fi
  pattern=$(printf %s "$name" | sed 's/[].[*^$+?(){}|\\]/\\&/g')
  output=$(node --test --test-reporter=tap --test-name-pattern="^$pattern\$" 2>&1)
  status=$?
  printf '%s\n' "$output"
  [ "$status" = 0 ] || exit "$status"
  printf '%s\n' "$output" | grep -Eq "^ *ok [0-9]+ - $pattern\$" || { echo "no test matched $name"; exit 1; }
done
