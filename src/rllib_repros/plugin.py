"""The pytest front: collects `FILE::bug` and `FILE::fixed` for the chosen cells."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from rllib_repros import paths
from rllib_repros.corpus import catalog
from rllib_repros.envs import matrix_file
from rllib_repros.errors import InputError
from rllib_repros.render import run_report
from rllib_repros.run import plan
from rllib_repros.run.options import Options
from rllib_repros.run.runner import NOT_ISOLATED, Runner

_RUNNER = pytest.StashKey[Runner]()
_MATRIX = pytest.StashKey[matrix_file.Matrix]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rllib-repros")
    group.addoption(
        "--cell",
        action="append",
        metavar="ID",
        help="A cell's id, or all, newest, own, cpu or cuda. Default: newest.",
    )
    group.addoption("--fresh", action="store_true", help="Reuse no result.")
    group.addoption("--variant-timeout", type=float, metavar="SECONDS", help="Default: 120.")


def _cells(config: pytest.Config) -> list[str]:
    return config.getoption("cell") or ["newest"]


def pytest_configure(config: pytest.Config) -> None:
    try:
        config.stash[_MATRIX] = matrix_file.load(paths.project(config.rootpath) / "matrix.toml")
        plan.in_matrix([], config.stash[_MATRIX], _cells(config))
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    options = Options(
        timeout=config.getoption("variant_timeout"),
        fresh=config.getoption("fresh"),
        torch_index=os.environ.get("RLLIB_REPROS_TORCH_INDEX"),
    )
    config.stash[_RUNNER] = runner = Runner(options)
    config.add_cleanup(runner.close)


def _is_repro(path: Path, config: pytest.Config) -> bool:
    if path.suffix != ".py" or path.name.startswith("_") or path.stem == "conftest":
        return False
    inside = path.is_relative_to(config.rootpath / "repros")
    return inside or b"\n# [tool.repro]" in path.read_bytes().partition(b'"""')[0]


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Any:
    """Replace pytest's own collector, which would import a repro that is named as an argument."""
    others = yield
    named = parent.session.isinitpath(file_path) or "repros" in file_path.parts
    if named and _is_repro(file_path, parent.config):
        return [ReproFile.from_parent(parent, path=file_path)]
    return others


class ReproFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            repro = catalog.load(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for task in plan.in_matrix([repro], self.config.stash[_MATRIX], _cells(self.config)):
            yield VariantItem.from_parent(self, name=f"{task.variant}[{task.cell.id}]", task=task)


class VariantItem(pytest.Item):
    def __init__(self, *, task: plan.Task, **node: Any) -> None:
        super().__init__(**node)
        self.task = task
        self.extra_keyword_matches.update([task.repro.header.kind, *task.repro.header.tags])

    def runtest(self) -> None:
        runner = self.config.stash[_RUNNER]
        result = runner.run(self.task)
        self.user_properties += [("outcome", result.outcome), ("cached", result.cached)]
        if result.outcome == "skipped":
            pytest.skip(result.detail)
        if not result.as_expected:
            pytest.fail(run_report.explain_result(result, ["matrix"]), pytrace=False)
        if result.outcome == "reproduced":
            pytest.xfail(result.describe())

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.task.repro.slug}::{self.name}"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Cell by cell, since a change of cell starts a new Ray."""
    items.sort(key=lambda item: item.task.cell.id if isinstance(item, VariantItem) else "")


def pytest_sessionfinish(session: pytest.Session) -> None:
    """A selection in which everything was skipped has shown nothing."""
    if not session.config.stash[_RUNNER].is_isolated():
        warnings.warn(NOT_ISOLATED, stacklevel=1)
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and session.exitstatus == pytest.ExitCode.OK:
        counted = {name for name, reports in reporter.stats.items() if reports}
        if "skipped" in counted and not counted & {"passed", "xfailed"}:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
