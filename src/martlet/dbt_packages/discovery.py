"""Finds a project's metrics calls by having dbt parse it, which also catches loops and variables."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from martlet.core.dbt_inputs import PROJECT_FILE
from martlet.core.errors import InputError, scratch_failed
from martlet.core.files import write_text
from martlet.dbt_packages.dbt_project import PACKAGE_LISTS, DbtProject
from martlet.dbt_packages.metrics import MARK, Call
from martlet.dbt_packages.package import FOLDER, Files, as_yaml
from martlet.observe.target.process import find_program

_INSTALLED = "martlet_installed"


def find_calls(
    project: DbtProject, files: Files, program: Sequence[str], runs: Sequence[Sequence[str]]
) -> list[Call]:
    """Parse a copy that has `files`, once for each of dbt's options in `runs`. The project is not touched."""
    calls = {}
    with ExitStack() as stack:
        # Deep enough for search paths such as ../macros to stay in the scratch folder.
        depth = max(Path(folder).parts.count("..") for folder in project.search_paths())
        try:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="martlet-dbt-"))
            copy = Path(scratch, *["martlet_copy"] * depth)
            copy.mkdir(parents=True, exist_ok=True)
            _mirror(project, files, copy)
        except OSError as error:
            raise scratch_failed(error) from None
        for options in runs:
            for line in _parse(project, copy, program, options).splitlines():
                if MARK in line:
                    key, origin, request = json.loads(line.partition(MARK)[2])
                    calls[key] = Call(key, origin, *json.loads(request))
    return list(calls.values())


def _mirror(project: DbtProject, files: Files, copy: Path) -> None:
    own = {name.replace(f"{FOLDER}/", f"{_INSTALLED}/", 1): text for name, text in files.items()}
    paths = {key: folders for key, folders in project.paths.items() if project.config.get(key)}
    own[PROJECT_FILE] = as_yaml(project.config | paths | {"packages-install-path": _INSTALLED})
    for name, text in own.items():
        if name not in PACKAGE_LISTS:
            write_text(copy / name, text)
    _link(project.folder, copy, {*PACKAGE_LISTS, "package-lock.yml", "target", "logs"})
    for folder in project.search_paths():
        if Path(folder).parts[:1] == ("..",) and (project.folder / folder).is_dir():
            _link_files(project.folder / folder, copy / folder)
    for package in project.installed():
        if not (copy / _INSTALLED / package.name).exists():
            (copy / _INSTALLED / package.name).symlink_to(package.absolute())
    # dbt loads whatever is installed, and asks for `dbt deps` unless it counts as many as are listed.
    names = {path.stem for path in (copy / _INSTALLED).iterdir() if not path.name.startswith("__")}
    listed = [{"local": f"{_INSTALLED}/{number}"} for number in range(len(names))]
    write_text(copy / PACKAGE_LISTS[0], as_yaml({"packages": listed}))


def _link(folder: Path, copy: Path, left_out: set[str]) -> None:
    for path in folder.iterdir():
        place = copy / path.name
        if path.name in left_out or place.is_file():
            continue
        if place.is_dir():
            _link_files(path, place)
        else:
            place.symlink_to(path.absolute())


def _link_files(folder: Path, place: Path) -> None:
    """dbt follows a link to a folder only at the top of a search path."""
    shutil.copytree(folder, place, dirs_exist_ok=True, copy_function=_link_if_absent)


def _link_if_absent(source: str, place: str) -> None:
    if not Path(place).exists():
        Path(place).symlink_to(Path(source).absolute())


def _parse(project: DbtProject, copy: Path, program: Sequence[str], options: Sequence[str]) -> str:
    found = find_program(program[0], project.environ)
    if not found:
        raise InputError(
            f'Finding the metrics calls takes dbt, and there is no "{program[0]}". Set "observe.dbt".'
        )
    places = [
        "--project-dir",
        str(copy),
        "--target-path",
        str(copy / "target"),
        "--log-path",
        str(copy / "logs"),
    ]
    quiet = ["--quiet", "--print", "--no-use-colors", "--log-format", "text", "--log-level-file", "none"]
    command = [
        found,
        *program[1:],
        "parse",
        "--no-partial-parse",
        "--no-write-json",
        *quiet,
        *places,
        *options,
    ]
    environ: Mapping[str, str] = {**project.environ, "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        command, cwd=project.folder, env=environ, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        said = [
            line for line in (done.stdout + done.stderr).splitlines() if line.strip() and MARK not in line
        ]
        text = "\n".join(said[-20:]).replace(str(copy), str(project.folder))
        raise InputError(
            f"dbt cannot parse the project, so nothing was written:\n{text}\n"
            "Mend that, or run `dbt deps` if a package is missing."
        )
    return done.stdout
