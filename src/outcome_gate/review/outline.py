"""The report's wording, once for the terminal, Markdown and the page."""

from __future__ import annotations

from typing import NamedTuple

from outcome_gate.review import causes, items
from outcome_gate.review.figures import Figures, RunsByState
from outcome_gate.review.items import Item
from outcome_gate.rules import jobs
from outcome_gate.rules.states import State
from outcome_gate.rules.text import plural

_SHOWN_ID = 8
_TO_THE_MINUTE = len("2000-01-01T00:00")


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


class Section(NamedTuple):
    title: str
    items: list[Item]


def alarms(figures: Figures) -> list[str]:
    """What stands before all else."""
    failures = [
        f"The audit failed, so do not trust this report. "
        f"{failure['log']}: line {failure['line']}: {failure['problem']}."
        for failure in figures["audit"]["failures"]
    ]
    return failures + list(map(jobs.in_words, figures["overdue"]))


def headline(figures: Figures) -> list[str]:
    coverage = figures["coverage"]
    return [
        f"Verified {_share(figures['verified'], figures['expected'])}",
        f"Coverage {_share(coverage['runs'], coverage['total'])}",
    ]


def scope(figures: Figures) -> str:
    bounds = {"from": figures["since"], "until": figures["until"]}
    period = " ".join(f"{word} {when(time)}" for word, time in bounds.items() if time)
    contract = f", contract {figures['contract']}" if figures["contract"] else ""
    made = when(figures["generated_at"])
    return f"{figures['project']}{contract}, {period or 'all receipts'}. Made {made} UTC."


def outside(figures: Figures) -> list[str]:
    left_out = figures["outside"]
    if not any(left_out.values()):
        return []
    return [
        f"Outside this report: {plural(left_out['runs'], 'run')}, "
        f"with {left_out['needs_person']:,} for a person, "
        f"and {plural(left_out['never_checked'], 'piece')} of work never checked."
    ]


def for_a_person(figures: Figures) -> Section:
    return _section("Needs a person", figures["needs_person"], figures["for_a_person"])


def other_work(figures: Figures) -> list[Section]:
    sections = [
        _section("Never checked", figures["never_checked"], figures["unchecked_work"]),
        _section("Deliveries", figures["expected"], figures["deliveries"]),
    ]
    return [section for section in sections if section.items]


def name(item: Item) -> str:
    """Its title, or what stands for one that is private or lost."""
    if "work" in item and item["work"]["title"]:
        return " ".join(item["work"]["title"].split())
    if item["role"]:
        return f"Run {item['run_id']}"
    return f"Work {item['work_id'][:_SHOWN_ID]}" if item["work_id"] else "A task"


def check(item: Item) -> str:
    contract = item["contract"] or ("(unknown tag)" if item["run_id"] else "no contract")
    return f"{contract}, a guard" if item["role"] == "guard" else contract


def standing(item: Item) -> str:
    return f"{items.state_in_words(item)} ({check(item)}), {when(item['started_at'])}"


def details(item: Item) -> dict[str, str]:
    return items.details(item["work"]) if "work" in item else {}


def when(time: str) -> str:
    return time[:_TO_THE_MINUTE].replace("T", " ")


def remarks(figures: Figures) -> list[str]:
    lines = []
    if not figures["expected"]:
        lines.append("No delivery is recorded, so nothing is known to have been delivered.")
    if figures["expected"] or figures["guards"]["total"]:
        lines.append(_false_completions(figures))
    if figures["expected"]:
        lines += [_repairs(figures), _choosers(figures)]
    if figures["guards"]["total"]:
        lines.append(_guards(figures))
    existence_only = figures["verified_by_existence_only"]
    counts = {
        "Verified by a contract that checks only that a file exists": existence_only,
        "Runs with a disclosure": figures["runs_with_disclosures"],
        "Tasks completed with no contract": figures["tasks_without_contract"],
        "Work with nothing to deliver, outside coverage": figures["nothing_to_deliver"],
    }
    lines += [f"{label}: {count:,}." for label, count in counts.items() if count]
    return [*lines, *cautions(figures)]


def cautions(figures: Figures) -> list[str]:
    faults = figures["gate_faults"]
    lines = [f"Times the gate failed, or its hooks were removed: {faults:,}."] if faults else []
    return [*lines, *figures["warnings"]]


def tables(figures: Figures) -> list[Table]:
    every_table = [
        _by_state("By contract", ["Contract", "Verified"], figures["contracts"]),
        _by_state("By validator version", ["Validator", "Verified"], figures["validators"]),
        _by_state("Guards", ["Contract", "Held"], figures["guards"]["contracts"]),
    ]
    return [table for table in every_table if table.rows]


def _section(title: str, total: int, listed: list[Item]) -> Section:
    part = f" (the latest {len(listed)})" if total > len(listed) else ""
    return Section(f"{title}: {total:,}{part}", listed)


def _share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    if not whole:
        return "0/0"
    return f"{part}/{whole} ({100 * part // whole}%)"


def _false_completions(figures: Figures) -> str:
    caught = figures["false_completions"]
    if not caught:
        return "False completions caught: 0."
    runs = plural(figures["runs_with_false_completions"], "run")
    return f"False completions caught: {caught:,}, in {runs}."


def _repairs(figures: Figures) -> str:
    first_time = figures["verified_first_time"]
    after_repair = figures["verified_after_repair"]
    return f"Verified first time: {first_time:,}. After repair: {after_repair:,}."


def _choosers(figures: Figures) -> str:
    yours, agents = (
        f"{share['verified']}/{share['expected']}" for share in figures["chosen_by"].values()
    )
    return f"Verified by your checks: {yours}. By checks that the agent chose: {agents}."


def _guards(figures: Figures) -> str:
    guards = figures["guards"]
    caught = plural(guards["false_completions"], "false completion")
    return (
        f"Guards held: {guards['held']}/{guards['total']}. They caught {caught}. "
        "A guard shows only that nothing broke."
    )


def _by_state(title: str, header: list[str], groups: dict[str, RunsByState]) -> Table:
    rows = []
    for group, counts in groups.items():
        verified = _share(counts.get(State.VERIFIED, 0), sum(counts.values()))
        others = [
            f"{count:,} {causes.of_state(state)}"
            for state, count in counts.items()
            if state != State.VERIFIED
        ]
        rows.append([group, verified, ", ".join(others)])
    return Table(title, [*header, "The other runs"], rows)
