"""How often `status N` is right on real review histories, and how often it raises a false alarm.

reviews.json points at public pull requests whose reviews and reviewed commits are both in git. Each
has model-written labels, by the number of heads reviewed so far: whether the review is in trouble,
and the remedies that a maintainer would accept, the best first. `--clones` is a folder with a
mirror of each repository, at OWNER+NAME/repo.
"""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import fake_github
from measure import Bench, table
from review_dumps import Json, Post, dumped_posts, gerrit_changes, lines

HISTORIES: list[Json] = json.loads(Path(__file__).with_name("reviews.json").read_text())
GERRIT = {
    "GerritCodeReview/git-repo": "tuning",
    "eclipse-jgit/jgit": "tuning",
    "eclipse-egit/egit": "unseen",
    "GerritCodeReview/gitiles": "unseen",
    "GerritCodeReview/plugins_replication": "unseen",
}
LABEL_OF_REMEDY = {"continue": "go-on", "fix-checks": "go-on", "replan": "rebuild-all"}


@dataclass
class Answer:
    report: Json
    """What `status N --json` printed."""

    @property
    def verdict(self) -> str:
        return str(self.report["pull_requests"][0]["verdict"])

    @property
    def cause(self) -> str:
        return str(self.report["diagnosis"]["cause"])

    @property
    def remedy(self) -> str:
        return str(self.report["diagnosis"]["remedy"])

    @property
    def is_flagged(self) -> bool:
        return self.verdict in ("circling", "stuck") or self.remedy in ("replan", "split", "decide")

    def is_accepted_by(self, label: Json) -> bool:
        if self.report["diagnosis"].get("keep"):
            return "rebuild-part" in label["remedies"]
        return LABEL_OF_REMEDY.get(self.remedy, self.remedy) in label["remedies"]


def run(bench: Bench) -> None:
    if bench.clones is None:
        print("This part needs --clones; scripts/benchmarks/reviews.py says what goes there.")
        return
    clones = {it.parent.name.replace("+", "/"): it for it in bench.clones.glob("*/repo")}
    wanted = {dump.get("repo", it["repo"]) for it in HISTORIES for dump in it["dumps"]}
    if missing := (wanted | {it["repo"] for it in HISTORIES} | set(GERRIT)) - clones.keys():
        raise SystemExit(f"{bench.clones} lacks {', '.join(sorted(missing))}")

    scores, misses = [], []
    for group in ("tuning", "unseen"):
        histories = [it for it in HISTORIES if it["set"] == group]
        states = [state for it in histories for state in replay(bench, clones, it)]
        scores.append([group, len(histories), *score([state[1:] for state in states])])
        for name, label, answer in states:
            if not answer.is_accepted_by(label) or answer.is_flagged != label["troubled"]:
                said = [answer.verdict, answer.cause, answer.remedy]
                misses.append([group, name, label["remedies"][0], *said])
    heading = ["acceptable", '"go on" would be', "troubled, noticed", "healthy, flagged"]
    table(["set", "pull requests", *heading, "healthy, told to replan"], scores)
    table(["set", "state that is missed", "label", "verdict", "cause", "remedy"], misses)

    rows = []
    for name, group in GERRIT.items():
        answers = [answer for _, answer in replay_gerrit(bench, clones[name])]
        flagged = [answer for answer in answers if answer.is_flagged]
        replans = sum(answer.remedy == "replan" for answer in flagged)
        causes = dict(Counter(answer.cause for answer in flagged).most_common())
        rows.append([group, name, len(answers), len(flagged), replans, causes])
    table(["set", "Gerrit project", "changes", "flagged", "told to replan", "by cause"], rows)


def score(states: list[tuple[Json, Answer]]) -> list[str]:
    def share(marks: list[bool]) -> str:
        return f"{sum(marks)} of {len(marks)}"

    healthy = [answer for label, answer in states if not label["troubled"]]
    return [
        share([answer.is_accepted_by(label) for label, answer in states]),
        share(["go-on" in label["remedies"] for label, _ in states]),
        share([answer.is_flagged for label, answer in states if label["troubled"]]),
        share([answer.is_flagged for answer in healthy]),
        share([answer.remedy == "replan" for answer in healthy]),
    ]


def replay(
    bench: Bench, clones: dict[str, Path], history: Json
) -> Iterator[tuple[str, Json, Answer]]:
    """Judges each labelled state, from what had been posted before the next head was reviewed."""
    posts, heads = dumped_posts(history, clones), history["heads"].split()
    for count, label in history["labels"].items():
        reviewed = tuple(heads[: int(count)])
        later = tuple(heads[int(count) :])
        own = [post.at for post in posts if (post.commit or "").startswith(reviewed[-1])]
        of_later = [post.at for post in posts if (post.commit or "").startswith(later)]
        # A dump may go on to a commit that is gone, and that has no label.
        beyond = [it.at for it in posts if it.commit and not it.commit.startswith(reviewed)]
        end = min(of_later + [at for at in beyond if at > own[-1]], default=None)
        so_far = [post for post in posts if end is None or post.at < end]
        mirror, head = clones[history["repo"]], reviewed[-1]
        answer = judge(bench, mirror, history["base"], head, so_far)
        yield f"{history['name']} at {count}", label, answer


def replay_gerrit(bench: Bench, mirror: Path) -> Iterator[tuple[str, Answer]]:
    """Judges each change at the last patch set that got a comment, and without any approval."""
    for number, posts in gerrit_changes(mirror, least=4):
        # A change is one commit, and may stand on others that are under review. A base that has
        # the parent of every patch set leaves just that commit in each.
        heads = list(dict.fromkeys(str(post.commit) for post in posts))
        parents = set(lines(mirror, "rev-parse", *(f"{head}^" for head in heads)))
        yield number, judge(bench, mirror, " ".join(sorted(parents)), heads[-1], posts)


def judge(bench: Bench, mirror: Path, bases: str, head: str, posts: list[Post]) -> Answer:
    """One bare repository, which borrows the mirror's objects, is both the forge and the clone."""
    repo = bench.scratch / "repo"
    shutil.rmtree(repo, ignore_errors=True)
    bench.git(bench.scratch, "init", "--quiet", "--bare", repo)
    (repo / "objects/info/alternates").write_text(str(mirror.resolve() / "objects"))
    with (repo / "config").open("a") as config:
        config.write(
            "[core]\nalternateRefsCommand = :\n"
            f'[remote "origin"]\nurl = {fake_github.URL}\n'
            f'[url "file://{repo}"]\ninsteadOf = {fake_github.URL}\n'
        )
    parents = [word for base in bases.split() for word in ("-p", base)]
    base = bench.git(repo, "commit-tree", "-m", "Base", *parents, f"{parents[-1]}^{{tree}}")
    refs = f"create refs/heads/main {base}\ncreate refs/pull/1/head {head}\n"
    bench.git(repo, "update-ref", "--stdin", stdin=refs.encode())
    fake_github.serve(bench, 1, bench.git(repo, "rev-parse", head), posts)
    log = bench.git(repo, "log", "--reverse", "--format=%H %cI", f"{base}..{head}").splitlines()
    commits = [
        {"commit": dict(zip(["oid", "committedDate"], it.split(), strict=True))} for it in log
    ]
    pull = {"number": 1, "commits": {"nodes": commits}}
    fake_github.answer(bench, "graphql1", {"data": {"repository": {"p1": pull}}})
    return Answer(json.loads(bench.output([bench.binary, "status", "1", "--json"], repo)))
