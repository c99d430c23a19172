"""The Python API. Each call runs the command in a process of its own.

So it is safe in threads, a stalled check can be killed, and the caller's folder, signal handlers
and environment are never touched.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self

from outcome_gate import ENTRY
from outcome_gate.rules.errors import BadInput, GateError
from outcome_gate.rules.states import REPAIRABLE, State

Folder = str | os.PathLike[str] | None

_USAGE_STATUS = 2


@dataclass(frozen=True)
class Finding:
    artifact_id: str
    state: str
    reason: str | None
    expected: str
    seen: str


@dataclass(frozen=True)
class Result:
    """True only if the outcome is verified."""

    run_id: str
    contract: str
    state: str
    reason: str | None
    findings: tuple[Finding, ...]
    feedback: str

    @property
    def verified(self) -> bool:
        return self.state == State.VERIFIED

    @property
    def repairable(self) -> bool:
        """Whether the work is at fault and the contract allows another attempt."""
        return self.state in REPAIRABLE

    def __bool__(self) -> bool:
        return self.verified


@dataclass(frozen=True)
class Run:
    id: str
    contract: str
    briefing: str  # What must be delivered, worded for an agent.


class NotVerified(GateError):
    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.feedback


def start(
    contract: str, params: Mapping[str, object] | None = None, *, project: Folder = None
) -> Run:
    """Pin the contract and record the baseline. Call it before the work begins."""
    pairs = (f"--param={name}={value}" for name, value in (params or {}).items())
    answer = _call("start", "--json", *pairs, "--", contract, cwd=project)
    return Run(answer["run_id"], answer["contract"], answer["briefing"])


def verify(run: Run | str, *, failed: bool = False) -> Result:
    """Check the outcome once. Its receipt is on disk when this returns.

    `failed` says that the work itself failed.
    """
    run_id = run if isinstance(run, str) else run.id
    flags = ["--json", "--failed"] if failed else ["--json"]
    answer = _call("verify", *flags, "--", run_id)
    findings = tuple(Finding(**finding) for finding in answer.pop("findings"))
    return Result(**answer, findings=findings)


async def start_async(
    contract: str, params: Mapping[str, object] | None = None, *, project: Folder = None
) -> Run:
    import asyncio  # Callers that never await are spared loading it.

    return await asyncio.to_thread(start, contract, params, project=project)


async def verify_async(run: Run | str, *, failed: bool = False) -> Result:
    import asyncio  # Callers that never await are spared loading it.

    return await asyncio.to_thread(verify, run, failed=failed)


class Gate:
    """Starts a run on entry and verifies it on exit, with `with` or `async with`.

    It raises NotVerified unless the outcome is verified. If the body raises, that exception goes
    on, and the run is recorded as not verified.
    """

    run: Run
    result: Result

    def __init__(
        self, contract: str, params: Mapping[str, object] | None = None, *, project: Folder = None
    ) -> None:
        self.contract = contract
        self.params = params
        self.project = project

    def __enter__(self) -> Self:
        self.run = start(self.contract, self.params, project=self.project)
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is not None and not isinstance(error, Exception):
            return  # An interrupt must not wait for a check. The run stays unfinished.
        try:
            self.result = verify(self.run, failed=error is not None)
        except GateError as fault:
            if error is None:
                raise
            error.add_note(f"outcome-gate could not record this failure: {fault}")
        if error is None and not self.result:
            raise NotVerified(self.result)

    async def __aenter__(self) -> Self:
        self.run = await start_async(self.contract, self.params, project=self.project)
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        import asyncio  # Callers that never await are spared loading it.

        await asyncio.to_thread(self.__exit__, kind, error, traceback)


def _call(*words: str, cwd: Folder = None) -> dict[str, Any]:
    """The JSON that the command printed."""
    argv = [sys.executable, "-P", "-c", ENTRY, *words]
    env = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if done.stdout.startswith(b"{"):
        return dict(json.loads(done.stdout))
    said = done.stderr.decode(errors="replace").strip().removeprefix("outcome-gate: ")
    message = said or f"the gate ended with status {done.returncode}"
    if done.returncode == _USAGE_STATUS:
        raise BadInput(message)
    raise GateError(message)
