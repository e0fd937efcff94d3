# shellcheck shell=sh disable=SC2154 # root, parts and scratch are set by scripts/demo
# The demo's Gitea, and what its author and reviewer do there.

server=http://127.0.0.1:${DEMO_PORT:-3300}
project=$server/demo/bills

# api LOGIN METHOD PATH [JSON]: the administrator acts as LOGIN.
api() {
    curl --silent --show-error --fail --noproxy '*' --request "$2" --header "Sudo: $1" \
        --header "Authorization: token $(cat "$scratch/gitea/token")" \
        --header 'Content-Type: application/json' ${4:+--data "$4"} "$server/api/v1/$3"
}

# Quotes stdin for JSON. The demo's texts hold no quotation mark or backslash.
quoted() {
    printf '"%s"' "$(awk '{ printf "%s\\n", $0 }')"
}

is_listening() {
    curl --silent --output /dev/null --noproxy '*' "$server/api/healthz"
}

# Starts the server with an empty project and its issue, and makes that the clone's origin.
start_gitea() {
    command -v curl >/dev/null || { echo 'curl is missing; install it' >&2 && exit 4; }
    if is_listening; then
        echo "$server is in use; stop that server, or set DEMO_PORT" >&2 && exit 4
    fi
    command -v gitea >/dev/null || { "$root/scripts/tools/gitea" && PATH=$PATH:$root/target/tools/bin; }
    # Run by root, the server is another user's.
    chmod a+x "$scratch"
    nohup "$root/scripts/serve-gitea" "$scratch/gitea" "${server##*:}" >"$scratch/gitea.log" 2>&1 </dev/null &
    gitea_process=$!
    trap 'kill "$gitea_process"' EXIT
    trap 'exit 130' HUP INT TERM
    until is_listening; do
        kill -0 "$gitea_process" || { cat "$scratch/gitea.log" >&2 && exit 4; }
        sleep 1
    done

    password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
    api root POST orgs '{"username": "demo"}' >/dev/null
    api root POST orgs/demo/repos '{"name": "bills"}' >/dev/null
    for login in author reviewer maintainer; do
        api root POST admin/users "{\"username\": \"$login\", \"email\": \"$login@example.com\",
            \"password\": \"$password\", \"must_change_password\": false}" >/dev/null
        if [ "$login" = maintainer ]; then permission='admin'; else permission='write'; fi
        api root PUT "repos/demo/bills/collaborators/$login" "{\"permission\": \"$permission\"}"
    done
    api reviewer POST repos/demo/bills/issues \
        "{\"title\": \"Share a bill\", \"body\": $(sed 1,2d "$parts/issue.md" | quoted)}" >/dev/null

    GITEA_TOKEN=$(curl --silent --show-error --fail --noproxy '*' --user "maintainer:$password" \
        --header 'Content-Type: application/json' "$server/api/v1/users/maintainer/tokens" \
        --data '{"name": "demo", "scopes": ["write:repository", "write:issue", "read:user"]}' |
        sed 's/.*"sha1":"\([0-9a-f]*\)".*/\1/')
    export GITEA_TOKEN no_proxy=127.0.0.1 NO_PROXY=127.0.0.1
    git remote add origin "$project.git"
    # shellcheck disable=SC2016 # for git's shell
    git config credential.helper '!f() { echo username=maintainer; echo "password=$GITEA_TOKEN"; }; f'
    git config autoforge.forge.kind gitea
    git config autoforge.forge.url "$server"
}

# review_on_gitea ROUND FINDINGS: pushes the branch, and posts that round's findings on its pull request.
review_on_gitea() {
    git -c credential.helper= -c "credential.helper=!echo username=author; echo password=$password; :" \
        push --quiet origin share 2>/dev/null
    if [ "$1" = 1 ]; then
        api author POST repos/demo/bills/pulls \
            '{"base": "main", "head": "share", "title": "Share a bill", "body": "Closes #1"}' >/dev/null
    fi
    # Gitea notices a push a moment later, and would otherwise show the review before it.
    until api root GET repos/demo/bills/issues/2/timeline | grep -q "$(git rev-parse HEAD)"; do
        sleep 1
    done
    # A finding is on the line that holds the round's arithmetic, and in share.sh unless it names a file.
    line=$(grep -n -e '/ people' -e 'spare =' -e 'share=' share.sh | sed -n '$s/:.*//p')
    comments=$(awk -v round="$1" -v line="$line" '
        /^# Round/ { now = $3 }
        now == round && sub(/^- /, "") {
            path = match($0, /^[^ ]*: /) ? substr($0, 1, RLENGTH - 2) : "share.sh"
            sub(/^[^ ]*: /, "")
            printf "{\"path\": \"%s\", \"new_position\": %d, \"body\": \"%s\"}\n", path, line, $0
        }' "$2" | paste -s -d , -)
    api reviewer POST repos/demo/bills/pulls/2/reviews \
        "{\"event\": \"COMMENT\", \"commit_id\": \"$(git rev-parse HEAD)\", \"comments\": [$comments]}" >/dev/null
}

leave_gitea_running() {
    trap - EXIT
    say "Gitea is still running, until you type: kill $gitea_process"
    echo "The old pull request: $project/pulls/2"
    echo "What replaces it:     $project/pulls/3"
}
