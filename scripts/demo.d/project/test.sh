#!/bin/sh
# Checks share.sh: every case and every script in tests/, or only the case that is named.

wanted=${1:-} failed=0

check() {
    [ -z "$wanted" ] || [ "$wanted" = "$1" ] || return 0
    shares=$(sh share.sh "$2" "$3" | paste -s -d ' ' -)
    if [ "$shares" != "$4" ]; then
        echo "$2 among $3 gives $shares, not $4"
        failed=1
    fi
}

check even 9.00 3 '3.00 3.00 3.00'
check one-cent 10.00 3 '3.34 3.33 3.33'
check two-cents 20.00 3 '6.67 6.67 6.66'
check tiny 0.02 3 '0.01 0.01 0.00'
check four-cents 1.00 6 '0.17 0.17 0.17 0.17 0.16 0.16'
for test in tests/*.sh; do
    [ -n "$wanted" ] || [ ! -e "$test" ] || sh "$test" || failed=1
done
exit $failed
