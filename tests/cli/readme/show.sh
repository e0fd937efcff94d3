# shellcheck shell=sh
# Starts a script that goes on in the demo's clone.

set -e
exec 2>&1
GITEA_TOKEN=$(cat ../gitea/token)
export GITEA_TOKEN XDG_STATE_HOME="${PWD%/*}/state" NO_COLOR=1

# show COMMAND [EXIT STATUS]
show() {
    echo "$ $1"
    status=0
    sh -c "$1" || status=$?
    [ "$status" = "${2:-0}" ]
}

# Tables have headings only on a terminal.
show_on_terminal() {
    echo "$ $1"
    script --quiet --command "stty cols 104; $1 2>/dev/null" /dev/null | tr -d '\r'
}
