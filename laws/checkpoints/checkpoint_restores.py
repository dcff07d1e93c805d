"""A checkpoint holds all that training changes, for a new algorithm and for a rollback.

An algorithm is saved, to a folder or with `get_state()`, and trains on. A new algorithm that is
restored from this, and the old one rolled back to it, both have the saved weights, target networks,
optimizer state, KL coefficient, alpha, schedules, filters, counters, lasting metrics and, if asked
for, replay buffer. Their runners act with the saved weights, and the next iteration counts on.

Promised by: the page "Checkpointing" of RLlib's docs (continue training from a previous state; load
a state into a running algorithm), `Checkpointable.get_state` and `store_buffer_in_checkpoints`.
"""

import copy
from pathlib import Path
from typing import Any

from ray.rllib.algorithms.algorithm import Algorithm

from laws.support import live_state, restoring, setups
from laws.support.checks import Case, Checks

CHOICES = {
    "algorithm": ["PPO", "APPO", "IMPALA", "DQN", "SAC", "PPO-LSTM"],
    "saved_by": ["save_to_path", "get_state"],
    "agents": ["single", "simultaneous"],
    "connectors": ["none", "filter"],
    "evaluation": ["none", "local"],
}
NUMBERS = {"seed": {"default": 1, "low": 0, "high": 999}}


def check(case: Case, checks: Checks) -> None:
    config = restoring.configure(
        case.algorithm,
        agents=case.agents,
        connectors=case.connectors,
        evaluation=case.evaluation,
        seed=case.seed,
        device=checks.device,
    )
    if checks.device == "cuda":
        checks.may_raise("appo_restore_tensor_betas")
    checks.may_raise("falling_step_count_crashes")
    algo = setups.build(config)
    initial = live_state.snapshot(algo)
    saved = restoring.train(algo, 2)
    by_set_state = case.saved_by == "get_state"
    if by_set_state:
        state = copy.deepcopy(algo.get_state())
    else:
        folder = algo.save_to_path(Path("checkpoint").absolute())
    checks.equal("saving changes nothing", live_state.snapshot(algo), saved)
    if saved["replay"]:
        with checks.part("the buffer's state", may_raise=["filtered_episode_has_no_state"]):
            check_buffer_state(checks, algo.local_replay_buffer, saved["replay"])
    following = restoring.train(algo, 1)
    latest = restoring.train(algo, 1)

    if by_set_state:
        new = setups.build(config)
        new.set_state(copy.deepcopy(state))
        algo.set_state(state)
    else:
        new = Algorithm.from_checkpoint(folder)
        algo.restore_from_path(folder)

    for how, each, before in (("new", new, initial), ("rollback", algo, latest)):
        restoring.check_restored(
            checks, how, each, saved=saved, before=before, by_set_state=by_set_state
        )
        if case.evaluation != "none":
            check_evaluation(checks, how, each, saved, before, by_set_state=by_set_state)
        restoring.check_resumes(checks, how, each, saved=saved, before=before, want=following)


def check_buffer_state(checks: Checks, buffer: Any, want: dict) -> None:
    """Restore the buffer alone, as a checkpoint that leaves it out would never show its state."""
    new = type(buffer)(capacity=buffer.capacity, alpha=buffer._alpha)
    new.set_state(copy.deepcopy(buffer.get_state()))
    checks.equal("a buffer that is restored alone", live_state.replay_state(new), want)


def check_evaluation(
    checks: Checks, how: str, algo: Algorithm, saved: dict, before: dict, *, by_set_state: bool
) -> None:
    (kept,) = live_state.runner_weights(algo, evaluation=True)
    algo.evaluate()
    (got,) = live_state.runner_weights(algo, evaluation=True)
    want = live_state.acting_part(saved["learners"][0]["weights"], got)
    known = {restoring.KEPT_BY_RUNNER: kept} if how == "rollback" else {}
    if how == "rollback" and by_set_state:
        known.update(restoring.sent_by_stale_learner(live_state.snapshot(algo), before, got))
    checks.equal(f"{how}: the evaluated weights", got, want, known=known)
