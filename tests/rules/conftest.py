import pytest


def pytest_itemcollected(item):
    """The rules do no I/O, so every test in this folder is quick."""
    item.add_marker(pytest.mark.quick)
