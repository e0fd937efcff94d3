# shellcheck shell=sh
# The start of the script that runs tests in an export. Calls of these functions follow it.

exec 2>&1
top=$(pwd -P)
own=$top/.git/autoforge
python_path=${PYTHONPATH:+$PYTHONPATH:}$own/python
export AUTOFORGE_TEST_REPORT="$own/report" AUTOFORGE_RECORDS="$own/records" NO_COLOR=1
printf '%stop %s\n' "${mark:?}" "$top"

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
    cp "$own/$1" "./$2" || exit
}

# Goes to a folder of the export, and finds programs there as a package's script does.
enter() {
    cd "$top" && cd "$1" || exit
    PATH=$PWD/node_modules/.bin:$top/node_modules/.bin:$PATH
}

add_python_path() {
    export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$python_path"
}

begin() {
    printf '\n%sbegins %s\n' "$mark" "$1"
}

# attempt HEADER COMMAND...
attempt() {
    begin "$1"
    shift
    rm -rf "$AUTOFORGE_TEST_REPORT"
    "$@"
    status=$?
    printf '\n%sexited %s\n' "$mark" "$status"
    return "$status"
}

# A failure is tried again, to tell a flaky test from one that fails.
twice() {
    attempt "$@" || attempt "$@"
}

streamed() {
    "$@"
}

# Runs a command whose reporter writes records. They are printed as they come, in case it hangs,
# and again at the end, as tail may not have seen the last ones.
recorded() {
    : >"$AUTOFORGE_RECORDS"
    tail -f "$AUTOFORGE_RECORDS" &
    follower=$!
    "$@" >"$own/output" 2>&1
    status=$?
    kill "$follower"
    wait "$follower" 2>/dev/null
    echo
    cat "$AUTOFORGE_RECORDS"
    tail -n 200 "$own/output"
    return "$status"
}

# Runs a command that may write JUnit XML, and prints that after its output.
reported() {
    "$@"
    status=$?
    if has_report; then
        find "$AUTOFORGE_TEST_REPORT" -type f \( -name '*.xml' -o -name report \) | while IFS= read -r file; do
            printf '\n%s\n' "${report_mark:?}"
            cat "$file"
        done
    fi
    return "$status"
}

has_report() {
    [ -n "$(find "$AUTOFORGE_TEST_REPORT" -type f 2>/dev/null)" ]
}

passes() {
    "$@" >/dev/null 2>&1
}

# Runs each argument as a command, until one fails.
each() {
    for command; do
        sh -c -- "$command" || return
    done
}
