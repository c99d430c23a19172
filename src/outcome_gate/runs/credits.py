"""New evidence is credited once in a conversation: to the first piece of work that shows it."""

from __future__ import annotations

from outcome_gate.rules import limits, roles
from outcome_gate.rules.facts import Evidence
from outcome_gate.rules.roles import Credit, Role
from outcome_gate.rules.run import Run
from outcome_gate.runs import run_store
from outcome_gate.system import store


def role_of(run: Run, work: str | None, evidence: Evidence) -> Role:
    own = dict.fromkeys(roles.new_evidence(run, evidence), Credit(run=run.id, work=work))
    folder = run_store.conversation_of(run)
    if not own or not folder:
        return roles.after_check(run, work, evidence, own)
    with store.locked(f"{folder}/credits.lock"):
        file = f"{folder}/credits.json"
        stored = store.recall(file).get("credits", {})
        earlier = {key: Credit(**credit) for key, credit in stored.items()}
        credits = earlier | {key: credit for key, credit in own.items() if key not in earlier}
        if credits != earlier:
            store.write(file, {"credits": dict(list(credits.items())[-limits.CREDITS :])})
    return roles.after_check(run, work, evidence, credits)
