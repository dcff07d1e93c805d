"""Small repro files, results and wheels for tests that need no Ray."""

import subprocess
import sys
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from rllib_repros.corpus import headers
from rllib_repros.corpus.repro import Repro
from rllib_repros.envs.cells import Cell, Pin
from rllib_repros.results.reports import Result

FAILURE = '[[tool.repro.failure]]\nraises = "KeyError"\nmatch = "declared"'
BODY = 'def bug():\n    {}["declared"]\n\n\ndef fixed():\n    pass\n'
COMMAND = [sys.executable, "-m", "rllib_repros"]
PYTHON = "{}.{}".format(*sys.version_info)


def source(keys="", failure=FAILURE, body=BODY):
    table = f'[tool.repro]\nkind = "usage"\nsources = ["a test"]\n{keys}\n{failure}'
    comments = "".join(f"# {line}".rstrip() + "\n" for line in table.splitlines())
    return f'# /// script\n{comments}# ///\n"""A title."""\n\n{body}'


def repro(slug="sample", **parts):
    text = source(**parts)
    return Repro(Path(f"/repros/topic/{slug}.py"), text, *headers.parse(text))


def write(folder, slug="sample", **parts):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{slug}.py").write_text(source(**parts))
    return folder / f"{slug}.py"


def cell(ray="2.43.0", device="cpu", **packages):
    pins = tuple(Pin(*pair) for pair in {"ray": ray, "torch": "2.6.0", **packages}.items())
    return Cell(f"ray{ray}" + "-cuda" * (device == "cuda"), "3.12", pins, device)


def result(outcome="passed", as_expected=True, repro="sample", cell="c", variant="bug", **more):
    return Result(repro, cell, variant, outcome, as_expected, **more)


def cli(*words, **options):
    command = [*COMMAND, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)


def wheel(index, name, version, files=None, requires=()):
    """Put a real wheel where a simple index in `index` would have it."""
    path = index / name / f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
    path.parent.mkdir(parents=True, exist_ok=True)
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {line}\n" for line in requires)
    content = {
        **(files or {f"{name.replace('-', '_')}.py": f"version = {version!r}"}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for member, text in content.items():
            archive.writestr(member, text)
        archive.writestr(
            f"{info}/RECORD", "".join(f"{m},,\n" for m in [*content, f"{info}/RECORD"])
        )
    return path


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def serving_folder(folder):
    folder.mkdir(exist_ok=True)
    return serving(partial(SimpleHTTPRequestHandler, directory=folder))
