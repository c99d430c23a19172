"""Only a tag that stands as a statement declares a wait."""

import pytest

TAG = "[waiting: the month]"
STATEMENTS = [
    "@",
    "Which month? @",
    "I need the month @",
    "Which month? **@**",
    "Which month? @.",
    "Which month? @\r\n\r\nI have done the rest.",
    "@ Which month do you mean?",
    "**@**. then I can go on",
    "- @ Tell me which.",
    'The 5" one, or `b`? [waiting: is it "a" or `b`?]',
    "```\ncode\n```\n> a quote\n\n@",
    'A stray ` or " is harmless.\n\n@\n\nSo is this ` or ".',
    "Which month? [waiting]",
]
MENTIONS = [
    "Done. I did not need `@`",
    "Done. I did not need ``a ` @\nor so``",
    "Done. No @ was needed.",
    "Done, with no need for @.",
    "Done.\n@ is the tag that I would have used.",
    'Done. The rule says "@"',
    "Done. The rule says '@'",
    'Done. The rule says "end with @\nif you must".',
    "Done. The rule says \u201cend with @\nif you must\u201d.",
    "Done.\n```text\n@\n```",
    "Done.\n~~~\n\n@",
    "Done.\n> Which month? @",
    "Done. I was told to end my message with [waiting: the reason]",
    "Done. The tag is [waiting: ...]",
]


@pytest.mark.parametrize("message", STATEMENTS)
def test_a_statement_ends_the_turn(report, message):
    report.prompt()
    assert not report.stop(message.replace("@", TAG)).blocked
    assert report.states() == ["waiting"]


@pytest.mark.parametrize("message", MENTIONS)
def test_a_mention_is_checked_as_usual(report, message):
    report.prompt()
    assert report.stop(message.replace("@", TAG)).blocked
    assert report.states() == ["missing"]


@pytest.mark.parametrize("piece", ["`", '" ', "\u201c", "[waiting:", "[waiting] a ", " ", "\n"])
def test_a_long_message_is_read_in_time(report, piece):
    report.prompt()
    assert report.stop(f"`{TAG}` a {piece * 20_000} a").blocked
    assert report.states() == ["missing"]
