"""What a kind may use while it looks: the tree, the baseline, params, secrets and programs."""

from __future__ import annotations

import os
import re
import sys

from outcome_gate.evidence import pythonpath, session_env
from outcome_gate.rules import hashing, variables
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason, State
from outcome_gate.system import digests, process, store
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from outcome_gate.evidence.memo import Memo
    from outcome_gate.rules.blocks import Block
    from outcome_gate.rules.contract import Patterns
    from outcome_gate.rules.facts import FileMark, Finding
    from outcome_gate.rules.receipt import ArtifactDetails, Topic
    from outcome_gate.rules.run import Run
    from outcome_gate.rules.specs import Command, CommonKeys, Spec
    from outcome_gate.rules.turn import Baseline, Snapshot
    from outcome_gate.workspace.inputs import Inputs

# docs/contracts.md publishes this list.
CREDENTIALS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "COPILOT_GITHUB_TOKEN",
    "COPILOT_PROVIDER_API_KEY",
    "COPILOT_PROVIDER_BEARER_TOKEN",
    "GEMINI_API_KEY",
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GOOGLE_API_KEY",
    "OPENAI_API_KEY",
)
PLACEHOLDER = r"\$\{(?P<env>env:)?(?P<name>\w+)\}"
_MOVED_FOLDER = (
    "If it was moved, the user must correct `dir` in the contract, "
    "or delete that contract and run `outcome-gate init --yes`"
)
_SHELL = ("bash", "-eo", "pipefail", "-c")
_IN_FOLDER = ("/bin/sh", "-c", 'cd "$0" || exit 127; exec "$@"')


class BytesRead:
    """What one look at an artifact read."""

    def __init__(self) -> None:
        self.files: dict[str, FileMark] = {}  # Each as it was judged.
        self.body = b""  # Of an artifact that is no file.


