"""The Python API and the two SDK adapters."""

import asyncio
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import agents
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from support.client import bash, complete, create, drive
from support.harness import GOOD, NO_ROWS, TAG

import outcome_gate
from outcome_gate import openai_agents


@pytest.fixture(autouse=True)
def scratch_state(report, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(report.state.parent))


@pytest.mark.quick
def test_start_and_verify_leave_the_caller_as_it_was(report):
    before = (
        os.getcwd(),
        dict(os.environ),
        [signal.getsignal(number) for number in (signal.SIGALRM, signal.SIGTERM)],
    )
    run = outcome_gate.start("report", project=report.root)
    assert "out/report.json" in run.briefing
    result = outcome_gate.verify(run)
    assert (bool(result), result.state, result.repairable) == (False, "missing", True)
    assert result.findings == (
        outcome_gate.Finding(
            "report", "missing", "not_found", "the file out/report.json", "it does not exist"
        ),
    )
    report.write("out/report.json", GOOD)
    assert outcome_gate.verify(run.id).verified
    assert before == (
        os.getcwd(),
        dict(os.environ),
        [signal.getsignal(n) for n in (signal.SIGALRM, signal.SIGTERM)],
    )
    with pytest.raises(outcome_gate.BadInput, match="no contract is named 'absent'"):
        outcome_gate.start("absent", project=report.root)


@pytest.mark.quick
def test_the_context_manager_raises_unless_verified(report):
    with (
        pytest.raises(outcome_gate.NotVerified, match="report is missing"),
        outcome_gate.Gate("report", project=report.root),
    ):
        pass
    with pytest.raises(ZeroDivisionError), outcome_gate.Gate("report", project=report.root):
        report.write("out/report.json", GOOD) and 1 / 0
    assert report.states() == ["missing", "uncertain"]


def test_it_works_from_threads_and_async_code(report):
    report.artifact("{file: 'out/${n}', contains: x}", "params: [n]")

    def in_thread(n):
        with outcome_gate.Gate("report", {"n": n}, project=report.root) as gate:
            report.write(f"out/{n}", "x")
        return gate.result.state

    async def in_task(n):
        async with outcome_gate.Gate("report", {"n": n}, project=report.root) as gate:
            report.write(f"out/{n}", "x")
        return gate.result.state

    async def tasks():
        return await asyncio.gather(*map(in_task, range(4, 8)))

    with ThreadPoolExecutor(5) as pool:
        in_loop = pool.submit(asyncio.run, tasks())
        assert [*pool.map(in_thread, range(4)), *in_loop.result()] == ["verified"] * 8
    assert report.cli("audit").returncode == 0


@pytest.fixture
def spans():
    class Collector(agents.TracingProcessor):
        def on_span_end(self, span):
            found.append(span.export())

        def ignore(self, *_):
            pass

        on_trace_start = on_trace_end = on_span_start = shutdown = force_flush = ignore

    found = []
    agents.set_trace_processors([Collector()])
    return found


def writer(project, *steps):
    @agents.function_tool
    def write(text: str) -> str:
        project.write("out/report.json", text)
        return "written"

    replies = [
        [function_call("write", {"text": s}, call_id=f"c{n}") if s else assistant_message("done")]
        for n, s in enumerate(steps)
    ]
    return agents.Agent(name="writer", model=ScriptedModel(replies), tools=[write])


@pytest.mark.parametrize("with_session", [False, True])
def test_an_openai_agent_repairs_after_a_handoff(report, spans, with_session):
    second = writer(report, NO_ROWS, None, GOOD, None)
    first = agents.Agent(
        name="first",
        model=ScriptedModel([[function_call("transfer_to_writer", {}, call_id="h")]]),
        handoffs=[second],
    )
    options = {"session": agents.SQLiteSession("a")} if with_session else {}
    delivered = openai_agents.run_sync(
        first, "REQUEST", contract="report", project=report.root, **options
    )
    assert (delivered.result.state, delivered.agent_result.final_output) == ("verified", "done")
    heard = str(second.model.calls[2].input)
    assert (heard.count("REQUEST"), "at /rows" in heard) == (1, True)
    ours = [
        span["span_data"]["data"]
        for span in spans
        if span["span_data"].get("name") == "outcome_gate.verify"
    ]
    assert [data["state"] for data in ours] == ["validator_failed", "verified"]
    assert ours[0].keys() == {"contract", "run_id", "state", "reason"}
    assert len({span["trace_id"] for span in spans}) == 1


@pytest.mark.usefixtures("spans")
def test_an_openai_agent_that_never_repairs_raises(report):
    with pytest.raises(openai_agents.NotDelivered) as raised:
        openai_agents.run_sync(
            writer(report, *[None] * 4), "go", contract="report", project=report.root
        )
    assert raised.value.agent_result.final_output == "done"
    assert report.states() == ["missing"] * 3 + ["needs_human"]


SDK_SCRIPT = """
import asyncio
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient
from outcome_gate import claude_agent

async def main():
    options = ClaudeAgentOptions(
        hooks=claude_agent.hooks({}), env=claude_agent.ENV, allowed_tools=["Bash"]
    )
    async with ClaudeSDKClient(options) as client:
        await client.query("go")
        async for _ in client.receive_response():
            pass

asyncio.run(main())
"""
SDK_STEPS = [
    create(TAG),
    complete(),
    bash(f"mkdir out; echo '{GOOD}' > out/report.json"),
    complete(),
]


@pytest.mark.slow
@pytest.mark.parametrize("with_settings", [False, True])
def test_the_claude_sdk_is_gated_once(report, with_settings):
    if not with_settings:
        report.cli("uninstall")
    session = drive(report, [sys.executable, "-c", SDK_SCRIPT.format("")], SDK_STEPS)
    assert session.tasks == {"1": "completed"}, session.output
    assert report.states() == ["missing", "verified", "verified"]


@pytest.mark.slow
def test_an_exception_in_the_claude_sdks_hook_blocks(report):
    report.cli("uninstall")
    session = drive(report, [sys.executable, "-c", SDK_SCRIPT.format("env={'A': None}")], SDK_STEPS)
    assert session.tasks == {"1": "pending"}
    assert sum("the gate failed: TypeError" in message for message in session.heard) == 3
