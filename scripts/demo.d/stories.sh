# shellcheck shell=sh disable=SC2154 # agent, gitea, issue, parts and scratch are set by scripts/demo
# What happens in the demo's repository, once it is set up.

# script_agent [ARGUMENT]
script_agent() {
    say 'The agent here is a script, not a model. Use --agent NAME for your own.'
    [ -e "$scratch/agent" ] || cp -R "$parts" "$scratch/agent"
    git config autoforge.agent.command "'$scratch/agent/agent' ${1:-}"
    # This agent is part of the project, so the demo also runs on a machine that has no sandbox.
    git config autoforge.agent.sandbox off
}

# choose_agent [ARGUMENT]: the argument is for the scripted one.
choose_agent() {
    [ -n "$agent" ] || { script_agent "$@" && return; }
    say "The agent is your own $agent. This uses your login, and costs whatever it charges."
    git config --remove-section autoforge.agent 2>/dev/null || true
    git config autoforge.agent.name "$agent"
}

last_branch() {
    git autoforge status --offline --json | sed -n 's/^ *"branch": "\(.*\)",$/\1/p' | tail -n 1
}

switch_to_result() {
    branch=$(last_branch)
    git fetch --quiet origin
    git switch --quiet "$branch"
    say "The new branch, $branch"
    show git log --reverse --format='%h %s' main..HEAD
}

show_replacement() {
    switch_to_result
    show cat share.sh
    show sh test.sh
    echo 'It passes.'
    say 'Its journal'
    show git autoforge log
}

tell_loop() {
    choose_agent
    show git autoforge run "$issue" --yes
    show_replacement
}

tell_replan() {
    choose_agent
    git switch --quiet --create share
    for round in 1 2 3 4; do
        cp "$parts/rounds/$round.sh" share.sh
        git add share.sh
        git commit --quiet --message "$(sed -n '2s/^# //p' share.sh)"
        if [ "$round" = 4 ]; then
            mkdir tests && cp "$parts/tests/nobody.sh" tests && git add tests
            git commit --quiet --message 'Test that a bill among nobody is refused'
        fi
        [ -z "$gitea" ] || review_on_gitea "$round" "$parts/findings.md"
    done
    say 'After four rounds of review and fix, the branch still fails its tests.'
    show git log --reverse --format='%h %s' main..share
    show sh test.sh || true
    git switch --quiet main
    if [ -n "$gitea" ]; then
        show git autoforge status 2
        show git autoforge replan 2 --yes
    else
        git push --quiet origin share
        show git autoforge replan share --issue "$issue" --findings ../findings.md --yes
    fi
    show_replacement
}

tell_split() {
    if [ -n "$gitea" ]; then
        git switch --quiet --create share
        for round in 1 2 3 4; do
            "$parts/growth/push" "$round"
            review_on_gitea "$round" "$parts/growth/findings.md"
        done
        git switch --quiet main
        subject=2 change=2
    else
        # A plain remote has no reviews, so Autoforge's own loop supplies them, until it pauses.
        script_agent growth
        say "Four rounds of \`git autoforge run\` follow. They are logged in $scratch/run.log."
        git autoforge run "$issue" --yes >"$scratch/run.log" 2>&1 || [ $? = 3 ] || { cat "$scratch/run.log" >&2 && exit 1; }
        subject=task-share-a-bill change=$(last_branch)
    fi
    say 'In four rounds of review, every push has added something new.'
    show git autoforge status "$subject"
    choose_agent growth
    show git autoforge split "$change" --dry-run
    show git autoforge split "$change" --yes
    show git autoforge status
    switch_to_result
    show sh test.sh
    echo 'It passes.'
}
