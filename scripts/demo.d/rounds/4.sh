#!/bin/sh
# Give a second spare cent to the second person
[ "$2" -gt 0 ] || exit 2
awk -v amount="$1" -v people="$2" 'BEGIN {
    share = int(amount * 100 / people) / 100
    first = amount - share * (people - 1)
    spare = first - share > 0.015 ? 0.01 : 0
    printf "%.2f\n", first - spare
    for (i = 2; i <= people; i++) printf "%.2f\n", share + (i == 2 ? spare : 0)
}'
