#!/bin/sh
# Prints a receipt: text.sh AMOUNT NAME...
amount=$1
shift
echo "Receipt of $(date +%D)"
sh share.sh "$amount" $# | while read -r share; do
    printf '%-10s %6s\n' "$1" "$share"
    shift
done
echo '-----------------'
printf '%-10s %6s\n' Total "$amount"
