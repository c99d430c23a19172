"""Doctor's look at the registered hooks, and its proof that they block."""

import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.hosts import switches
from outcome_gate.rules import limits
from outcome_gate.rules.events import CLAIMS, Moment
from outcome_gate.rules.record import Json
from outcome_gate.rules.states import State
from outcome_gate.rules.turn import Turn
from outcome_gate.setup import registration, settings
from outcome_gate.setup.diagnosis import Diagnosis, note, ok, problem
from outcome_gate.setup.registration import Origin
from outcome_gate.setup.rehearsal import Answer, Rehearsal
from outcome_gate.setup.repository import ORIGINS, Repository

_Hooks = dict[str, list[Json]]  # Ours in one file, by event.

# Every release has registered these, and the gate has holes without one. Any other only adds to it.
_ESSENTIAL_EVENTS = {
    "claude": (
        "UserPromptSubmit",
        "PreToolUse",
        "TaskCreated",
        "PostToolUse",
        "TaskCompleted",
        "Stop",
        "SessionStart",
        "ConfigChange",
    ),
    "codex": ("UserPromptSubmit", "Stop"),
    "gemini": ("BeforeAgent", "AfterAgent"),
    "copilot": ("userPromptSubmitted", "agentStop"),
}
_PROBED_CLAIMS = (Moment.TASK_DONE, Moment.STOP)
_PROBE = (
    "artifacts: {result: {file: result.txt, contains: real}, program: {command: test -d contracts}}"
)
_PROBE_TAG = "[contract:probe]"
_SESSION = "doctor"
_SHOWN_CHARACTERS = 300


