"""Fails a text that still has a placeholder in it, and names each line."""

import re
import sys
from pathlib import Path

lines = Path(sys.argv[1]).read_text(encoding="utf-8-sig").splitlines()
found = [
    f"line {n}: {line}"
    for n, line in enumerate(lines, 1)
    if re.search(r"\b(TODO|TBD|Lorem ipsum)\b", line)
]
sys.exit("\n".join(found) or 0)
