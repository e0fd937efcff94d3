#!/bin/sh
# Round down, so that the first share is never the smaller
awk -v amount="$1" -v people="$2" 'BEGIN {
    share = int(amount * 100 / people) / 100
    printf "%.2f\n", amount - share * (people - 1)
    for (i = 2; i <= people; i++) printf "%.2f\n", share
}'
