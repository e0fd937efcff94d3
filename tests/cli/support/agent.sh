# shellcheck shell=sh
# What a scripted agent can call. $RUNS is a folder in which each run leaves what it was given.

# This is the agent's first run, second run...
run=$(($(find "$RUNS" -name 'prompt-*' | wc -l) + 1))
cat >"$RUNS/prompt-$run"
cp -R "$AUTOFORGE_CONTEXT" "$RUNS/context-$run"
chmod -R u+w "$RUNS/context-$run"

# A field of request.json, as JSON.
field() {
    sed -n "s/^  \"$1\": \\(.*\\),\$/\\1/p" "$AUTOFORGE_CONTEXT/request.json"
}

# commit PATH CONTENT [MESSAGE]
commit() {
    printf '%s\n' "$2" >"$1"
    git add --all
    git commit --quiet --allow-empty -m "${3:-Write $1}"
}

# A change that passes the project's validation.
work() {
    commit cart.txt "correct, in attempt $(field execution_attempt) run $run" "Total the cart in cents"
}

block() {
    printf '<<<CONTROL_RESULT>>>\n%s\n<<<END_CONTROL_RESULT>>>\n' "$1"
}

# A replan's successful result. The argument, such as '"pr_title": ""', overrides fields of it.
result() {
    block "{\"phase\": $(field phase), \"status\": \"success\", \"issue_url\": $(field issue_url),
 \"previous_pr_url\": $(field previous_pr_url), \"previous_branch\": $(field previous_branch),
 \"previous_head_sha\": $(field previous_head_sha), \"head_sha\": \"$(git rev-parse HEAD)\",
 \"execution_attempt\": $(field execution_attempt),
 \"historical_findings_considered\": $(field historical_finding_count), \"unique_failure_constraints\": 0,
 \"previous_pr_disposition\": \"superseded\", \"fresh_review_round\": 1,
 \"verification\": {\"tests_run\": [\"grep\"], \"tests_passed\": true},
 \"pr_title\": \"Total the cart in cents\", \"pr_body\": \"A fresh reimplementation.\"${1:+, $1}}"
}

designed() {
    block "{\"phase\": \"DESIGN\", \"status\": \"success\", \"design\": \"Design of run $run\"}"
}

blocked() {
    block "{\"phase\": $(field phase), \"status\": \"blocked\", \"message\": \"I cannot continue\",
 \"issue_url\": $(field issue_url), \"previous_pr_url\": $(field previous_pr_url),
 \"blocking_reason\": \"the issue contradicts itself\", \"root_cause_assessment\": \"two owners\",
 \"recommended_human_decision\": \"pick one rounding rule\"}"
}
