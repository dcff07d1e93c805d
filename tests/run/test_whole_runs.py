"""Whole runs from the command line, on the newest cell."""

import json
import os
import signal
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from fixtures.cells import TORCH_INDEX, locked
from rllib_repros import paths
from rllib_repros.envs import build
from rllib_repros.process import contained
from rllib_repros.run.lane import Lane, Request
from tests import samples
from tests.process.test_contained import wait_until
from tests.samples import cli

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def environment():
    prepared = build.prepare(locked("newest"), TORCH_INDEX)
    yield prepared
    prepared.release()


@pytest.fixture
def folder(tmp_path):
    """pytest reuses its folders' names, and a result is cached under the file's path."""
    return tmp_path / uuid.uuid4().hex


def matrix(*words, **options):
    done = cli("matrix", *words, "--cell", "newest", "--json", "-", **options)
    assert done.stdout, done.stderr
    return done, json.loads(done.stdout)["results"]


def column(results, key):
    return [result[key] for result in results]


def test_result_is_reused_only_while_nothing_changed(folder):
    kept, edited, corrupted = (samples.write(folder, slug) for slug in ("a", "b", "c"))
    done, results = matrix(kept, edited, corrupted)
    assert (done.returncode, column(results, "cached")) == (0, [False] * 6)
    assert results[0]["error"] == {"type": "KeyError", "message": "'declared'"}
    assert column(matrix(kept, edited, corrupted)[1], "cached") == [True] * 6
    edited.write_text(edited.read_text() + "# a comment\n")
    for entry in (paths.cache() / "results").glob("*.json"):
        if str(corrupted) in (text := entry.read_text()):
            entry.write_text(text.replace("KeyError", "KeyErrer"))
    done, results = matrix(kept, edited, corrupted, "--variant", "bug")
    assert (done.returncode, column(results, "cached")) == (0, [True, False, False])


def test_unexpected_outcome_is_rerun_cold_and_disagreement_is_flaky(folder):
    mark = str(folder / "ran")
    body = f"import os\ndef bug():\n    if not os.path.exists({mark!r}):\n"
    body += f"        return open({mark!r}, 'w')\n    {{}}['declared']\n"
    done, (result,) = matrix(samples.write(folder, body=body), "--variant", "bug")
    assert (result["outcome"], result["reruns"], result["flaky"]) == (
        "passed",
        ["reproduced"],
        True,
    )
    assert (done.returncode, result["as_expected"]) == (1, False)
    assert "flaky" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interrupt_leaves_nothing_and_the_next_run_resumes(folder, number):
    mark = folder / "running"
    body = f"""
import os, subprocess, time, ray
def bug():
    {{}}["declared"]
def fixed():
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    ray.get(ray.remote(lambda: 1).remote())
    os.symlink(os.getcwd(), {str(mark)!r})
    time.sleep(600)
"""
    file = samples.write(folder, body=body)
    command = [*samples.COMMAND, "matrix", file, "--cell", "newest", "--jobs", "1"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as harness:
        wait_until(lambda: mark.is_symlink() or harness.poll() is not None, 600)
        started = psutil.Process(harness.pid).children(recursive=True)
        harness.send_signal(number)
    assert harness.returncode in (128 + number, -number)
    assert len(started) > 6
    wait_until(lambda: not [p for p in started if p.is_running() and p.status() != "zombie"], 30)
    assert not mark.readlink().parent.exists()
    assert column(matrix(file, "--variant", "bug")[1], "cached") == [True]


def test_run_keeps_out_of_the_users_home_keys_and_cluster(folder, environment):
    body = """
import os, ray
def bug():
    {}["declared"]
def fixed():
    remote = ray.get(ray.remote(lambda: dict(os.environ)).remote())
    assert "hunter2" not in repr([remote, os.environ])
    assert os.environ["RAY_ADDRESS"] != "127.0.0.1:1"
    open(os.path.expanduser("~/written"), "w").close()
"""
    home = folder / "home"
    home.mkdir(parents=True)
    env = {**os.environ, "HOME": str(home), "RLLIB_REPROS_CACHE": str(folder / "cache")}
    env |= {"WANDB_API_KEY": "hunter2", "RAY_AUTH_TOKEN": "hunter2", "RAY_ADDRESS": "127.0.0.1:1"}
    python = environment.interpreter.executable
    done = cli("run", samples.write(folder, body=body), "--python", python, "--json", "-", env=env)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["cells"]["local"]["ray"] == environment.cell.packages["ray"]
    assert not list(home.iterdir())
    assert not (folder / "cache/results").exists()


def test_another_ray_is_left_alone(folder, environment):
    def ask(lane):
        source = "import ray\ndef bug(): print(ray.nodes()[0]['NodeID'])"
        return lane.observe(Request("other.py", source, "bug", 60, 2**31)).output.split()[-1]

    with closing(Lane(environment.interpreter)) as other:
        before = ask(other)
        assert matrix(samples.write(folder))[0].returncode == 0
        assert ask(other) == before


def test_without_namespaces_it_says_so_and_ray_stays_on_loopback(folder, environment):
    """Runs inside a loopback-only namespace, in which no further one can be made."""
    body = """
import ray, psutil
def bug():
    {}["declared"]
def fixed():
    ray.get(ray.remote(lambda: 1).remote())
    addresses = {c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN"}
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}, addresses
"""
    forbid = (
        'for kind in user net; do echo 0 > /proc/sys/user/max_${kind}_namespaces; done; exec "$@"'
    )
    inner = [*samples.COMMAND, "matrix", samples.write(folder, body=body), "--cell", "newest"]
    outer = ["unshare", "--user", "--map-root-user", "sh", "-ec", forbid, "sh", *inner]
    done = contained.run(outer, os.environ, isolate=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "allows no network namespace" in done.stdout


def test_full_disk_gets_a_clear_message(folder, environment):
    (folder / "cache").mkdir(parents=True)
    fill = 'mount -t tmpfs -o size=4k none "$0"; head -c 4096 /dev/zero > "$0/full"; exec "$@"'
    python = environment.interpreter.executable
    inner = [*samples.COMMAND, "run", samples.write(folder), "--python", python]
    outer = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", fill, folder / "cache"]
    env = {**os.environ, "RLLIB_REPROS_CACHE": str(folder / "cache")}
    done = subprocess.run([*outer, *inner], env=env, capture_output=True, text=True)
    assert done.returncode == 3
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr


def test_pytest_front_with_xdist_and_junit(folder):
    samples.write(folder, "good")
    samples.write(folder, "elsewhere", keys='applies = { ray = "<2" }')
    samples.write(folder, "unchosen")
    files = sorted(folder.glob("*.py"))
    command = [samples.COMMAND[0], "-m", "pytest", "-p", "rllib_repros.plugin", *files, "-n", "2"]
    command += ["-k", "not unchosen", "--junitxml", folder / "junit.xml"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "1 passed, 2 skipped, 1 xfailed" in done.stdout
    assert 'type="pytest.xfail"' in Path(folder / "junit.xml").read_text()
