"""Makes Python import the export's code where an editable install names the user's clone.

Python runs this file at its start, as Autoforge puts its folder on PYTHONPATH.
"""

from __future__ import annotations

import glob
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
EXPORT = os.path.dirname(os.path.dirname(os.path.dirname(HERE)))
# A worktree may be inside another, so the longest comes first.
CLONES = sorted(
    filter(None, os.environ.get("AUTOFORGE_CLONES", "").split("\n")), key=len, reverse=True
)


def is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(os.path.realpath(folder) + os.sep)


def in_export(path: str) -> str:
    real = os.path.realpath(path)
    for clone in CLONES:
        # The environment itself is often kept in the clone, and the export may be there too.
        kept = [
            it
            for it in (sys.prefix, sys.base_prefix, EXPORT)
            if is_inside(os.path.realpath(it), clone)
        ]
        if (
            is_inside(real, clone)
            and "site-packages" not in real
            and not any(is_inside(real, it) for it in kept)
        ):
            return os.path.normpath(
                os.path.join(EXPORT, os.path.relpath(real, os.path.realpath(clone)))
            )
    return path


def redirect() -> None:
    # Python leaves out a folder that a .pth file names if the sandbox hides it.
    for packages in [it for it in sys.path if it.endswith("-packages")]:
        for name in sorted(glob.glob(os.path.join(glob.escape(packages), "*.pth"))):
            with open(name, errors="replace") as file:
                folders = [line.strip() for line in file if line.startswith("/")]
            sys.path.extend(it for it in folders if it not in sys.path and in_export(it) != it)
    sys.path[:] = [in_export(it) if os.path.isabs(it) else it for it in sys.path]

    # setuptools and the package `editables` may install a finder with a table of modules instead.
    finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
    for finder in [*finders, *sys.meta_path]:
        for table in ("MAPPING", "NAMESPACES", "_redirections"):
            paths = getattr(finder, table, {})
            for key, value in list(paths.items()) if isinstance(paths, dict) else []:
                paths[key] = (
                    in_export(value) if isinstance(value, str) else [in_export(it) for it in value]
                )


def run_hidden_sitecustomize() -> None:
    others = [it for it in sys.path if os.path.abspath(it) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


redirect()
run_hidden_sitecustomize()
