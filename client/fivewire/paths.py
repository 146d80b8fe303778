"""The files that a tool call names, as the gate wants them: relative to the project."""

import os
import re
from pathlib import Path
from typing import Any

_FIELDS = ("file_path", "notebook_path")
_MCP_FIELDS = (*_FIELDS, "path", "source", "destination")
_PATCHED = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)"


def tool_paths(tool: str, arguments: Any, cwd: str, project: Path | None) -> list[str] | None:
    names = _file_names(tool, arguments)
    if not names:
        return None
    here = Path(cwd).resolve()
    root = project or next((up for up in (here, *here.parents) if (up / ".git").exists()), here)
    # Both the name and where its links lead, since a lease may be on either.
    spelled = (here / os.path.expanduser(name) for name in names)  # noqa: PTH111
    paths = (way for path in spelled for way in (Path(os.path.normpath(path)), path.resolve()))
    inside = (path.relative_to(root) if path.is_relative_to(root) else path for path in paths)
    return list(dict.fromkeys(map(str, inside)))


def _file_names(tool: str, arguments: Any) -> list[str]:
    fields = arguments if isinstance(arguments, dict) else {}
    if tool == "apply_patch":
        return re.findall(_PATCHED, str(fields.get("command", arguments)))
    edits = tool.startswith("mcp_") and re.search("(write|edit|move|delete)_file$", tool)
    values = (fields.get(name) for name in (_MCP_FIELDS if edits else _FIELDS))
    return [value for value in values if value and isinstance(value, str)]
