"""The manual, followed as written with a copy that is installed outside the checkout.

A `sh` or `python` block is run in the demo's folder. A `console` block needs something of the reader's own,
so its commands are only parsed.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from martlet.cli.main import martlet
from tests.product import settings_page

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = [page for page in PAGES if page.name != "CONTRIBUTING.md"]
# These exit with 1 when they find something, and the demo gives them something to find.
CHECKS = re.compile(r"martlet (observe check|ga4 check|doctor)")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def commands(page, language):
    lines = (line for block in blocks(page, language) for line in block.replace("\\\n", " ").splitlines())
    return [line.removeprefix("$ ") for line in lines if line.strip()]


def run(*command, codes=(0,), **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode in codes and "Traceback" not in done.stderr, f"{command}\n{done.stderr}"
    return done


def install(environment, *requirements):
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python", "install", "--quiet"]
    run(*pip, "--no-compile", "--constraint", ROOT / "constraints.txt", *requirements)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment with the wheel and no extras, and the options that run a command in its demo."""
    home = tmp_path_factory.mktemp("newcomer")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", home, ROOT)
    # The other tests need dbt, which keeps them on an older Python than most users have.
    run(shutil.which("python3.15") or sys.executable, "-m", "venv", "--without-pip", "env", cwd=home)
    install(home / "env", *home.glob("*.whl"))
    environ = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environ["PATH"] = f"{home / 'env' / 'bin'}:/usr/bin:/bin"
    run("martlet", "demo", cwd=home, env=environ)
    return home / "env", {"cwd": home / "martlet-demo", "env": environ}


@pytest.mark.parametrize(
    "page", [p for p in MANUAL if blocks(p, "(?:sh|python)")], ids=lambda page: page.stem
)
def test_examples_run(installed, page):
    _, in_demo = installed
    for command in commands(page, "sh"):
        run("sh", "-c", command, codes=(0, 1) if CHECKS.match(command) else (0,), **in_demo)
    run("python", "-c", "\n".join(blocks(page, "python")), **in_demo)


def test_a_missing_extra_is_named_and_a_git_install_brings_all(installed):
    environment, in_demo = installed
    assert "[serve]" in run("martlet", "serve", codes=(2,), **in_demo).stderr
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    install(environment, f"martlet[serve,alerts,avro] @ git+{ROOT.as_uri()}")
    run("python", "-c", "import apprise, fastavro, martlet.metrics.server", **in_demo)
    assert "Usage: bq-column-sizes" in run("bq-column-sizes", "--help", **in_demo).stdout


def parse(command, words):
    """Raise if the command line names an unknown command or option."""
    with command.make_context(command.name, list(words)) as context:
        if isinstance(command, click.Group) and (rest := [*context._protected_args, *context.args]):
            _, below, rest = command.resolve_command(context, rest)
            parse(below, rest)


def test_commands_that_need_the_readers_own_data_parse():
    lines = [line for page in MANUAL for line in commands(page, "console") if line.startswith("martlet ")]
    assert len(lines) > 10
    for line in lines:
        parse(martlet, shlex.split(re.split(r" [|>&]", line)[0], comments=True)[1:])


def test_every_command_is_documented():
    manual = " ".join(page.read_text() for page in MANUAL)
    for name, command in martlet.commands.items():
        below = [n for n, c in getattr(command, "commands", {}).items() if not c.hidden]
        for words in [f"{name} {inner}" for inner in below] or [f"martlet {name}"]:
            assert words in manual


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                    page.name
                )


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text() == settings_page.page(), (
        "run `python -m tests.product.settings_page`"
    )
