#!/bin/sh
# Share a bill in whole cents
fraction=${1#*.}
cents=$((${1%.*} * 100 + ${fraction#0}))
person=0
while [ "$person" -lt "$2" ]; do
    share=$((cents / $2 + (person < cents % $2)))
    printf '%d.%02d\n' $((share / 100)) $((share % 100))
    person=$((person + 1))
done
