"""Whether a shell command leaves a process running, of which the host knows nothing."""

import re

_PROGRAMS = ("setsid", "tmux", "screen")
_HEREDOC_BODY = r"""(?ms)(?P<line><<-? *['"]?(?P<end>\w+)[^\n]*\n).*?^\s*(?P=end)$"""
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*+"|\\."""
_LAST_IN_BACKGROUND = r"(?s)(?<![&|<>])&(?![&>])(?!.*\bwait\b)"
_STARTS_PROGRAM = rf"(?m)(^|[;&|(]) *({'|'.join(_PROGRAMS)}) "


def leaves_a_process(command: str) -> bool:
    has_ampersand = "&" in command.replace("&&", "").replace(">&", "")
    if not has_ampersand and not any(program in command for program in _PROGRAMS):
        return False  # Most commands are spared compiling the patterns.
    unquoted = re.sub(_QUOTED, "_", re.sub(_HEREDOC_BODY, r"\g<line>", command))
    return bool(re.search(_LAST_IN_BACKGROUND, unquoted) or re.search(_STARTS_PROGRAM, unquoted))
