"""Real uv against local indexes of tiny wheels."""

import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from rllib_repros.envs import build, cleanup, disk, folders, uv_command
from rllib_repros.envs.cells import Cell, Pin
from rllib_repros.errors import SetupError
from rllib_repros.run import plan, schedule
from rllib_repros.run.options import Options
from tests import samples
from tests.process.test_contained import wait_until

CELL = Cell("tiny", samples.PYTHON, (Pin("torch", "1.0", 1000), Pin("nvidia-blas", "1.0", 1000)))


@pytest.fixture(autouse=True)
def wheels(index):
    for name, version in [("torch", "1.0"), ("torch", "2.0"), ("nvidia-blas", "1.0")]:
        samples.wheel(index, name, version)


def built(cell=CELL, torch_index=None):
    environment = build.prepare(cell, torch_index)
    environment.release()
    return environment


def torch_in(environment):
    command = [environment.interpreter.executable, "-c", "import torch; print(torch.version)"]
    return subprocess.check_output(command, text=True).strip()


def test_built_once_and_again_for_a_changed_lock():
    assert disk.to_download([CELL, CELL]) == 2000
    (built().folder / "mark").touch()
    assert (built().folder / "mark").exists()
    newer = replace(CELL, pins=(Pin("torch", "2.0", 7), CELL.pins[1]))
    assert disk.to_download([CELL, newer]) == 7
    assert torch_in(built(newer)) == "2.0"


def test_cells_built_at_once_download_their_torch_once(index, monkeypatch):
    class Slow(SimpleHTTPRequestHandler):
        def send_header(self, name, value):
            if name != "Last-Modified":
                super().send_header(name, value)

        def do_GET(self):
            time.sleep(self.path.endswith(".whl"))
            super().do_GET()

    cells = [CELL, replace(CELL, pins=CELL.pins[:1])]
    with samples.serving(partial(Slow, directory=index)) as address, ThreadPoolExecutor() as pool:
        monkeypatch.setenv("UV_DEFAULT_INDEX", address)
        assert list(map(torch_in, pool.map(built, cells))) == ["1.0", "1.0"]
    assert samples.downloads() == ["nvidia_blas-1.0", "torch-1.0"]


def test_bytecode_is_shared_only_for_the_same_source():
    first = built()
    code = "import sys; sys.dont_write_bytecode = False; import torch, nvidia_blas"
    subprocess.run([first.interpreter.executable, "-c", code], check=True)
    (first.folder / "canary-passed").touch()
    second = built(replace(CELL, pins=(Pin("torch", "2.0"), CELL.pins[1])))
    assert [path.name.partition(".")[0] for path in second.folder.rglob("*.pyc")] == ["nvidia_blas"]


def test_cpu_builds_come_without_cuda(tmp_path):
    samples.wheel(tmp_path / "cpu", "torch", "1.0+cpu")
    with samples.serving_folder(tmp_path / "cpu") as address:
        small = built(torch_index=address)
        assert torch_in(built(replace(CELL, device="cuda"), address)) == "1.0"
    assert torch_in(small) == "1.0+cpu"
    assert not list(small.folder.rglob("nvidia*"))


@pytest.mark.parametrize("lost", ["built", "bin/python", "lib/*/site-packages/torch*"])
def test_damaged_environment_is_rebuilt(lost):
    for path in built().folder.glob(lost):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert not folders.is_built(CELL)
    assert torch_in(built()) == "1.0"


def test_two_builds_at_once():
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: torch_in(built()), range(3))) == ["1.0"] * 3


def test_too_little_disk_stops_before_any_download(cache):
    huge = replace(CELL, pins=(Pin("torch", "1.0", 10**15),))
    with pytest.raises(SetupError, match=r"need about .* GB of disk.*--torch-index cpu"):
        schedule.run(plan.tasks([samples.repro()], [huge]), Options())
    assert not samples.downloads()


def test_unreachable_index(tmp_path, monkeypatch):
    with samples.serving_folder(tmp_path / "gone") as address:
        monkeypatch.setenv("UV_DEFAULT_INDEX", address)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    with pytest.raises(SetupError, match="index could not be reached"):
        built()
    assert not folders.folder_of(CELL).exists()


