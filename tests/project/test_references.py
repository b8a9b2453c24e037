"""Each file that the docs, the comments or the recipes name exists."""

import re
from pathlib import Path

from mirlog.rules import LIBRARY

ROOT = Path(__file__).parents[2]
FOLDERS = ["bench", "docs", "editors", "engine", "examples", "ir", "mirlog", "rules", "tests", "tools"]
TEXT = {".py", ".pyi", ".dl", ".md", ".toml", ".lark", ".sql", ".cpp", ".js", ".ipynb"}

PATH = re.compile(rf"(?<![\w/.$}}<>*-])(?:\.\./)*(?:{'|'.join(FOLDERS)})/[\w./-]*\.\w+\b(?![\w./-]*[*{{<])")
"""A file's path from the project's root, which has no wildcard or placeholder."""

MODULE = re.compile(r"(?<![\w/.*{}-])[\w/]+\.(?:py|pyi|md|lark)\b(?!\()")
"""A file of a kind that users do not give to mirlog, named from any folder."""

RULE_FILE = re.compile(r"(?<![\w/.*{}-])[\w/]+\.dl\b")


def project_files():
    below = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    return [path for path in [*ROOT.glob("*"), *below] if not {"__pycache__", "node_modules"} & set(path.parts)]


def dangling(path, text, files):
    """In the library, the name of a rule file is a reference. Elsewhere it may be that of a user's file."""
    prose = re.sub(r"(?s)```.*?```", "", text)  # An example may have a script of its own.
    names = {*PATH.findall(text), *MODULE.findall(prose)}
    if path.suffix == ".dl" and path.is_relative_to(LIBRARY):
        names.update(RULE_FILE.findall(text))
    names = {re.sub(r"^(\.\./)+", "", name) for name in names}
    return sorted(name for name in names if not any(file.endswith(f"/{name}") for file in files))


def test_a_reference_to_a_missing_file_is_found():
    text = "See docs/gone.md, gone.py, cfg/gone.dl and rules/*.dl, and also docs/python.md."
    assert dangling(LIBRARY / "a.dl", text, ["/docs/python.md"]) == ["cfg/gone.dl", "docs/gone.md", "gone.py"]


def test_the_files_that_are_named_exist():
    paths = project_files()
    files = [f"/{path.relative_to(ROOT)}" for path in paths]
    sources = [path for path in paths if path.suffix in TEXT or path.name == "Makefile"]
    found = {
        str(path.relative_to(ROOT)): dangling(path, path.read_text(), files)
        for path in sources
        if not path.is_relative_to(ROOT / "tests")  # Tests make up the names of files.
    }
    assert {path: names for path, names in found.items() if names} == {}
