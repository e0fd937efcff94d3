#!/bin/sh
# Share a bill
awk -v amount="$1" -v people="$2" 'BEGIN {
    for (i = 1; i <= people; i++) printf "%.2f\n", amount / people
}'