def test_missing_python(monkeypatch):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    with pytest.raises(SetupError, match=r"Python 3\.99 is not on PATH"):
        built(replace(CELL, python="3.99"))


def test_cell_that_cannot_train_is_a_setup_error():
    report = schedule.run(plan.tasks([samples.repro()], [CELL]), Options())
    assert [result.outcome for result in report.results] == ["setup-error"] * 2
    assert "No module named 'ray'" in report.results[0].detail
    assert report.status == 3


def test_cuda_cell_without_a_gpu_downloads_nothing(cache, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    tasks = plan.tasks([samples.repro()], [replace(CELL, device="cuda")], ["bug"])
    assert schedule.run(tasks, Options()).results[0].outcome == "skipped"
    assert schedule.run(tasks, Options(require_gpu=True)).results[0].outcome == "setup-error"
    assert not (cache / "envs").exists()


def test_clean_spares_what_is_in_use(cache):
    idle, busy = built(replace(CELL, pins=(Pin("torch", "2.0"),))), build.prepare(CELL)
    assert busy.folder.name in samples.cli("clean").stdout
    assert (idle.folder.exists(), torch_in(busy)) == (False, "1.0")
    busy.release()
    assert samples.cli("clean").returncode == 0
    assert not [*cache.rglob("torch*")]


def test_dropped_downloads_are_fetched_again(cache):
    cleanup.drop(built().folder)
    cleanup.drop_unused_downloads()
    assert (disk.to_download([CELL]), samples.downloads()) == (2000, [])
    assert torch_in(built()) == "1.0"


def test_no_download_is_dropped_while_uv_resolves(index, monkeypatch):
    class Tidying(SimpleHTTPRequestHandler):
        def do_GET(self):
            cleanup.drop_unused_downloads()
            super().do_GET()

    cleanup.drop(built().folder)
    with samples.serving(partial(Tidying, directory=index)) as address:
        monkeypatch.setenv("UV_DEFAULT_INDEX", address)
        assert "torch==2.0" in uv_command.run("pip", "compile", "-", stdin="torch")
    assert "torch-1.0" in samples.downloads()


def torch_file(environment):
    (file,) = environment.folder.glob("lib/*/site-packages/torch.py")
    return file


@pytest.mark.parametrize(
    "content", ["", "version = '6.6'", None], ids=["emptied", "edited", "removed"]
)
def test_a_damaged_file_is_repaired(content):
    file, said = torch_file(built()), []
    file.unlink() if content is None else file.write_text(content)
    environment = build.prepare(CELL, say=said.append)
    environment.release()
    assert torch_in(environment) == "1.0"
    assert said[0].startswith("Repairing tiny: its torch.py ")


def test_damage_does_not_spread_to_a_new_cell_through_uvs_cache():
    torch_file(built()).write_text("")
    assert torch_in(built(replace(CELL, pins=CELL.pins[:1]))) == "1.0"


def test_packages_that_overwrite_each_other_are_not_rebuilt_each_time(index):
    samples.wheel(index, "twin", "1.0", {"torch.py": "version = 'of the twin'"})
    cell = replace(CELL, pins=(*CELL.pins, Pin("twin", "1.0")))
    (built(cell).folder / "mark").touch()
    assert (built(cell).folder / "mark").exists()


def test_a_rebuild_waits_for_the_run_that_holds_the_cell():
    held, said = build.prepare(CELL), []
    (held.folder / "mark").touch()
    folders.condemn(held.folder)
    with ThreadPoolExecutor() as pool:
        rebuilt = pool.submit(build.prepare, CELL, None, said.append)
        wait_until(lambda: said)
        was_intact = (held.folder / "mark").exists() and torch_in(held) == "1.0"
        held.release()
        rebuilt.result().release()
    assert said[0] == "Waiting to rebuild tiny, which another run is using."
    assert was_intact
    assert not (held.folder / "mark").exists()


def test_a_build_says_what_it_does():
    said = []
    build.prepare(CELL, say=said.append).release()
    assert said[0] == "Installing the 2 packages of tiny."
    assert said[-1].startswith("Built tiny in ")


def test_a_cooldown_in_uvs_settings_does_not_shut_out_a_lock(tmp_path, monkeypatch):
    (tmp_path / "uv.toml").write_text('exclude-newer = "7 days"')
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    assert torch_in(built()) == "1.0"
