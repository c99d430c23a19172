"""What the gate does at each moment of a conversation."""

from __future__ import annotations

import time

from outcome_gate import hosts
from outcome_gate.hook.conversation import held
from outcome_gate.hosts import switches
from outcome_gate.rules import binding
from outcome_gate.rules.errors import GateError
from outcome_gate.runs import holders
from outcome_gate.runs import run_store as runs
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.hook.conversation import Conversation
    from outcome_gate.rules.model import Event, Occasion, Outcome, Place, Reply, Run

NO_CONTRACT = (
    "outcome-gate: this project completes no task without a contract. Add [contract:ID] to the task's subject "
    "(known: {known}). If none fits, leave the task open and tell the user."
)
SWITCHED_OFF = (
    "outcome-gate: {change} during this turn, which would switch the gate off. New sessions will not be gated. "
    "Unless you meant that, undo it or run `outcome-gate init`."
)


def answer(event: Event, place: Place | None, folder: str) -> Reply:
    moment, lost = event["moment"], False
    with held(event, place, folder) as conversation:
        rest = _without_block(conversation)
        if rest == "":  # Our own block came back, so the turn goes on.
            moment = "notice"
        if conversation.is_new and moment != "prompt":
            from outcome_gate.hook.recovery import recover

            lost = recover(conversation)
        unannounced = conversation.is_unannounced and moment not in ("notice", "settings", "resume")
        queued = (
            event["prompt_id"] in conversation.state["prompts"] and not conversation.state["ended"]
        )
        if rest:  # The host joined another hook's block to ours. That adds to the same work.
            event["text"], queued = rest, True
        if not conversation.claim():
            return {}
        if moment == "notice":  # The turn goes on, though it let its copies go when it stopped.
            home = conversation.state["home"]
            if home and (turn := conversation.stored_turn(home)):
                conversation.hold_copies(turn)
            return {}
        if moment == "prompt" or unannounced:
            from outcome_gate.hook.prompt import begin

            # No tool that can write has run yet, so this is still the turn's start.
            opening = begin(conversation, queued)
            if moment == "prompt":
                return opening
        if moment == "tool":
            return {}
        if moment == "settings":
            return guard_settings(conversation)
        if moment == "resume":
            return briefing([run for run in conversation.recent() if run["status"] == "active"])
        due = due_at_stop(conversation) if moment == "stop" else bind_task(conversation)
    if moment in ("task_new", "task_seen"):
        return briefing([run for run in due if moment == "task_seen" and runs.is_open(run)])
    if lost:
        raise GateError(
            "the gate's state for this conversation was lost, and is now rebuilt from the log. Try again"
        )
    return stop(conversation, due) if moment == "stop" else complete_task(conversation, due)


def _without_block(conversation: Conversation) -> str | None:
    if not conversation.event["echo"]:
        return None
    from outcome_gate.hook.echo import without_block

    return without_block(conversation.event["text"], conversation.folder, conversation.state)


def bind_task(conversation: Conversation) -> list[Run]:
    from outcome_gate.hook.task import bind

    return bind(conversation)


def briefing(bound: list[Run]) -> Reply:
    if not bound:
        return {}
    from outcome_gate.rules import feedback

    return {
        "context": feedback.briefing([(run, runs.basis_of(run["id"])["contract"]) for run in bound])
    }


def verified(due: list[Run], occasion: Occasion) -> tuple[Reply, list[Outcome]]:
    if not due:
        return {}, []
    from outcome_gate.rules import feedback
    from outcome_gate.runs.verification import verify

    outcomes = [verify(run["id"], occasion) for run in due]
    if blocked := [outcome for outcome in outcomes if outcome["verdict"]["block"]]:
        return {
            "block": feedback.for_agent(blocked),
            "halt": any(o["verdict"]["halt"] for o in blocked),
        }, outcomes
    return {}, outcomes


def complete_task(conversation: Conversation, due: list[Run]) -> Reply:
    from outcome_gate.receipts import compose as receipts
    from outcome_gate.receipts import log

    event = conversation.event
    if not due:
        return complete_uncontracted(conversation)
    for run in (
        run for run in due if run["status"] == "waived" and project.is_project(run["project"])
    ):
        receipt = receipts.of_run(
            "outcome", event["name"], run, runs.basis_of(run["id"])["contract"], event["task"]
        )
        log.append(run["project"], receipt | receipts.verdict("unverified", "waived", block=False))
    occasion: Occasion = {"trigger": event["name"], "gate": "task", "deadline": event["deadline"]}
    occasion |= {"task": event["task"], "place": conversation.place}
    return verified([run for run in due if run["status"] != "waived"], occasion)[0]


