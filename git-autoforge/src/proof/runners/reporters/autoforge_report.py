"""What Autoforge's reporters for pytest and unittest share. records.rs reads what they write."""

from __future__ import annotations

import ast
import json
import os
import traceback
from types import TracebackType

# Both are read now, as a test may change the environment or replace `open`.
RECORDS = os.open(os.environ["AUTOFORGE_RECORDS"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
ARE_CARRIED = os.environ.get("AUTOFORGE_TESTS_ARE_CARRIED") == "1"
GUARDED = "# Autoforge has guarded each statement of this file.\n"


def record(file: str, name: str, status: str, output: str = "", **fields: object) -> None:
    fields.update(file=file, name=name, status=status, output=output[-16000:])
    os.write(RECORDS, f"autoforge: test record {json.dumps(fields)}\n".encode())


def record_failure(
    file: str,
    name: str,
    error: BaseException,
    trace: TracebackType | None,
    assertion: bool,
    output: str,
) -> None:
    stack = reversed(traceback.extract_tb(trace))
    frames = [{"path": frame.filename, "source": frame.line or ""} for frame in stack][:200]
    message = "".join(traceback.format_exception_only(type(error), error))[:4000]
    record(file, name, "failed", output, assertion=assertion, message=message, frames=frames)


def guard_statements(path: str) -> bool:
    """Rewrites a test file so that a statement which fails, such as one import, stops no other.

    Only tests from another commit are rewritten, as they may need names that this code lacks.
    Returns whether the file is worth loading again.
    """
    if not ARE_CARRIED:
        return False
    try:
        with open(path, "rb") as file:
            source = file.read()
        if source.startswith(GUARDED.encode()):
            return True
        module = ast.parse(source)
        module.body = [it for statement in module.body for it in guarded(statement)]
        text = GUARDED + ast.unparse(ast.fix_missing_locations(module))
    except (OSError, SyntaxError, AttributeError):
        return False
    # Several of pytest's workers may be here at once.
    draft = f"{path}.{os.getpid()}"
    with open(draft, "wb") as file:
        file.write(text.encode())
    os.replace(draft, path)
    return True


def guarded(statement: ast.stmt) -> list[ast.stmt]:
    parts = [statement]
    if isinstance(statement, ast.ImportFrom):
        if statement.module == "__future__":
            return parts
        parts = [
            ast.ImportFrom(statement.module, [name], statement.level) for name in statement.names
        ]
    elif isinstance(statement, ast.Import):
        parts = [ast.Import([name]) for name in statement.names]
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return parts
    elif isinstance(statement, ast.ClassDef):
        statement.body = [it for inner in statement.body for it in guarded(inner)]
    ignore = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
    return [ast.Try([part], [ignore], [], []) for part in parts]
