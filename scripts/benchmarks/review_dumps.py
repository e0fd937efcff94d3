"""Reads reviews out of git: from the API dumps that people have committed, and from Gerrit's notes."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# GraphQL leaves "[bot]" out of an app's login.
APP = re.compile(
    r"amazon-q-developer|chatgpt-codex-connector|claude|codacy-production|codeant-ai|coderabbitai"
    r"|codescene-delta-analysis|copilot-pull-request-reviewer|cubic-dev-ai|cursor|deepsource-io"
    r"|gemini-code-assist|github-actions|github-advanced-security|greptile-apps|qodo-[a-z-]+"
    r"|sonarqubecloud|sourcery-ai"
)


@dataclass
class Post:
    kind: str
    """`review`, `thread` or `comment`."""
    key: object
    login: str
    at: datetime
    body: str
    commit: str | None
    state: str = "COMMENTED"
    review: object = None
    reply_to: object = None
    path: str | None = None
    line: int | None = None
    first_line: int | None = None
    side: str = "RIGHT"


def git(repo: Path, *args: str) -> bytes:
    command = ["git", "-C", str(repo), *args]
    return subprocess.run(command, capture_output=True, check=True).stdout


def lines(repo: Path, *args: str) -> list[str]:
    return git(repo, *args).decode(errors="replace").splitlines()


def documents(raw: bytes) -> list[Any]:
    """A dump may be UTF-16, and may hold one JSON document for each page."""
    is_wide = raw[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = raw.decode("utf-16" if is_wide else "utf-8-sig", "replace").strip()
    found = []
    while text:
        value, end = json.JSONDecoder(strict=False).raw_decode(text)
        found.append(value)
        text = text[end:].lstrip()
    return found


def follow(value: Any, pointer: list[str]) -> Iterator[Any]:
    if not pointer:
        yield value
    elif pointer[0] == "*":
        for item in value:
            yield from follow(item, pointer[1:])
    else:
        step = int(pointer[0]) if isinstance(value, list) else pointer[0]
        yield from follow(value[step], pointer[1:])


def repair(text: str) -> str:
    """Restores UTF-8 that a Windows console read in one of its own code pages."""

    def restore(garbled: re.Match[str]) -> str:
        for page in ("cp437", "cp850", "cp1252"):
            try:
                return garbled[0].encode(page).decode()
            except UnicodeError:
                continue
        return garbled[0]

    return re.sub(r"[^\x00-\x7f]{2,}", restore, text)


def first(raw: Json, *names: str) -> Any:
    return next((raw[name] for name in names if raw.get(name)), None)


def read_post(raw: Json) -> Post | None:
    """Takes the field names of REST and of GraphQL."""
    kind = "thread" if raw.get("path") else "review" if "state" in raw else "comment"
    user = first(raw, "user", "author") or {}
    login = user if isinstance(user, str) else user.get("login")
    # A dump has only the last version of a comment.
    edited = ["updated_at"] if kind == "comment" else []
    at = first(raw, *edited, "submitted_at", "submittedAt", "created_at", "createdAt")
    if not login or not at or raw.get("event") not in (None, "reviewed", "commented"):
        return None
    commit = first(raw, "original_commit_id", "originalCommit", "commit_id", "commit")
    return Post(
        kind,
        key=first(raw, "id", "url") or (login, at),
        login=f"{login}[bot]" if APP.fullmatch(login) else login,
        at=datetime.fromisoformat(at).astimezone(UTC),
        body=repair(raw.get("body") or ""),
        commit=commit.get("oid") if isinstance(commit, dict) else commit,
        state=(raw.get("state") or "COMMENTED").upper(),
        review=raw.get("pull_request_review_id"),
        reply_to=raw.get("in_reply_to_id"),
        path=raw.get("path"),
        line=first(raw, "original_line", "originalLine"),
        first_line=raw.get("original_start_line"),
        side=raw.get("side") or "RIGHT",
    )


def api_posts(pages: list[Any], pointer: str) -> Iterator[Post]:
    """The pointer leads to lists of posts, or to GraphQL's threads."""
    for group in follow(pages, pointer.split("/")[1:]):
        if "reviewThreads" not in pointer:
            yield from filter(None, map(read_post, group))
            continue
        posts = [post for it in group["comments"]["nodes"] if (post := read_post(group | it))]
        for reply in posts[1:]:
            reply.reply_to = posts[0].key
        yield from posts