class CheckContext:
    def __init__(self, run: Run, baseline: Baseline, deadline: float) -> None:
        self.run = run
        self.baseline = baseline
        self.deadline = deadline
        self.tree = baseline.tree
        self.params = run.values
        # In the environment of every program, so that none is left behind.
        self.mark = os.urandom(8).hex()
        self.secrets: set[str] = set()  # The values to mask.
        self.has_waited = False  # For another gate, which took some of the time.
        self.inputs: Inputs | None = None  # As they were when the present costly check began.
        self.blocks: list[Block] = []  # Of this run in this tree, whose checks have not passed.
        self.watched: Patterns = []  # The contract's `when.changed`.
        self.related: list[Run] = []  # The conversation's other runs of the same suite,
        self.memo: Memo | None = None  # and the results that it shares with them.
        # For each artifact that has been looked at, by its id.
        self.findings: dict[str, Finding] = {}
        self.read_for: dict[str, BytesRead] = {}
        # These are set anew for each look at an artifact.
        self.details: ArtifactDetails
        self.read = BytesRead()
        self.disclosed: dict[Topic, list[str]] = {}
        self.failed: list[str] = []  # The failing tests, or the files that a failed command named.
        self.delivered: list[str] = []  # A fresh artifact, or tests that the old code fails.
        self.was_met_before = False
        self.has_failed_first_try = False
        # Never read. Freeing a large document is slow, and the process is about to end.
        self.last_document: object = None
        self._digest_cache: digests.Cache | None = None
        self._has_session_env = False

    @property
    def is_in_worktree(self) -> bool:
        return self.tree != self.run.project

    def digest_cache(self) -> digests.Cache:
        if self._digest_cache is None:
            self._digest_cache = digests.Cache(self.tree)
        return self._digest_cache

    def snapshot(self) -> Snapshot:
        from outcome_gate.workspace import tree  # Quick checks are spared it.

        return tree.snapshot(self.tree, self.digest_cache())

    def blocks_of(self, spec: CommonKeys) -> list[Block]:
        """The earliest is first."""
        return [block for block in self.blocks if block.is_about(spec["id"], self.tree)]

    def disclose(self, topic: Topic, names: Iterable[str]) -> None:
        self.disclosed.setdefault(topic, []).extend(names)

    def memory_file(self, topic: str, spec: Spec) -> str:
        """Where to keep something about a check, for every run of it in this project."""
        keys: dict[str, object] = dict(spec)
        subject = keys[spec["kind"]]  # Its command, or the artifact that it judges.
        folder = [spec["dir"]] if "dir" in spec else []
        return store.path("lists", hashing.digest([topic, self.run.project, subject, *folder]))

    def digests_of(self, names: list[str]) -> dict[str, str]:
        """A person or a judge is asked only about artifacts that are otherwise verified."""
        failing = [name for name in names if self.findings[name].state is not State.VERIFIED]
        if failing:
            raise Unmet(Reason.NOT_ASKED, f"not asked until {', '.join(failing)} is verified")
        return {name: self.findings[name].digest or "" for name in names}

    def adopt_session_env(self) -> None:
        """Take on the variables that the host gives the agent's shell. Later calls do nothing."""
        if not self._has_session_env:
            session_env.adopt(self.tree, self.mark, self.deadline)
            self._has_session_env = True

    def secret(self, name: str) -> str:
        self.adopt_session_env()
        value = os.environ.get(name)
        if not value:
            problem = f"{name} is not set. Set it where the agent's host is started"
            raise Unmet(Reason.SECRET_UNSET, problem)
        self.secrets.add(value)
        return value

    def fill(self, value: Any) -> Any:
        """The value with each `${param}` and `${env:NAME}` filled in."""
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        if isinstance(value, dict):
            return {key: self.fill(item) for key, item in value.items()}
        if isinstance(value, str) and "${" in value:
            return re.sub(PLACEHOLDER, self._value_of, value)
        return value

    def environment(self, spec: CommonKeys) -> dict[str, str]:
        """For a program that the contract names."""
        self.adopt_session_env()
        env = {name: value for name, value in os.environ.items() if _is_inherited(name)}
        self._put_python_on_path(env, spec.get("dir", "."))
        env |= self._declared_variables(spec)
        if _has_worktrees(self.tree):
            from outcome_gate.evidence import own_code  # Most repositories are spared it.

            own_code.redirect(env, spec, self)
        return env | self.params | {variables.CHECK: self.mark}

    def command(
        self, command: Command, spec: CommonKeys, env: dict[str, str] | None = None
    ) -> tuple[list[str], dict[str, str]]:
        """The argv and environment. `env` stands in for the spec's own.

        A shell reads params and secrets as variables, never as its own text.
        """
        env = env or self.environment(spec)
        if not os.path.isdir(os.path.join(self.tree, spec.get("dir", ""))):
            raise Unmet(
                Reason.CANNOT_START, f"the folder {spec.get('dir')} is gone. {_MOVED_FOLDER}"
            )
        entering = [*_IN_FOLDER, f"./{spec['dir']}"] if "dir" in spec else []
        words = [*_SHELL, command] if isinstance(command, str) else list(command)
        if not any("$" in word for word in words):
            return entering + words, env
        from outcome_gate.formats import shell  # Most commands are spared it.

        values = shell.Values(self.params, self.secret)
        argv = shell.rewrite(words, values, self.fill)
        return entering + argv, env | values.variables

    def execute(self, argv: list[str], env: dict[str, str]) -> process.Finished:
        if pythonpath.MOVES not in env:
            return process.run(argv, self.tree, env, self.deadline)
        from outcome_gate.evidence import own_code

        return own_code.execute(argv, env, self)

    def _value_of(self, placeholder: re.Match[str]) -> str:
        name = placeholder["name"]
        if placeholder["env"]:
            return self.secret(name)
        return self.params.get(name, placeholder.group())

    def _declared_variables(self, spec: CommonKeys) -> dict[str, str]:
        """`env` lists the names to pass on, or gives each variable's value."""
        declared = spec.get("env", {})
        if isinstance(declared, list):
            return {name: self.secret(name) for name in declared}
        return {name: self.fill(value) for name, value in declared.items()}

    def _put_python_on_path(self, env: dict[str, str], folder: str) -> None:
        """The project's own comes first, and the gate's serves where there is no other."""
        env.setdefault("PATH", os.defpath)
        roots = (self.tree, self.run.project)
        folders = [os.path.normpath(f"{root}/{each}") for each in (folder, ".") for root in roots]
        if venv := next(filter(None, map(_venv_in, dict.fromkeys(folders))), None):
            env["PATH"] = f"{venv}/bin{os.pathsep}{env['PATH']}"
        if not process.which("python3", env):
            env["PATH"] += os.pathsep + os.path.dirname(sys.executable)


def _is_inherited(variable: str) -> bool:
    return variable not in CREDENTIALS and not variable.startswith("OUTCOME_GATE_")


def _has_worktrees(tree: str) -> bool:
    top = project.git_top(tree)
    return top is not None and os.path.isdir(f"{project.common_folder(top)}/worktrees")


def _venv_in(root: str) -> str | None:
    for name in (".venv", "venv"):
        if os.path.isfile(f"{root}/{name}/pyvenv.cfg"):
            return f"{root}/{name}"
    return None
