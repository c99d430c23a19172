"""The product as users install it, outside the checkout."""

import json
import os
import shutil
import sys
import zipfile

import pytest
from support.harness import BIN, REPOSITORY, Project

pytestmark = pytest.mark.slow
SHIPPED = ("src", "hooks", "pyproject.toml", "README.md", "install.sh", "LICENSE")
DEMO = "Status alone accepts 6. The contract verifies 2 and names 4 different causes."


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "a checkout"
    copy.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy)(
            REPOSITORY / name, copy / name
        )
    return copy


@pytest.fixture
def newcomer(tmp_path):
    """A user with no outcome-gate on PATH, who can reach the package index."""
    user = Project(tmp_path, "it's a projéct", init=False)
    network = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("PIP_", "UV_", "SSL_"))
    }
    network |= {
        name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")
    }
    user.env |= {
        **network,
        "PATH": f"{user.home}/.local/bin:/usr/bin:/bin",
        "PYTHON": sys._base_executable,
    }
    return user


def assert_blocks(user):
    user.hooks = json.loads(user.settings.read_text())["hooks"]
    user.contract()
    user.prompt()
    assert user.verdict() == "missing not_found"


def test_install_sh_installs_upgrades_survives_a_failure_and_uninstalls(newcomer, source):
    installer = source / "install.sh"
    assert DEMO in newcomer.run([installer, "--demo"]).stdout
    assert newcomer.run(["outcome-gate", "init"]).returncode == 0
    settings = newcomer.settings.read_bytes()
    assert_blocks(newcomer)

    version = source / "src/outcome_gate/__init__.py"
    version.write_text(version.read_text().replace('__version__ = "', '__version__ = "9'))
    assert newcomer.run([installer, newcomer.root]).returncode == 0
    assert newcomer.sh("outcome-gate --version").startswith("outcome-gate 9")
    assert newcomer.settings.read_bytes() == settings

    (source / "src/outcome_gate/rules/policy.py").write_text("broken(")
    assert "any earlier one is unchanged" in newcomer.run([installer, newcomer.root]).stderr
    assert_blocks(newcomer)

    assert newcomer.run([installer, "--uninstall"]).returncode == 0
    assert not newcomer.settings.exists()
    assert not [
        *newcomer.home.glob(".local/bin/*"),
        *newcomer.home.glob(".local/share/outcome-gate"),
    ]


def test_a_missing_extra_is_unverified_with_the_command_that_installs_it(newcomer, source, serve):
    newcomer.run([source / "install.sh", newcomer.root])
    newcomer.hooks = json.loads(newcomer.settings.read_text())["hooks"]
    page = f"{{url: '{serve({'/': (200, {}, b'x')}).url}', browser: {{text: x}}}}"
    newcomer.contract(
        f"artifacts:\n  a: {page}\n  b: {{sql: SELECT 1, database: 'postgresql:///a', equals: 1}}"
    )
    assert newcomer.verdict() == "unverified extra_missing"
    for extra in ("browser", "postgres"):
        assert f"OUTCOME_GATE_EXTRAS={extra} ./install.sh" in newcomer.reply.reason


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_package_is_complete_without_the_checkout(newcomer, source, tmp_path, installer, origin):
    uv, checkout = f"{BIN}/uv --system-certs --quiet", tmp_path / "repository"
    source.rename(checkout)
    if origin == "wheel":
        newcomer.sh(f"{uv} build --python $PYTHON --wheel -o {tmp_path} {checkout}")
        (package,) = tmp_path.glob("*.whl")
        assert {
            name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(package).namelist()
        } == {"outcome_gate"}
    else:
        newcomer.sh(f"cd {checkout}; git init -q; git add -A; git commit -qm x")
        package = f"git+file://{checkout}"
    if installer == "uv":
        newcomer.sh(f"{uv} tool install --python $PYTHON {package}")
    else:
        newcomer.sh(f"$PYTHON -m venv ~/.local; ~/.local/bin/pip install --quiet {package}")
    shutil.rmtree(checkout)
    assert DEMO in newcomer.sh(
        "outcome-gate demo; outcome-gate init; outcome-gate new a; outcome-gate doctor"
    )
    assert_blocks(newcomer)
    newcomer.sh("outcome-gate report --html page.html")


def test_hooks_name_the_link_even_if_the_interpreter_resolves_it(newcomer, source):
    assert newcomer.run([source / "install.sh"]).returncode == 0
    by_link = newcomer.settings.read_text()
    newcomer.settings.unlink()
    # A macOS framework Python resolves its folder, and takes itself to be in the link's target.
    resolved = (newcomer.home / ".local/share/outcome-gate/current").resolve() / "bin/python"
    assert newcomer.run([resolved, "-I", "-m", "outcome_gate", "init"]).returncode == 0
    assert newcomer.settings.read_text() == by_link
    assert "outcome-gate/current/bin/python" in by_link
    assert_blocks(newcomer)
