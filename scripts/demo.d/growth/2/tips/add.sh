#!/bin/sh
# Adds a tip to an amount: add.sh AMOUNT PERCENT
case $2 in
'' | *[!0-9]*)
    echo "a tip is a whole percentage, not $2" >&2
    exit 2
    ;;
esac
fraction=${1#*.}
cents=$((${1%.*} * 100 + ${fraction#0}))
total=$(((cents * (100 + $2) + 50) / 100))
printf '%d.%02d\n' $((total / 100)) $((total % 100))