def compozy_posts(repo: Path, folder: str) -> Iterator[Post]:
    """Compozy saves a round as a folder, with a file for each comment that has fields on top."""

    def read(path: str) -> tuple[dict[str, str], str]:
        text = git(repo, "show", f"{folder}/{path}").decode()
        return dict(
            re.findall(r"^(\w+): \"?([^\"\n]*)", text.split("\n---")[0], re.MULTILINE)
        ), text

    for path in lines(repo, "ls-tree", "-r", "--name-only", folder):
        if match := re.fullmatch(r"(reviews-\d+)/issue_\d+\.md", path):
            fields, text = read(path)
            at = fields.get("round_created_at") or read(f"{match[1]}/_meta.md")[0]["created_at"]
            body = text.partition("## Review Comment")[2].partition("## Triage")[0].strip()
            if "severity" in fields:
                body = f"_{fields['severity']}_\n\n{body}"
            post = Post("thread", path, fields["author"], datetime.fromisoformat(at), body, None)
            post.path, post.line = fields["file"], int(fields.get("line", 0)) or None
            yield post


def dumped_posts(history: Json, clones: dict[str, Path]) -> list[Post]:
    """The posts that one entry of reviews.json points at, oldest first."""
    found: dict[tuple[str, object], Post] = {}
    for dump in history["dumps"]:
        repo = clones[dump.get("repo", history["repo"])]
        if "folder" in dump:
            posts = list(compozy_posts(repo, dump["folder"]))
        else:
            posts = list(api_posts(documents(git(repo, "show", dump["file"])), dump["pointer"]))
        found |= {(post.kind, post.key): post for post in posts}
    posts = sorted(found.values(), key=lambda post: post.at)
    if "tip" in history:
        span = f"{history['base']}..{history['tip']}"
        log = lines(clones[history["repo"]], "log", "--first-parent", "--format=%ct %H", span)
        guess_commits(posts, [(int(row.split()[0]), row.split()[1]) for row in log])
    link_threads(posts)
    return posts


def guess_commits(posts: list[Post], newest_first: list[tuple[int, str]]) -> None:
    """Takes a review that names no commit to be of the latest one at its time."""
    for post in posts:
        if post.kind != "comment" and not post.commit:
            earlier = (commit for at, commit in newest_first if at <= post.at.timestamp())
            post.commit = next(earlier, newest_first[-1][1])


def link_threads(posts: list[Post]) -> None:
    """Joins threads to their reviews by time, where the two APIs gave a review different ids."""
    reviews = [post for post in posts if post.kind == "review"]
    known = {review.key for review in reviews}
    for post in posts:
        if post.kind == "thread" and not post.reply_to and post.review not in known:
            near = (
                review.key
                for review in reviews
                if review.login[:5].lower() == post.login[:5].lower()
                and timedelta(seconds=-5) <= review.at - post.at <= timedelta(minutes=1)
            )
            post.review = next(near, None)


def gerrit_changes(repo: Path, least: int) -> Iterator[tuple[str, list[Post]]]:
    """Each change on which reviewers opened threads at `least` patch sets that are all present."""
    refs = lines(repo, "for-each-ref", "--format=%(refname) %(objectname)", "refs/changes")
    commits = dict(row.split() for row in refs)
    present = set(commits.values())
    for meta in commits:
        if meta.endswith("/meta") and meta.replace("meta", str(least)) in commits:
            posts = gerrit_posts(repo, meta)
            heads = {post.commit for post in posts}
            if len(heads) >= least and heads <= present:
                yield meta.split("/")[3], posts


def gerrit_posts(repo: Path, meta: str) -> list[Post]:
    """The comments that open a thread, without the owner's own."""
    notes = [row.split()[2] for row in lines(repo, "ls-tree", "-r", meta)]
    if len(notes) < 2:
        return []
    owner = lines(repo, "log", "--max-parents=0", "--format=%ae", meta)[0].split("@")[0]
    posts = []
    for note in documents(git(repo, "show", *notes)):
        for raw in note.get("comments", []):
            author, path = str(raw["author"]["id"]), raw["key"]["filename"]
            if author != owner and not raw.get("parentUuid") and path != "/PATCHSET_LEVEL":
                post = Post("thread", raw["key"]["uuid"], f"user{author}", gerrit_time(raw), "", "")
                post.body, post.commit = raw["message"], raw["revId"]
                post.path, post.line = path, raw.get("lineNbr") or None
                post.side = "RIGHT" if raw["side"] == 1 else "LEFT"
                posts.append(post)
    return sorted(posts, key=lambda post: post.at)


def gerrit_time(comment: Json) -> datetime:
    written = comment["writtenOn"].replace("\u202f", " ")
    if written[0].isdigit():
        return datetime.fromisoformat(written)
    return datetime.strptime(written, "%b %d, %Y %I:%M:%S %p").replace(tzinfo=UTC)
