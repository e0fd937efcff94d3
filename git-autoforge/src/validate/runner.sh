# shellcheck shell=sh
# The remote side of validation.runner. This text, a call of main, a line of padding and a tar archive
# arrive on the stdin of a plain `sh`, which then stays open for as long as the connection does.

# The command's process group, and on Linux whatever left the group but kept its environment.
end_job() {
    kill -s KILL -- "-$(cat "$folder/pid")"
    grep -ls "AUTOFORGE_RUN=$folder" /proc/[0-9]*/environ | cut -d / -f 3 | while read -r pid; do
        kill -s KILL "$pid"
    done
}

clean_up() {
    cd / && chmod -R u+rwX "$folder"
    rm -rf "$folder"
}

# Arguments: the archive's size, the cache's name, the words of the answer, and the command.
main() {
    size=$1 cache=$2 answer=$3
    shift 3
    # The shell has read ahead by an unknown amount, but not past the padding.
    read -r _
    folder=$(mktemp -d "${TMPDIR:-/tmp}/autoforge.XXXXXXXX") || exit
    trap clean_up EXIT
    trap 'exit 1' HUP PIPE TERM
    mkdir "$folder/export" && cd "$folder/export" || exit
    head -c "$size" | tar -xof - || exit
    cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/autoforge/$cache
    mkdir -p "$cache" || exit
    unset SSH_AUTH_SOCK

    exec 3<&0
    { cat; [ ! -d "$folder" ] || end_job; } <&3 >/dev/null 2>&1 &
    exec 3<&-
    if command -v setsid >/dev/null; then detach=setsid; else detach=; set -m; fi
    # shellcheck disable=SC2016
    AUTOFORGE_CACHE=$cache AUTOFORGE_RUN=$folder \
        $detach sh -c 'echo $$ >"$AUTOFORGE_RUN/pid" && exec "$@"' sh "$@" </dev/null
    status=$?
    end_job 2>/dev/null
    printf '\n%s%s\n' "$answer" "$status" >&2
    exit 0
}
