"""One small project for each runner. A module here has a `STACK`."""

from collections.abc import Callable
from typing import NamedTuple


class Stack(NamedTuple):
    """Each edit is (path, old, new), as `support.shop.apply` takes it.

    The code has a function `total`, whose one test the edits are about, and another with a test.
    """

    files: dict[str, str]
    feature: list  # A new function, and a test that fails without it.
    new_test: str  # That test's name, as a user of this runner would write it.
    break_total: list
    complaint: list[str]  # Parts of the feedback: the test's name, the message, the file and line.
    break_loading: list  # The code no longer compiles or loads,
    loading_complaint: str  # and the feedback has this part of the error.
    delete: list
    skip: list
    weaken: list
    move: list  # The test gets another name, in another file.
    change_expectation: list  # `total` gives something else, and its test expects that.
    install: Callable = lambda project: None  # Links its toolchain into the project.
    by_text_only: bool = False  # Its old tests cannot be run on the new code.
