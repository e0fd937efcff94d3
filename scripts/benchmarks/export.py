"""A validation export against `git archive | tar x`.

Our side is a whole `git autoforge validate` of the command `true`, so it includes starting the
program, the supervisor and a shell. The sandbox is off.
"""

from measure import Bench, duration, fastest, table

ROUNDS = 20
UNPACK = 'folder=$(mktemp -d "$0/archive.XXXXXX") && git archive HEAD | tar -xf - -C "$folder"'


def run(bench: Bench) -> None:
    clone = bench.clone()
    # The clone has HEAD's commits and no tag objects, so each tag is made anew on its commit.
    commit = "%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"
    listing = ["for-each-ref", "--merged=HEAD", f"--format=%(refname) {commit}", "refs/tags"]
    tags = bench.git(bench.history, *listing)
    requests = "".join(f"create {tag}\n" for tag in tags.splitlines())
    bench.git(clone, "update-ref", "--stdin", stdin=requests.encode())
    bench.git(clone, "pack-refs", "--all")
    (clone / ".autoforge.toml").write_text('[validation]\ncommands = ["true"]\n')
    bench.git(clone, "config", "autoforge.agent.sandbox", "off")
    files = bench.git(clone, "ls-files").splitlines()
    print(f"{len(files)} files, {len(tags.splitlines())} tags; the fastest of {ROUNDS} rounds\n")

    rows = []
    for name, flags, baseline in [
        ("export", ["--keep"], UNPACK),
        ("export and remove", [], f'{UNPACK} && rm -rf "$folder"'),
    ]:
        jobs = [
            bench.job([bench.binary, "validate", *flags], clone),
            bench.job(["sh", "-c", baseline, bench.scratch], clone),
        ]
        ours, theirs = fastest(jobs, ROUNDS)
        rows.append([name, duration(ours), duration(theirs), f"{ours / theirs:.2f}"])
    table(["work", "validate", "git archive, tar x", "ratio"], rows)
