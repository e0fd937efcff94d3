#!/bin/sh
# Let the first person make up the difference
awk -v amount="$1" -v people="$2" 'BEGIN {
    share = sprintf("%.2f", amount / people)
    printf "%.2f\n", amount - share * (people - 1)
    for (i = 2; i <= people; i++) printf "%.2f\n", share
}'
