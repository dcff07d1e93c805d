"""Checks whose known defects take some work to model. They need no Ray, so tests can call them."""

from __future__ import annotations

from typing import Any

import numpy as np

from laws.support.checks import Checks

SKIPPED = "S"


def first_state(checks: Checks, got: dict, want: dict, untrained_critic: Any) -> None:
    """`untrained_critic` is the state by the runner's own critic, or None if that cannot differ."""
    known = {}
    if untrained_critic is not None:
        known["critic_lstm_untrained_on_runners"] = {**want, "critic": untrained_critic}
    checks.equal("a sequence's first state", got, want, known=known)


def is_seeded_by_os(generator: np.random.Generator) -> bool:
    """The system gives 128 bits, far more than any seed that is derived from a config's."""
    return int(np.max(generator.bit_generator._seed_seq.entropy)) > 2**96


def generator_repeats(
    checks: Checks, first: np.random.Generator, second: np.random.Generator
) -> None:
    repeats = str(first.bit_generator.state) == str(second.bit_generator.state)
    known = {"replay_buffer_ignores_seed": is_seeded_by_os(first) and is_seeded_by_os(second)}
    checks.holds("the replay buffer's generator repeats", repeats, known=known)


def added_weights(checks: Checks, got: dict, learned: dict, drawn: dict) -> None:
    """`drawn` has the weights that the runner itself drew for the added modules."""
    known = {"league_snapshot_plays_untrained": {**learned, **drawn}}
    checks.equal("a runner's weights after add_module", got, learned, tolerance=0, known=known)


def joined_steps(checks: Checks, got: list, turns: list, cuts: list, shift: int) -> bool:
    """Check an agent's map of env steps to its own steps, after chunks were joined.

    `cuts` follow the chunk in which the agent first appeared. `shift` is the env step at which
    its map began there.
    """
    want = [turns.index(t) if t in turns else SKIPPED for t in range(turns[-1] + 1)]
    # From the first cut that an agent lives through, one defect counts env steps for its own.
    cut = cuts[0] if cuts else turns[-1]
    misnumbered = [t if t > cut and t in turns else step for t, step in enumerate(want)]
    known = {"late_agent_breaks_replay_after_cut": got[: len(want)] == misnumbered}
    if shift:
        # The other takes a late agent's map over as it is.
        shifted = (want[shift:], misnumbered[shift:])
        known["concat_episode_misplaces_late_agent"] = got[: len(want) - shift] in shifted
    what = "joined chunks map env steps to agent steps"
    return checks.holds(what, got[: len(want)] == want, f"{got}, not {want}", known=known)