def complete_uncontracted(conversation: Conversation) -> Reply:
    from outcome_gate.receipts import compose as receipts
    from outcome_gate.receipts import log

    event, turns = conversation.event, list(conversation.loaded.values())
    if not turns:
        return {}
    reply: Reply = {}
    if problem := next(
        (turn["config"]["problem"] for turn in turns if turn["config"]["problem"]), None
    ):
        raise GateError(problem)
    if any(turn["config"]["require_contract"] for turn in turns):
        known = ", ".join(list(turns[0]["contracts"])[:50]) or "none"
        reply = {"block": NO_CONTRACT.format(known=known), "halt": True}
    receipt = receipts.bare("outcome", event["name"], event["session"], event["task"])
    verdict = receipts.verdict("unverified", "no_contract", block=bool(reply))
    log.append(turns[0]["place"]["project"], receipt | verdict | {"artifacts": []})
    return reply


def due_at_stop(conversation: Conversation) -> list[Run]:
    """This turn's runs. After a tool that can write, also those carried over or already let go."""
    event, state, wrote = conversation.event, conversation.state, conversation.wrote
    if not state["started"]:  # No prompt was seen, so none could bind these.
        for name, params in conversation.standing_requests():
            conversation.bind_named(name, params)
    if wrote:
        from outcome_gate.hook.task import bind_changed

        bind_changed(conversation, but=[])
    due = runs.joined()
    for run in conversation.recent():
        active, current = run["status"] == "active", run["turn"] == state["turn"]
        if run["status"] != "waived" and ((active or current) if wrote else (active and current)):
            due.append(conversation.resume(run["id"]))
    state["scheduled"] = [
        text.strip()[:200] for text in event["scheduled"] if binding.decision(text)
    ]
    return due


def stop(conversation: Conversation, due: list[Run]) -> Reply:
    event = conversation.event
    wait = "declared_wait" if due and binding.declares_wait(hosts.last_message(event)) else None
    occasion: Occasion = {"trigger": event["name"], "gate": "stop", "deadline": event["deadline"]}
    occasion |= {"place": conversation.place, "wrote": conversation.wrote}
    occasion["wait"] = wait or ("background_agent" if event["busy"] else None)
    reply, outcomes = verified(due, occasion)
    notices = []
    for outcome in outcomes:
        if not outcome["verdict"]["block"] and outcome["verdict"]["state"] != "verified":
            from outcome_gate.rules import feedback

            notices.append(feedback.for_user(outcome))
    if not reply:
        with held(event, conversation.place, conversation.folder) as ending:
            ending.state["ended"] = time.time()
            if ending.place and ending.state["runs"]:  # Only a run that may resume needs it.
                from outcome_gate.workspace import git

                ending.state["branch"] = git.branch(ending.place["tree"])
        if not event["busy"]:
            holders.release(holders.of_conversation(conversation.folder))
        if conversation.wrote and (change := switches.weakening(conversation.state["switches"])):
            notices.append(SWITCHED_OFF.format(change=change))
            record_switch(conversation, block=False)
    return {**reply, "notice": "\n".join(notices)}


def guard_settings(conversation: Conversation) -> Reply:
    """Refusing the change keeps the old hooks until the client exits. Between turns it is the user's own."""
    at_work = not conversation.state["ended"] or any(
        run["status"] == "active" for run in conversation.recent()
    )
    if not at_work or not (change := switches.weakening(conversation.state["switches"])):
        return {}
    record_switch(conversation, block=True)
    return {"block": SWITCHED_OFF.format(change=change)}


def record_switch(conversation: Conversation, block: bool) -> None:
    from contextlib import suppress

    from outcome_gate.receipts import compose as receipts
    from outcome_gate.receipts import log

    event, home = conversation.event, conversation.state["home"]
    receipt = receipts.bare("outcome", event["name"], event["session"])
    with suppress(GateError):  # The reply matters more here than its receipt.
        if home:
            log.append(
                home["project"], receipt | receipts.verdict("unverified", "hooks_removed", block)
            )
