"""A gh that answers from files, for the parts that measure `status`."""

import json

from measure import Bench
from review_dumps import Json, Post

URL = "https://github.com/o/r"

# Answers `gh api -i --hostname HOST -X METHOD PATH` from a file. A GraphQL query gets the file
# of the first pull request that it asks for.
GH = """#!/bin/sh
path=${7%%\\?*}
if [ "$path" = graphql ]; then
    path=graphql$(grep -o 'pullRequest(number: [0-9]*' | head -n 1 | tr -dc 0-9)
fi
file="$HOME/api/${path#repos/o/r/}.json"
if [ -f "$file" ]; then printf 'HTTP/2.0 200 OK\\n\\n'; exec cat "$file"; fi
printf 'HTTP/2.0 403 Forbidden\\n\\n{}'
"""


def answer(bench: Bench, path: str, value: object) -> None:
    """Puts the gh on PATH, with this answer for one path of the repository, or for `graphql` and `graphqlN`."""
    file = bench.scratch / "home/api" / f"{path}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(value))
    gh = bench.scratch / "bin/gh"
    if not gh.exists():
        gh.parent.mkdir(exist_ok=True)
        gh.write_text(GH)
        gh.chmod(0o755)


def serve(bench: Bench, number: int, head: str, posts: list[Post]) -> None:
    """Serves an open pull request against `main`, on which everyone has write access."""
    ids = {(post.kind, post.key): index for index, post in enumerate(posts, 1)}

    def wire(post: Post) -> Json:
        """Has the fields of a review, of a thread and of a comment."""
        index, at = ids[post.kind, post.key], post.at.isoformat()
        is_app = post.login.endswith("[bot]") or post.login == "Copilot"
        return {
            "id": index,
            "node_id": str(index),
            "html_url": f"{URL}/pull/{number}#{index}",
            "user": {"login": post.login, "type": "Bot" if is_app else "User"},
            "author_association": "MEMBER",
            "body": post.body,
            "state": post.state,
            "pull_request_review_id": ids.get(("review", post.review)),
            "in_reply_to_id": ids.get(("thread", post.reply_to)),
            "path": post.path,
            "original_line": post.line,
            "original_start_line": post.first_line,
            **dict.fromkeys(["side", "start_side"], post.side),
            **dict.fromkeys(["commit_id", "original_commit_id"], post.commit),
            **dict.fromkeys(["submitted_at", "created_at", "updated_at"], at),
        }

    pull: Json = {
        "number": number,
        "html_url": f"{URL}/pull/{number}",
        "state": "open",
        "title": "A change",
        "labels": [],
        "base": {"ref": "main", "sha": head},
        "head": {"ref": f"topic{number}", "sha": head},
    }
    answer(bench, f"pulls/{number}", pull)
    for kind, path in [
        ("review", f"pulls/{number}/reviews"),
        ("thread", f"pulls/{number}/comments"),
        ("comment", f"issues/{number}/comments"),
    ]:
        answer(bench, path, [wire(post) for post in posts if post.kind == kind])
