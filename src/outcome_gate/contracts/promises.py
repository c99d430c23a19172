"""Words what a contract tells the agent to deliver."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from outcome_gate import kinds
from outcome_gate.formats.yamltext import listed

if TYPE_CHECKING:
    from outcome_gate.rules.specs import Spec

_DEMANDS = {
    "absent": "it does not contain {!r}",
    "matches": "it matches the regular expression {}",
    "adds": "it contains {!r} more often than at the start",
    "min_bytes": "it has at least {:,} bytes",
    "not_null": "no cell of its column {} is blank",
    "unique": "no value in its column {} is repeated",
}


def of(description: str, specs: list[Spec], protected: list[str]) -> str:
    lines = [description.strip()]
    lines += [f"  - {spec['id']}: {_of_artifact(spec)}" for spec in specs]
    if names := ", ".join(protected):
        lines.append(f"  - Leave these existing files as they are: {names}")
    return "\n".join(lines)


def _of_artifact(spec: Spec) -> str:
    demands = [kinds.load(spec["kind"]).promise(spec), *_of_content(spec)]
    demands += [f"it passes {validator['path']}" for validator in spec["validator"]]
    return "; ".join(demands)


def _of_content(keys: Mapping[str, object]) -> list[str]:
    """These keys mean the same in each kind that has them."""
    demands = []
    identity = keys.get("identity")
    if isinstance(identity, dict):
        demands += [f"{pointer} is {value}" for pointer, value in identity.items()]
    texts = listed(identity) + listed(keys.get("contains"))
    demands += [f"it contains {text!r}" for text in texts if isinstance(text, str)]
    for key, words in _DEMANDS.items():
        demands += [words.format(value) for value in listed(keys.get(key))]
    if keys["kind"] != "sql" and "min_rows" in keys:
        demands.append(f"it has at least {keys['min_rows']} rows")
    if "columns" in keys:
        demands.append(f"it has the columns {', '.join(listed(keys['columns']))}")
    if "sha256" in keys and not keys["sensitive"]:
        demands.append(f"its SHA-256 is {keys['sha256']}")
    return demands
