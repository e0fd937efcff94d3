# shellcheck shell=sh
for name; do
  case $name in
  *.py | *::*) RUNNER -q "$name" ;;
  *) RUNNER -q -k "$name" ;;
  esac || exit
done
