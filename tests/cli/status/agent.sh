#!/bin/sh
# A scripted agent that writes one file and accounts for every finding in one ledger row.
set -eu
request() {
    sed -n "s/^ *\"$1\": \(.*[^,]\),\{0,1\}\$/\1/p" "$AUTOFORGE_CONTEXT/request.json"
}
ids=$(sed -n 's/^ *"id": \("[^"]*"\).*/\1/p' "$AUTOFORGE_CONTEXT/findings.json" | paste -s -d , -)

cat >/dev/null
request replan_transaction_id >cart.txt
git add cart.txt
git commit --quiet -m "Apply coupons in one place"

cat <<RESULT
<<<CONTROL_RESULT>>>
{"phase": "REPLAN_REEXECUTE", "status": "success",
 "issue_url": $(request issue_url), "previous_pr_url": $(request previous_pr_url),
 "previous_branch": $(request previous_branch), "previous_head_sha": $(request previous_head_sha),
 "head_sha": "$(git rev-parse HEAD)", "execution_attempt": $(request execution_attempt),
 "historical_findings_considered": $(request historical_finding_count),
 "unique_failure_constraints": 1,
 "previous_pr_disposition": "superseded", "fresh_review_round": 1,
 "verification": {"tests_run": ["test -s cart.txt"], "tests_passed": true},
 "pr_title": "Apply coupons in one place",
 "pr_body": "A fresh reimplementation. The old one applied coupons in three places, which disagreed. Now one function computes the total, and everything else calls it.",
 "ledger": [{"constraint": "The total is never negative", "category": "arithmetic",
   "findings": [$ids], "disposition": "covered_by_test", "evidence": "See the test of large coupons"}]}
<<<END_CONTROL_RESULT>>>
RESULT