class HookExamination:
    def __init__(self, host_name: str, turn: Turn) -> None:
        self._host_name = host_name
        self._host = hosts.load(host_name)
        self._contracts = turn.contracts
        self._root = Path(turn.place.project)
        self._repository = Repository(self._root, host_name)
        flag = "" if host_name == "claude" else f" --host {host_name}"
        self._run_init = f"run `outcome-gate init{flag}`"

    def of_settings(self, by_file: dict[str, Json]) -> Iterator[Diagnosis]:
        ours = {file: settings.our_hooks(content) for file, content in by_file.items()}
        registered = {file: hooks for file, hooks in ours.items() if hooks}
        has_plugin = _has_plugin(by_file)
        if not registered and has_plugin:
            yield self._proof(registration.commands(self._host_name, Origin.SHARED))
        elif not registered:
            yield problem(f"no hook is registered for {self._host.TITLE}", self._run_init)
        elif self._is_registered_twice(registered):
            text = f"the gate is registered twice: {', '.join(registered)}"
            yield problem(text, f"remove one, or {self._run_init}")
        elif has_plugin:
            yield note(
                "both the plugin and the settings register the gate; each event is judged once"
            )
        if registered:
            yield from self._of_start_at_top()
        for file in registered:
            yield from self._of_file(file, by_file[file])

    def _is_registered_twice(self, registered: dict[str, _Hooks]) -> bool:
        """In a repository with several projects, `init` itself may write several files."""
        wanted: set[str] = set()
        for origin in ORIGINS:
            for root in self._repository.projects(origin):
                if self._repository.origin_of(root) is origin:
                    wanted.update(map(str, self._repository.files_for(root, origin)))
        has_needless_file = len(registered) > 1 and not wanted.issuperset(registered)
        return has_needless_file or any(map(_has_repeats, registered.values()))

    def _of_start_at_top(self) -> Iterator[Diagnosis]:
        top = self._repository.top
        origins = [origin for origin in ORIGINS if self._repository.has_hooks(top, origin)]
        is_served = any(self._root in self._repository.projects(origin) for origin in origins)
        if self._root != top and not is_served:
            text = f"{self._root} is not gated when {self._host.TITLE} starts in {top}"
            yield note(text, f"{self._run_init} in the project")

    def _of_file(self, file: str, content: Json) -> Iterator[Diagnosis]:
        first_hooks = {name: listed[0] for name, listed in settings.our_hooks(content).items()}
        commands = {name: self._host.command_of(hook) for name, hook in first_hooks.items()}
        unconditional = {name for name, hook in first_hooks.items() if "if" not in hook}
        absent = [name for name in _ESSENTIAL_EVENTS[self._host_name] if name not in unconditional]
        if absent:
            yield problem(f"{file} has no working hook for {', '.join(absent)}", self._run_init)
            return
        yield from self._of_program(commands)
        for name, hook in first_hooks.items():
            if self._host.EVENTS.get(name) in CLAIMS:
                yield from self._of_timeout(name, hook)
        yield self._proof(commands)
        yield from self._of_upgrades(file, settings.our_groups(content))

    def _of_upgrades(self, file: str, groups: dict[str, list[Json]]) -> Iterator[Diagnosis]:
        wanted = registration.entries(self._host_name, Origin.SHARED)
        if new := [name for name in wanted if name not in groups]:
            yield note(f"`init` would add events to {file}: {', '.join(new)}", self._run_init)
        present = [name for name in wanted if name in groups]
        if old := [name for name in present if _shape(groups[name][0]) != _shape(wanted[name])]:
            yield note(f"`init` would update hooks in {file}: {', '.join(old)}", self._run_init)

    def _of_program(self, commands: dict[str, str]) -> Iterator[Diagnosis]:
        # The prompt's command starts with the program, where a claim's starts with shell code.
        name = next(name for name, its in self._host.EVENTS.items() if its is Moment.PROMPT)
        program = shlex.split(commands[name])[0]
        if shutil.which(program):
            return
        if "/" in program:
            yield problem(f"the registered interpreter is gone: {program}", self._run_init)
        else:
            yield problem(f"this is not on PATH: {program}", "add its folder to PATH")

    def _of_timeout(self, name: str, hook: Json) -> Iterator[Diagnosis]:
        told = registration.seconds_in(self._host.command_of(hook))
        allowed = self._host.seconds_of(hook)
        subject = f"the host's timeout for {name}"
        if allowed < told:
            text = f"{subject} is {allowed:g} s, and a late hook lets the work through"
            yield problem(text, self._run_init)
        for contract in self._contracts.values():
            if contract.timeout > min(told, allowed) - limits.REPLY_SECONDS:
                yield problem(f"{subject} is shorter than that of {contract.id}", self._run_init)
                break

    def _proof(self, commands: dict[str, str]) -> Diagnosis:
        """A broken gate blocks too, so the receipts must show a real verdict."""
        with tempfile.TemporaryDirectory(prefix="outcome-gate-doctor-") as folder:
            rehearsal = Rehearsal(folder, self._host_name, commands)
            rehearsal.write("contracts/probe.yaml", _PROBE)
            try:
                rehearsal.prompt(_SESSION, _PROBE_TAG)
                moments = [its for its in _PROBED_CLAIMS if hosts.reports(self._host_name, its)]
                false_claims = [rehearsal.claim(moment, _SESSION, _PROBE_TAG) for moment in moments]
                rehearsal.write("result.txt", "real")
                true_claim = rehearsal.claim(Moment.STOP, _SESSION)
            except subprocess.TimeoutExpired:
                return problem("the registered command hangs", self._run_init)
            states = rehearsal.states()
        answered_well = all(map(self._blocks, false_claims)) and not self._blocks(true_claim)
        judged_well = states == [State.MISSING] * len(false_claims) + [State.VERIFIED]
        if answered_well and judged_well:
            proven = "the registered command blocked a false claim and passed its repair"
            return ok(f"{self._host.TITLE}: {proven}")
        failed_at_repair = states[:1] == [State.MISSING] and self._blocks(true_claim)
        said = _words_of(true_claim if failed_at_repair else false_claims[0])
        text = f"the registered command does not judge a claim. It said: {said}"
        return problem(text, self._run_init)

    def _blocks(self, answer: Answer) -> bool:
        return b'"block"' in answer.stdout and answer.returncode == self._host.BLOCK_STATUS


def _has_plugin(by_file: dict[str, Json]) -> bool:
    """The last file that speaks of it decides."""
    is_enabled = False
    for content in by_file.values():
        for switch in switches.in_settings(content):
            if "enabledPlugins" in switch:
                is_enabled = switch.startswith(switches.ON)
    return is_enabled


def _shape(group: Json) -> tuple[object, set[str]]:
    """Its matcher and its hook's keys. The command and the timeout differ between projects."""
    hook = next(filter(switches.is_ours, settings.hooks_in(group)))
    return group.get("matcher"), set(hook)


def _has_repeats(hooks: _Hooks) -> bool:
    return any(len(listed) > 1 for listed in hooks.values())


def _words_of(answer: Answer) -> str:
    said = (answer.stderr or answer.stdout).decode(errors="replace")
    before_advice, _, _ = said.partition("\nNext:")
    return before_advice.strip()[-_SHOWN_CHARACTERS:] or "nothing"
