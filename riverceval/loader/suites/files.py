"""Finds a suite's files, and reads them as JSON or YAML."""

from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import parse_json
from riverceval.loader.yaml_documents import parse_yaml
from riverceval.text import nfc

CASES_FILES = ("cases.json", "cases.yaml", "cases.yml")


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_document(path: Path) -> tuple[Any, str]:
    """A suite file's content, and its text."""
    text = read_text(path, limits.SUITE_BYTES)
    return (parse_yaml(text, path) or [] if is_yaml(path) else parse_json(text, path)), text


def cases_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    there = [name for name in CASES_FILES if (path / name).exists()]
    if len(there) > 1:
        raise InputError(f"holds both {there[0]} and {there[1]}", file=path, hint="name the file, or keep one of them")
    return path / (there or CASES_FILES)[0]


def json_files_in(folder: Path) -> list[Path]:
    files = (file for file in folder.glob("[!.]*.json") if not f".{file.name}".endswith(".labels.json"))
    return sorted(files, key=lambda file: nfc(file.name))


def labels_file(suite: Path) -> Path:
    return suite / "labels.json" if suite.is_dir() else suite.with_name(f"{suite.stem}.labels.json")
