"""What was written against release cfa0666, or stored with it, still works.

The samples in `fixtures/release_cfa0666/` were made by that release. Never regenerate them.
"""

import importlib
import inspect
import json
import re
import shutil
import subprocess
import sys

import pytest

from rllib_repros import old_names, paths
from rllib_repros.corpus import catalog
from rllib_repros.envs import folders, matrix_file
from rllib_repros.results import reports
from rllib_repros.results.measurements import Measurements
from rllib_repros.upstream.changes import WatchReport

SAMPLES = paths.bundled() / "fixtures/release_cfa0666"


def lines(name):
    return (SAMPLES / name).read_text().splitlines()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES / "project", tmp_path / "project"))
    return tmp_path / "project"


def test_python_names_import_and_take_the_same_arguments():
    for line in lines("python_names.txt"):
        name, *parameters = line.split()
        module, _, attributes = name.partition(":")
        found = importlib.import_module(f"rllib_repros.{module}")
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
        if parameters:
            today = inspect.signature(found).parameters
            names = [each for each in today if each not in ("self", "cls")]
            assert names[: len(parameters)] == parameters, name
            added = names[len(parameters) :]
            assert all(today[each].default is not inspect.Parameter.empty for each in added), name


def test_an_old_name_is_the_new_object_in_each_form_of_import():
    code = (
        "from rllib_repros import results, catalog\n"
        "from rllib_repros.runner import *\n"
        "import rllib_repros.reference.story as story\n"
        "from rllib_repros.results import verdict, reports\n"
        "from rllib_repros.run import options\n"
        "assert results.Report is reports.Report and Options is options.Options\n"
        "assert isinstance(story.read(catalog.select()[0]), story.Story)\n"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_nothing_of_ours_imports_a_module_that_is_gone():
    gone = []
    for name in old_names.MOVED:
        place = paths.PACKAGE / name.replace(".", "/")
        if not place.with_suffix(".py").exists() and not (place / "__init__.py").exists():
            gone.append(f"rllib_repros.{name}")
    code = (
        "import importlib, pkgutil, sys, rllib_repros as package\n"
        "for module in pkgutil.walk_packages(package.__path__, 'rllib_repros.'):\n"
        "    if not module.name.endswith(('__main__', 'probe.canary')):\n"
        "        importlib.import_module(module.name)\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert gone and not set(gone) & set(loaded)


def test_pages_runs_by_its_old_name():
    command = [sys.executable, "-m", "rllib_repros.reference.pages", "--help"]
    assert "--check" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("line", lines("commands.txt"), ids=lambda line: line.split()[0])
def test_commands_keep_their_flags(command, line):
    name, *flags = line.split()
    assert set(flags) <= set(re.findall(r"-[\w-]+", command(name, "--help").out))


def test_sessions_stay():
    listed = subprocess.check_output(
        [sys.executable, "-m", "nox", "-l"], cwd=paths.bundled(), text=True
    )
    assert set(lines("sessions.txt")) <= set(listed.split())


def test_slugs_stay():
    assert set(lines("slugs.txt")) <= {f"{r.topic}/{r.slug}" for r in catalog.select()}


def keys_of(value, prefix=""):
    found = set()
    if isinstance(value, list):
        for item in value:
            found |= keys_of(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            found |= {prefix + key, *keys_of(item, f"{prefix}{key}.")}
    return found


@pytest.mark.parametrize(
    ("words", "keys"), json.loads((SAMPLES / "json_keys.json").read_text()).items()
)
def test_a_stored_project_opens_and_json_keeps_its_keys(project, command, words, keys):
    ran = command(*words.split(), "--json", "-")
    assert ran.status == 0, ran.err
    assert set(keys.split()) <= keys_of(ran.json)


def test_site_addresses_stay(project, command):
    assert command("site", "out").status == 0
    assert all((project / "out" / address).is_file() for address in lines("site_addresses.txt"))


def test_measurements_are_current_and_save_unchanged(project):
    store = Measurements()
    for repro in catalog.select():
        assert store.of(repro).is_current(repro)
        store.save(repro, store.of(repro))
    store.save_index()
    for file in (project / "measurements").rglob("*.json"):
        assert file.read_bytes() == (SAMPLES / "project" / file.relative_to(project)).read_bytes()


def test_a_lock_still_names_the_environment_that_was_built_from_it(project):
    matrix = matrix_file.load()
    (entry,) = matrix.choose(["ray2.43.0"])
    assert folders.folder_of(matrix.cell(entry)).name == "ray2.43.0-68538c7015fa1cb9"


def test_reports_open_whole(command):
    shards = [SAMPLES / "shard1.json", SAMPLES / "shard2.json"]
    merged = command("merge", *shards, "--json", "-")
    assert merged.status == 0
    for result, shard in zip(merged.json["results"], shards, strict=True):
        assert json.loads(shard.read_text())["results"][0].items() <= result.items()
    assert reports.read_as(SAMPLES / "watch.json", WatchReport).changes[0].kind == "fixed upstream"
