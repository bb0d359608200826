"""Checksums of the source files behind a run, found without importing them."""

import ast
import hashlib
import importlib.util
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path


def fingerprint(names: Iterable[str]) -> dict[str, str]:
    """Module name to checksum, for the named objects and what they import of shiftlab or the user's code.

    Imports into other installed libraries are not followed; provenance holds those libraries' versions.
    """
    found: dict[str, str] = {}
    pending = [(name, True) for name in names]
    seen = set()
    while pending:
        name, named_directly = entry = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        module, path = (_locate_own if name.startswith("shiftlab.") else _locate)(name)
        if path is None or module in found:
            continue
        own = module.partition(".")[0] == "shiftlab" or not _is_installed(path)
        if own or named_directly:
            checksum, imports = _read(path, module, path.stat().st_mtime_ns)
            found[module] = checksum
            # shiftlab itself imports no code of the user's.
            followed = "shiftlab." if module.startswith("shiftlab.") else ""
            pending += [(imported, False) for imported in imports if own and imported.startswith(followed)]
    return dict(sorted(found.items()))


def changed_modules(before: dict[str, str], now: dict[str, str]) -> list[str]:
    return sorted(name for name in before | now if before.get(name) != now.get(name))


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or "dist-packages" in path.parts


def _locate(name: str) -> tuple[str, Path | None]:
    """The longest start of the dotted name that is a module, and its file."""
    module, *rest = name.split(".")
    if module in sys.stdlib_module_names or not module or not (spec := importlib.util.find_spec(module)):
        return module, None
    path = Path(spec.origin) if spec.origin and spec.origin.endswith(".py") else None
    folders = [Path(folder) for folder in spec.submodule_search_locations or []]
    for part in rest:
        files = [
            file for folder in folders for file in (folder / f"{part}.py", folder / part / "__init__.py")
        ]
        file = next((file for file in files if file.is_file()), None)
        folders = [folder / part for folder in folders if (folder / part).is_dir()]
        if file is None and not folders:
            break
        module, path = f"{module}.{part}", file
    return module, path


_locate_own = cache(_locate)  # the user's own files may come and go


@cache
def _read(path: Path, module: str, modified: int) -> tuple[str, list[str]]:
    source = path.read_bytes().replace(b"\r\n", b"\n")
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    imports = []
    for node in ast.walk(ast.parse(source, path)):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imports += [f"{base}.{alias.name}" for alias in node.names]
    return hashlib.sha256(source).hexdigest()[:12], imports
