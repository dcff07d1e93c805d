"""Find out, with test training runs, how variants can be run in a cell and trusted."""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

import msgspec

from rllib_repros import paths, storage
from rllib_repros.envs import folders
from rllib_repros.envs.build import Environment
from rllib_repros.errors import SetupError
from rllib_repros.results.observation import Observation
from rllib_repros.run import logs
from rllib_repros.run.lane import Request
from rllib_repros.run.lane_setup import ScratchError
from rllib_repros.run.options import Launch, Options

Patience = Callable[[Observation], float | None]
Observe = Callable[[Environment, Launch, Request, Patience], Observation]

_FILE = paths.PACKAGE / "probe" / "canary.py"
_SECONDS = 300
# The message of the error that kills the canary's env runner.
_DEATH = "the canary kills this env runner"


class Proof(msgspec.Struct, frozen=True):
    """What the canary found. `fork_failure` says why a cell is spawned though it was to fork."""

    launch: Launch
    hears_deaths: bool = True
    fork_failure: str = ""


def choose(
    requested: Launch, train: Callable[[Launch], None], hears_death: Callable[[Launch], bool]
) -> Proof:
    """Return the first launch method that passes. `train` raises SetupError when it fails."""
    if requested != Launch.auto:
        train(requested)
        return Proof(requested, hears_death(requested))
    try:
        forked = choose(Launch.fork, train, hears_death)
    except SetupError as error:
        spawned = choose(Launch.spawn, train, hears_death)
        return Proof(Launch.spawn, spawned.hears_deaths, str(error).partition("\n")[0])
    if not forked.hears_deaths and hears_death(Launch.spawn):
        return Proof(Launch.spawn, True, "the death of a forked env runner went unheard")
    return forked


def warnings(cell_id: str, proof: Proof) -> list[str]:
    found = []
    if proof.fork_failure:
        found.append(
            f"Forked processes do not work in {cell_id}, so its variants are spawned, which is "
            f"slower. The cause: {proof.fork_failure}"
        )
    if not proof.hears_deaths:
        found.append(
            f"In {cell_id} the canary killed an env runner and did not hear of its death, so no "
            "variant that starts Ray workers can count as passed. rllib-repros needs an update "
            "for this Ray."
        )
    return found


def _heard_death(seen: Observation) -> bool:
    return any(_DEATH in link.message for error in seen.errors for link in error.links)


def _failure(seen: Observation) -> SetupError:
    cause = f"{seen.end} {seen.detail}" if seen.end == "died" else seen.end
    if seen.errors:
        link = seen.errors[0].links[0]
        cause = f"{link.type}: {' '.join(link.message.split())}"
    log = logs.describe("canary", seen)
    return SetupError(f"a test training run failed in this environment: {cause[:300]}\n\n{log}")


@cache
def _probe_digest() -> str:
    return storage.digest(*(file.read_bytes() for file in sorted(_FILE.parent.rglob("*.py"))))


def _marker(environment: Environment, requested: Launch) -> Path | None:
    """Return the file that keeps a proof between runs."""
    # The user's environment can change between runs, and a GPU can go away.
    if environment.folder is None or environment.cell.device != "cpu":
        return None
    return environment.folder / f"canary-{requested}-{_probe_digest()}"


def _stored(marker: Path | None) -> Proof | None:
    if marker:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(marker.read_bytes(), type=Proof)
    return None


class Canary:
    """Checks each cell at most once in a run, and keeps the proof for later runs."""

    def __init__(self, observe: Observe, say: Callable[[str], None]) -> None:
        self._observe, self._say = observe, say
        self._outcomes: dict[str, Proof | SetupError] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()

    def prove(self, environment: Environment, requested: Launch, *, recheck: bool = False) -> Proof:
        """Return a cell's proof, or raise SetupError. `recheck` distrusts an earlier run's."""
        cell_id, marker = environment.cell.id, _marker(environment, requested)
        with self._guard:
            lock = self._locks[cell_id]
        with lock:
            if cell_id not in self._outcomes:
                stored = None if recheck else _stored(marker)
                if stored:
                    return stored
                self._outcomes[cell_id] = self._check(environment, requested, marker)
            outcome = self._outcomes[cell_id]
        if isinstance(outcome, SetupError):
            raise outcome
        return outcome

    def _run(
        self, environment: Environment, launch: Launch, step: str, patience: Patience
    ) -> Observation:
        request = Request(
            path=str(_FILE),
            source=_FILE.read_text(),
            variant=step,
            timeout=_SECONDS,
            memory=Options().memory_bytes(environment.cell.device),
        )
        return self._observe(environment, launch, request, patience)

    def _check(
        self, environment: Environment, requested: Launch, marker: Path | None
    ) -> Proof | SetupError:
        def train(launch: Launch) -> None:
            # The user's environment need not have what Tune needs.
            step = "train_everywhere" if environment.folder else "train_remotely"
            seen = self._run(environment, launch, step, lambda seen: 5 if seen.errors else None)
            if seen.errors or seen.end != "returned":
                raise _failure(seen)

        def hears_death(launch: Launch) -> bool:
            step = "kill_env_runner"
            seen = self._run(
                environment, launch, step, lambda seen: 0 if _heard_death(seen) else None
            )
            return _heard_death(seen)

        self._say(f"Checking {environment.cell.id} with a test training run.")
        try:
            proof = choose(requested, train, hears_death)
        except SetupError as error:
            # Failing forks and a full disk are no sign of damage that a rebuild would repair.
            if (
                environment.folder
                and requested != Launch.fork
                and not isinstance(error, ScratchError)
            ):
                folders.condemn(environment.folder)
            return error
        # What failed once, perhaps on a busy machine, is tried again in the next run.
        if marker and proof.hears_deaths and not proof.fork_failure:
            with contextlib.suppress(OSError):
                storage.write(marker, msgspec.json.encode(proof))
        return proof
