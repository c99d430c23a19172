"""Which functions are disclosed as new stubs."""

import pytest

from outcome_gate.kinds.tests.shortcuts import stubs

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("a.py", "def f(): pass", "f"),
        ("a.py", "async def f():\n  'Loads it.'\n  ...", "f"),
        ("a.py", "class A:\n  def f(self): raise NotImplementedError", "A.f"),
        ("a.py", "def f(): raise RuntimeError('not implemented yet')", "f"),
        ("a.py", "def f():\n  # TODO: ask the server\n  return []", "f"),
        ("a.js", "function f(a) { throw new Error('Not implemented'); }", "f"),
        ("a.ts", "export const f = async (a: A): Promise<B> => {\n// TODO\nreturn null }", "f"),
        ("a.go", 'package a\nfunc (s *S) F(a int) (int, error) { panic("not implemented") }', "F"),
        ("a.rs", "pub fn f<'a>(a: &'a str) -> u8 { todo!() }", "f"),
        ("a.rs", 'fn f() { unimplemented!("later"); }', "f"),
        ("A.java", "class A { @Override int f() { /* TODO */ return 0; } }", "f"),
    ],
)
def test_a_placeholder_is_disclosed_once(path, text, name):
    assert stubs.new_in({path: ("", text)}) == [f"{path}::{name}"]
    assert stubs.new_in({path: (text, text + "\n")}) == []
    assert stubs.new_in({path: (text, ""), f"moved/{path}": ("", text)}) == []


def test_an_emptied_function_is_disclosed():
    assert stubs.new_in({"a.py": ("def f(): return g()", "def f(): pass")}) == ["a.py::f"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.pyi", "def f(): ..."),
        ("a.py", "class A:\n  @abc.abstractmethod\n  def f(self): pass"),
        ("a.py", "class A(Protocol):\n  def f(self): ..."),
        ("a.py", "class A:\n  def f(self): raise NotImplementedError\nclass B(A): pass"),
        ("a.py", "@overload\ndef f(a: int): ..."),
        ("a.py", "class Failed(Exception): pass"),
        ("a.py", "@click.group()\ndef cli(): pass"),
        ("a.py", "def on_start(): pass"),
        ("a.py", "def flush():\n  pass  # Nothing is buffered."),
        ("a.py", "def f(): return 0"),
        ("a.py", "def f(a):\n  return a + 1  # TODO: round"),
        ("a.py", "def f(:"),
        ("a.js", "function noop() {}"),
        ("a.js", "function f(a) { if (g(a)) { throw new Error('not implemented') } return a }"),
        ("a.go", 'func F(a int) int {\n g()\n if h(a) { panic("not implemented") }\n return a }'),
    ],
)
def test_a_body_that_is_meant_is_no_stub(path, text):
    assert stubs.new_in({path: ("", text)}) == []
