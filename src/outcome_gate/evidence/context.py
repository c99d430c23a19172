"""What a kind may use while it looks: the tree, the baseline, params, secrets and a way to run programs."""

from __future__ import annotations

import os
import re
import sys

from outcome_gate.evidence import session_env
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason, State
from outcome_gate.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from outcome_gate.rules.facts import FileMark, Finding
    from outcome_gate.rules.receipt import ArtifactDetails
    from outcome_gate.rules.run import Run
    from outcome_gate.rules.specs import Spec
    from outcome_gate.rules.turn import Baseline, Snapshot
    from outcome_gate.system.digests import Cache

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
PLACEHOLDER = r"\$\{(env:)?(\w+)\}"


class BytesRead:
    """What one look at an artifact read."""

    def __init__(self) -> None:
        self.files: dict[
            str, FileMark
        ] = {}  # Each with the signature and digest that it was judged at.
        self.body = b""  # Of an artifact that is no file.


class CheckContext:
    def __init__(self, run: Run, baseline: Baseline, deadline: float) -> None:
        self.run, self.baseline, self.deadline = run, baseline, deadline
        self.tree = baseline.tree
        self.params = {**run.params, "run_id": run.id}
        self.mark = os.urandom(
            8
        ).hex()  # In the environment of every program, so that none is left behind.
        self.secrets: set[str] = set()
        self.findings: dict[str, Finding] = {}
        self.read_for: dict[str, BytesRead] = {}
        self.latest: object = None
        self.cache: Cache | None = None
        self._has_session_env = False
        # These are set anew for each look at an artifact.
        self.details: ArtifactDetails
        self.read = BytesRead()

    def snapshot(self) -> Snapshot:
        from outcome_gate.system import digests
        from outcome_gate.workspace import tree

        self.cache = self.cache or digests.Cache(self.tree)
        return tree.snapshot(self.tree, self.cache)

    def digests_of(self, names: list[str]) -> dict[str, str]:
        """A person or a judge is asked only about artifacts that are otherwise verified."""
        if failing := [name for name in names if self.findings[name].state != State.VERIFIED]:
            raise Unmet(Reason.NOT_ASKED, f"not asked until {', '.join(failing)} is verified")
        return {name: self.findings[name].digest or "" for name in names}

    def adopt_session_env(self) -> None:
        """Take on the variables that the host gives the agent's shell. Later calls do nothing."""
        if not self._has_session_env:
            session_env.adopt(self.tree, self.mark, self.deadline)
            self._has_session_env = True

    def secret(self, name: str) -> str:
        self.adopt_session_env()
        if not (value := os.environ.get(name)):
            raise Unmet(
                Reason.SECRET_UNSET, f"{name} is not set. Set it where the agent's host is started"
            )
        self.secrets.add(value)
        return value

    def fill(self, value: Any) -> Any:
        """The value with each `${param}` and `${env:NAME}` filled in."""
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        if isinstance(value, dict):
            return {key: self.fill(item) for key, item in value.items()}
        if isinstance(value, str) and "${" in value:
            return re.sub(
                PLACEHOLDER,
                lambda m: self.secret(m[2]) if m[1] else self.params.get(m[2], m[0]),
                value,
            )
        return value

    def environment(self, spec: Spec) -> dict[str, str]:
        self.adopt_session_env()
        env = {
            name: value
            for name, value in os.environ.items()
            if name not in CREDENTIALS and not name.startswith("OUTCOME_GATE_")
        }
        folders = [
            f"{root}/{name}" for root in (self.tree, self.run.project) for name in (".venv", "venv")
        ]
        first = [f"{folder}/bin" for folder in folders if os.path.isfile(f"{folder}/pyvenv.cfg")][
            :1
        ]
        env["PATH"] = os.pathsep.join([*first, env.get("PATH", os.defpath)])
        if not process.which("python3", env):
            env["PATH"] += os.pathsep + os.path.dirname(sys.executable)
        passed = spec.get("env", {})
        env |= (
            {name: self.secret(name) for name in passed}
            if isinstance(passed, list)
            else self.fill(passed)
        )
        if (
            self.tree != self.run.project
        ):  # An editable install would import the main checkout's code.
            from outcome_gate.evidence import pythonpath

            pythonpath.redirect(env, self.run.project, self.tree)
        return env | self.params | {process.MARK: self.mark}

    def command(self, command: str | list[str], spec: Spec) -> tuple[list[str], dict[str, str]]:
        """The argv and environment. A shell reads params and secrets as variables, never as its own text."""
        env = self.environment(spec)
        words = ["bash", "-eo", "pipefail", "-c", command] if isinstance(command, str) else command
        if not any("$" in word for word in words):
            return list(words), env
        from outcome_gate.formats import shell

        values = shell.Values(self.params, self.secret)
        argv = shell.rewrite(words, values, self.fill)
        return argv, env | values.variables

    def execute(self, argv: list[str], env: dict[str, str]) -> process.Finished:
        return process.run(argv, self.tree, env, self.deadline)
