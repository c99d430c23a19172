"""The git-ignored files that the main checkout has and a worktree lacks."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from outcome_gate.evidence import absence_signs
from outcome_gate.rules import limits
from outcome_gate.system import digests
from outcome_gate.workspace import git, project, tree

_CACHES = (*(tree.BY_PRODUCTS - {".venv", "node_modules"}), ".claude", project.FOLDER)
# Lent to a worktree, these would stand in for its own code.
_BUILT = r"(^|/)(node_modules|\.?venv|\.?build|dist|out|target|lib|bin|\.next|\.cache)$|\.egg-info$"
_ENV_FILE = r"(^|/|\.)env(rc|\.[\w.-]+)?$"
_ENV_LOADERS = ("dotenv", "env_file", "decouple", "read_env")
_MODULE_ENDING = r"(\.[\w-]+)?\.(py|so|[cm]?[jt]sx?|json|node)$"
_NO_USE = (":!*.md", ":!*ignore", ":!.worktreeinclude")
_MOST_SEARCHED = 200


class AbsentFiles:
    """Paths are from the top of either checkout. One path stands for a folder that is ignored."""

    def __init__(self, worktree: str, main: str) -> None:
        self._worktree = worktree
        self.top = project.git_top(worktree) or worktree
        self.main_top = project.git_top(main) or main
        ignored = [path for path in git.ignored(self.main_top) if not _is_cache(path)]
        self._packages = [path for path in ignored if os.path.basename(path) == "node_modules"]
        self.paths = [path for path in ignored if self._is_absent(path)]

    def named_in(self, failure: str) -> set[str]:
        """Those that the text complains of, by their paths or by a variable that they set."""
        named: set[str] = set()
        for complaint in set(absence_signs.complaints(failure)):
            for sought in absence_signs.paths_in(complaint):
                named.update(self._holding(sought))
            words = absence_signs.words_in(complaint) - os.environ.keys()
            named.update(path for path in self._env_files() if words & self._variables_of(path))
        return named

    def in_use(self, command: str) -> set[str]:
        """Those that the command or the project's files mention, but for what is built."""
        paths = [path for path in self.paths if may_be_lent(path)]
        shallowest = sorted(paths, key=lambda path: path.count("/"))[:_MOST_SEARCHED]
        words = {path: _words_for(path) for path in shallowest}
        every_word = {word for group in words.values() for word in group}
        found = self._words_in_files(every_word)
        found.update(word for word in every_word if word in command)
        return {path for path in words if found & words[path]}

    def _is_absent(self, path: str) -> bool:
        return not os.path.lexists(f"{self.top}/{path}")

    def _holding(self, sought: str) -> list[str]:
        whole = os.path.normpath(os.path.join(self._worktree, sought))
        if os.path.lexists(whole) or not project.inside(whole, self.top):
            return [] if os.path.isabs(sought) else self._ending_in(sought)
        from_top = whole.removeprefix(f"{self.top}/")
        if os.path.lexists(f"{self.main_top}/{from_top}"):
            return [path for path in self.paths if project.inside(from_top, path)]
        return self._ending_in(from_top if os.path.isabs(sought) else sought)

    def _ending_in(self, sought: str) -> list[str]:
        """The program may have looked from another folder, or for a module or a package."""
        tail = "/" + re.sub(r"^(\.\.?/)+", "", sought)
        files = [
            path
            for path in self.paths
            if f"/{path}".endswith(tail) or re.sub(_MODULE_ENDING, "", f"/{path}").endswith(tail)
        ]
        is_package = not sought.startswith(".")
        return files + [path for path in self._packages if is_package and self._lacks(path + tail)]

    def _lacks(self, path: str) -> bool:
        return os.path.exists(f"{self.main_top}/{path}") and self._is_absent(path)

    def _env_files(self) -> list[str]:
        return [path for path in self.paths if "env" in path and re.search(_ENV_FILE, path)]

    def _variables_of(self, path: str) -> set[str]:
        with suppress(OSError), digests.open_regular(f"{self.main_top}/{path}") as stream:
            text = stream.read(limits.COPIED_FILE_BYTES).decode(errors="replace")
            return absence_signs.variables_defined_by(text)
        return set()

    def _words_in_files(self, words: set[str]) -> set[str]:
        if not words:
            return set()
        patterns = [f"-e{word}" for word in words]
        arguments = ["grep", "-hoIF", "--no-color", "--no-line-number", "--no-column", *patterns]
        found = git.run(
            self.top, *arguments, "--untracked", "--", *_NO_USE, GIT_LITERAL_PATHSPECS="0"
        )
        return set(os.fsdecode(found.output).splitlines())


def may_be_lent(path: str) -> bool:
    return not re.search(_BUILT, path)


def _is_cache(path: str) -> bool:
    return path.endswith(".pyc") or any(step in _CACHES for step in path.split("/"))


def _words_for(path: str) -> set[str]:
    name = os.path.basename(path)
    loaders = _ENV_LOADERS if re.search(_ENV_FILE, path) else ()
    return {name, re.sub(_MODULE_ENDING, "", name) or name, *loaders}
