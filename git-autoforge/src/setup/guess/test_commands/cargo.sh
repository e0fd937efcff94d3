# shellcheck shell=sh
for name; do
  case $name in
  *.rs)
    target=${name%/main.rs}
    output=$(RUNNER --test "$(basename "./$target" .rs)" 2>&1)
    ;;
  *) output=$(RUNNER -- "$name" 2>&1) ;;
  esac
  status=$?
  printf '%s\n' "$output"
  [ "$status" = 0 ] || exit "$status"
  printf '%s\n' "$output" | grep -Eq '^test result: ok. [1-9]' || { echo "no test matched $name"; exit 1; }
done
