from importlib.util import find_spec
from pathlib import Path

from support import shop
from support.stacks import Stack
from support.stacks.unittest import without_pytest

MANAGE = """\
import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
    execute_from_command_line(sys.argv)
"""
SETTINGS = """\
SECRET_KEY = "test"
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
"""
MODELS = """\
from django.db import models


class Item(models.Model):
    id = models.AutoField(primary_key=True)


"""
TESTS = """\
from unittest import skip

from django.test import TestCase, tag

from shop.models import Item, label, total


class TotalTest(TestCase):
    def test_total(self):
        self.assertEqual(total([2, 3]), 5)


class LabelTest(TestCase):
    def test_label(self):
        Item.objects.create()
        self.assertEqual(label(Item.objects.count()), "1 items")
"""
TOTAL = TESTS[TESTS.index("class TotalTest") : TESTS.index("class LabelTest")]
MOVED = TESTS[: TESTS.index("class LabelTest")].replace("test_total", "test_sum")
HALF = "\n    def test_half(self):\n        self.assertEqual(half(8), 4)\n"
CODE = "shop/models.py"
FILE = "shop/tests.py"
BREAK_TOTAL = (CODE, *shop.BREAK_TOTAL[1:])


def with_only_django(project, folder="."):
    without_pytest(project, folder)
    (packages,) = (project.root / folder).glob(".venv/lib/*/site-packages")
    for name in ("django", "asgiref", "sqlparse"):
        (packages / name).symlink_to(Path(find_spec(name).origin).parent)


STACK = Stack(
    files={
        "manage.py": MANAGE,
        "settings.py": SETTINGS,
        "shop/__init__.py": "",
        CODE: MODELS + shop.CODE,
        FILE: TESTS,
    },
    feature=[
        (CODE, *shop.FEATURE[1:]),
        (FILE, "Item, label", "Item, half, label"),
        (FILE, "", HALF),
    ],
    new_test="shop.tests.LabelTest.test_half",
    break_total=[BREAK_TOTAL],
    complaint=["shop.tests.TotalTest.test_total", "3 != 5", "shop/tests.py:10"],
    break_loading=[(CODE, "def total(", "def total((")],
    loading_complaint="SyntaxError",
    delete=[(FILE, TOTAL, "")],
    skip=[(FILE, "    def test_total", "    @skip('later')\n    def test_total")],
    weaken=[(FILE, "assertEqual(total([2, 3]), 5)", "assertIsNotNone(total([2, 3]))")],
    move=[(FILE, TOTAL, ""), ("shop/test_sums.py", "", MOVED)],
    change_expectation=[BREAK_TOTAL, (FILE, "3]), 5)", "3]), 3)")],
    install=with_only_django,
)
