"""What the proof costs: a replan with an instant agent, against one set-up and validation.

The project is the clone that `--repo` names. Its last commit must change both code and tests. It
plays the old change, and the agent applies the same patch with one more file.
"""

import json
import shlex

import tomllib
from measure import Bench, Command, duration, fastest, table

AGENT = """
import json, os, subprocess, sys
request = json.load(open(os.environ["AUTOFORGE_CONTEXT"] + "/request.json"))
git = lambda *words: subprocess.run(["git", *words], check=True, capture_output=True, text=True).stdout
git("read-tree", "--reset", "-u", request["previous_head_sha"])
open("replacement.txt", "w").write("This is not the reviewed code.")
git("add", "replacement.txt")
git("commit", "--message", "Replace it")
echoed = "phase issue_url previous_pr_url previous_branch previous_head_sha execution_attempt"
row = dict(constraint="It works", category="code", findings=["R1-F1"], evidence="Its tests",
    disposition="covered_by_test", tests=json.loads(sys.argv[1]))
result = {name: request[name] for name in echoed.split()} | dict(status="success", ledger=[row],
    head_sha=git("rev-parse", "HEAD"), historical_findings_considered=1, unique_failure_constraints=1,
    previous_pr_disposition="superseded", fresh_review_round=1, pr_title="Replace it", pr_body="Anew.",
    verification=dict(tests_run=[], tests_passed=True))
print("<<<CONTROL_RESULT>>>", json.dumps(result), "<<<END_CONTROL_RESULT>>>", sep="\\n")
"""


def run(bench: Bench) -> None:
    clone = bench.clone()
    old = bench.git(clone, "rev-parse", "HEAD")
    bench.git(clone, "reset", "--quiet", "--hard", "HEAD~")
    bench.output([bench.binary, "init"], clone)
    settings = tomllib.loads((clone / ".autoforge.toml").read_text())["validation"]
    bench.git(clone, "add", ".autoforge.toml")
    bench.git(clone, "commit", "--quiet", "--allow-empty", "-m", "Set up Autoforge")
    bench.git(clone, "switch", "--quiet", "-c", "old")
    bench.git(clone, "cherry-pick", old)
    bench.git(clone, "config", "autoforge.agent.sandbox", "off")

    tests = json.loads(bench.output([bench.binary, "prove", "--json"], clone))["tests"]
    names = [test["name"] for test in tests if test["check"] in ("proven", "passing")]
    if not names:
        print("The last commit has no test of its own; name another clone with --repo.\n")
        return
    agent = shlex.join(["python3", "-c", AGENT, json.dumps(names)])
    bench.git(clone, "config", "autoforge.agent.command", agent)
    issue, findings = bench.scratch / "issue.md", bench.scratch / "findings.md"
    issue.write_text("# Make it work\n")
    findings.write_text("- It does not work\n")

    steps = " && ".join(f"({step})" for step in settings["setup"] + settings["commands"])
    export = 'cd "$(mktemp -d ../once.XXXXXX)" && git clone -q "$OLDPWD" .'
    by_hand = f"{export} && export AUTOFORGE_CACHE=$HOME && {steps}"
    # Both sides start with the toolchain's caches filled.
    bench.output(["sh", "-c", by_hand], clone)
    # Without --yes it stops at the question, when the proof is complete.
    replan: Command = [bench.binary, "replan", "old", "--issue", issue, "--findings", findings]
    once, whole = fastest(
        [bench.job(["sh", "-c", by_hand], clone), bench.job(replan, clone, ok=(3,))], rounds=1
    )
    status = json.loads(bench.output([bench.binary, "status", "--offline", "--json"], clone))
    if status["tasks"][0]["stage"] != "accepted":
        raise SystemExit(f"the replan stopped before its proof: {status}")
    table(
        ["set-up and validation", "replan", "ratio"],
        [[duration(once), duration(whole), f"{whole / once:.1f}"]],
    )
