# shellcheck shell=sh
# The start of the script that runs tests in an export. Calls of these functions follow it.

# Makes PATH's folders real ones, so that nothing is written or removed through a symbolic link,
# and removes PATH.
remove() {
    rest=$1 folder=.
    while [ "${rest#*/}" != "$rest" ]; do
        folder=$folder/${rest%%/*} rest=${rest#*/}
        if [ -L "$folder" ] || [ ! -d "$folder" ]; then
            rm -f "$folder" && mkdir "$folder" || exit
        fi
    done
    rm -rf "./$1" || exit
}

# lay FILE PATH. The copy is newer than anything that was built from what it replaces.
lay() {
    remove "$2"
    cp "$1" "./$2" || exit
}

# Runs each argument as a command, until one fails.
each() {
    for command; do
        sh -c -- "$command" || return
    done
}

# try DIGEST TRIES COMMAND...
try() {
    digest=$1 tries=$2 status=1
    shift 2
    while [ "$status" -ne 0 ] && [ "$tries" -gt 0 ]; do
        printf '\n%s%s starts\n' "${mark:?}" "$digest"
        "$@" 2>&1
        status=$? tries=$((tries - 1))
    done
    printf '\n%s%s exited %s\n' "$mark" "$digest" "$status"
}

