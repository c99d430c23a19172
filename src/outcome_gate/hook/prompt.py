"""A user's prompt starts a turn."""

from __future__ import annotations

import os

from outcome_gate.hosts import switches
from outcome_gate.rules import binding
from outcome_gate.rules.errors import BadInput
from outcome_gate.runs import run_store as runs
from outcome_gate.runs import turns
from outcome_gate.system import store
from outcome_gate.workspace import git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.hook.conversation import Conversation
    from outcome_gate.rules.model import Reply, Run, Turn

SHOWN = 5


def begin(conversation: Conversation, queued: bool) -> Reply:
    """A `queued` prompt was typed while the agent worked, and adds to that work."""
    event, state, place = conversation.event, conversation.state, conversation.place
    text = event["text"] if event["moment"] == "prompt" else ""
    state["left"] = [run["id"] for run in conversation.recent() if is_unfinished(run)] or state[
        "left"
    ]
    notices, carried = apply_decision(conversation, text)
    if queued:
        carried += [run["id"] for run in conversation.recent() if run["status"] == "active"]
    previous = conversation.stored_turn(state["home"]) if state["home"] else None
    ended, wrote = state["ended"], conversation.wrote
    branch = git.branch(place["tree"]) if place else None
    same_branch = queued or branch == state["branch"]
    notices += retire_runs(conversation, carried, same_branch)
    conversation.next_turn()
    if not queued:
        store.remove(f"{conversation.folder}/wrote")
    state["branch"] = branch
    state["switches"] = (
        switches.record(place["project"]) if place and event["host"] == "claude" else {}
    )
    bound = runs.joined()
    for joined in bound:
        with runs.editing(joined["id"]) as run:
            run["tallies"] = {}
    if place:
        requests = [*binding.tagged(text), *conversation.standing_requests()]
        turn = turns.begin(place, requests, state["turn"])
        if previous and previous["place"] == place:
            notices += report_edits(previous, turn, ended) if wrote else []
            turn = turns.continued(turn, previous) if not ended and same_branch else turn
        conversation.keep_turn(turn)
        notices += turns.problems(turn)[:SHOWN]
        for name, params in requests:
            bound += conversation.bind_named(name, params)
        for contract in turn["contracts"].values():
            if text and binding.matches(contract["when"]["prompt"], text):
                bound += conversation.bind(turn, contract, None, by_chance=True)
    bound += [conversation.resume(run_id) for run_id in carried]
    return reply(bound, notices)


def reply(bound: list[Run], notices: list[str]) -> Reply:
    if not bound and not notices:
        return {}
    from outcome_gate.rules import feedback

    told = [
        (run, runs.basis_of(run["id"])["contract"])
        for run in {run["id"]: run for run in bound}.values()
    ]
    problems = (
        contract["problem"] or binding.params_problem(contract, run["params"])
        for run, contract in told
    )
    notice = "\n".join(
        f"outcome-gate: {text}" for text in dict.fromkeys([*notices, *problems]) if text
    )
    return {"context": feedback.briefing(told), "notice": notice}


def is_unfinished(run: Run) -> bool:
    return runs.is_open(run) and run["state"] != "verified"


def apply_decision(conversation: Conversation, text: str) -> tuple[list[str], list[str]]:
    """What to tell the user of their `[approve]` or `[waive]`, and the approved runs."""
    event = conversation.event
    if not (decision := binding.decision(text)):
        return [], []
    word, named = decision
    if text.strip()[:200] in conversation.state["scheduled"] or os.environ.get(runs.JOIN):
        return [f"[{word}] was ignored, since no person typed this prompt."], []
    from outcome_gate.runs import decisions

    notices, decided = [], []
    try:
        unfinished = filter(is_unfinished, map(runs.load, conversation.state["left"]))
        for run in [runs.load(runs.full_id(named))] if named else unfinished:
            if word == "waive":
                decisions.waive(run["id"], event["name"])
                notices.append(f"waived {run['contract']} (run {run['id']}). It is not verified.")
            elif named or run["pending"]:
                seen = "; ".join(
                    fact["seen"] for fact in decisions.approve(run["id"], event["name"])
                )
                notices.append(f"approved for {run['contract']} (run {run['id']}): {seen[:500]}")
                decided += [run["id"]] if run["session"] == event["session"] else []
    except BadInput as error:
        notices.append(str(error))
    return notices or [f"no run in this conversation has anything to {word}."], decided


def retire_runs(conversation: Conversation, carried: list[str], same_branch: bool) -> list[str]:
    """Only a waiting run stays active, so that unfinished work never blocks an unrelated request."""
    state, kept, notices = conversation.state, [], []
    for run_id in state["runs"]:
        with runs.editing(run_id) as run:
            if run["status"] == "active" and run["state"] == "verified":
                run["status"] = "closed"
            elif run["status"] == "active" and run["state"] != "waiting" and run_id not in carried:
                run["status"] = "dormant"
                if not run["by_chance"]:
                    again = f"Add [contract:{run['contract']}] to a prompt to gate it again"
                    notices.append(
                        f"{run['contract']} was left unverified by the interrupted turn. {again}."
                    )
        may_resume = (
            run["status"] == "dormant"
            and same_branch
            and (run["turn"] == state["turn"] or not state["typed"])
        )
        if run["status"] == "active" or may_resume:
            kept.append(run_id)
    state["runs"] = kept
    return notices


def report_edits(previous: Turn, turn: Turn, ended: float | None) -> list[str]:
    """An edit made after the agent stopped is the user's own."""
    edited = [
        os.path.relpath(path, turn["place"]["tree"])
        for path in turns.edited_pins(previous, turn)
        if not (ended and os.path.exists(path) and os.stat(path).st_ctime > ended)
    ]
    names = ", ".join(edited[:SHOWN]) + (
        f" and {len(edited) - SHOWN} more" if len(edited) > SHOWN else ""
    )
    return (
        [f"{names} changed during the last turn, perhaps by the agent. Review the change."]
        if edited
        else []
    )
