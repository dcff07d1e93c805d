"""Cutting a MultiAgentEpisode loses and repeats nothing, and joining the chunks undoes it.

Each agent step lies in the chunk in which its next observation came, with all its rewards. A new
chunk shows the lookback that was asked for, and its getters work as those of an uncut episode. A
chunk restored from its state goes on like the original. The last chunk's last slice ends as the
episode does. Joined chunks equal the uncut episode.

Promised by: the docstrings of `MultiAgentEpisode.cut()`, `concat_episode()` and `get_state()`.
"""

import copy
import functools
import random
from typing import Any

import ray
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode

from laws.support import defect_checks
from laws.support.checks import Case, Checks
from laws.support.game_checks import at_step, check_content, check_getters, concat_defects
from laws.support.games import Game, make_game
from laws.support.plain_data import plain

CHOICES = {"agents": ["simultaneous", "turn_based", "leaving"]}
NUMBERS = {"seed": {"default": 0, "low": 0, "high": 9999}}

MISREADS = "cut_episode_omits_latest_actions"
OUTPUTS_LOST = "cut_loses_waiting_model_outputs"
FIRST_OUTPUTS_LOST = "cut_in_first_step_fails_validation"


def check(case: Case, checks: Checks) -> None:
    rng, played = random.Random(case.seed), 0
    for number in range(24):
        game = make_game(case.agents, number, rng)
        cuts = sorted(rng.sample(range(1, game.length), rng.randint(1, 2)))
        chunks = play(game, cuts, [1, 0, 1, 3][number % 4], checks)
        if chunks:
            played += 1
            check_last_slice(chunks[-1], game, checks)
            defects = concat_defects(game, cuts)
            if number % 3 == 2 and drop_agents_without_steps(chunks[0]):
                defects.append("agent_joins_at_fragment_end")
            with checks.part("joining chunks", may_raise=defects):
                check_concat(game, chunks, rng, checks)
    checks.needs("games that no known defect ended", played >= 4)


def check_last_slice(chunk: Any, game: Game, checks: Checks) -> None:
    """Check the end flags in the slice of a chunk that a second learner would get."""
    parts = chunk.agent_episodes
    # Only chunks whose agents have equal lookbacks can be sliced.
    if len(chunk) < 2 or any(turns != game.turns["a"] for turns in game.turns.values()):
        return
    got = {
        agent: [s.is_terminated, s.is_truncated] for agent, s in chunk[1:].agent_episodes.items()
    }
    want = {agent: game.end_flags(agent, game.length) for agent in parts}
    known = {"slice_of_chunk_loses_terminal": dict.fromkeys(parts, (False, False))}
    checks.equal("the end flags in a last chunk's slice", got, want, known=known)


def drop_agents_without_steps(chunk: Any) -> bool:
    """Do to a chunk what an env runner does before it returns it. Return whether any went."""
    idle = [agent for agent, part in chunk.agent_episodes.items() if len(part) == 0]
    for agent in idle:
        del chunk.agent_episodes[agent]
    return bool(idle)


def play(game: Game, cuts: list, lookback: int, checks: Checks) -> list:
    """Play a game with cuts and return its chunks, or none if a breach spoiled them."""
    episode, chunks, start = game.begin(), [], 0
    for t in range(game.length):
        if t in cuts:
            if misreads_after_cut() and misreads_lookback(episode, game, lookback):
                return []
            successor = episode.cut(len_lookback_buffer=lookback)
            check_content("a chunk", episode, game, start, t, checks)
            if not check_successor(successor, game, start, lookback, checks):
                return []
            if checks.affected_by(OUTPUTS_LOST):
                check_and_restore_outputs(episode, successor, game, checks)
            chunks.append(episode)
            episode, start = successor, t
        game.play(episode, t)
        check_latest(episode, game, checks)
        if t == start + 2 and all(len(part) > 0 for part in episode.agent_episodes.values()):
            episode = MultiAgentEpisode.from_state(copy.deepcopy(episode.get_state()))
    check_content("a last chunk", episode, game, start, game.length, checks)
    return [*chunks, episode]


def read(episode: Any, field: str, index: int, **options: bool) -> Any:
    try:
        return plain(getattr(episode, f"get_{field}")(index, **options))
    except IndexError:
        return "IndexError"


def misread(episode: Any, game: Game, field: str, t: int) -> Any:
    """Model the getters that mistake an agent's step in the episode for its place in the chunk."""
    found = at_step(game, field, t, episode.env_t)
    for agent, part in episode.agent_episodes.items():
        hanging = episode._get_hanging_value(field, agent) is not None
        held = getattr(part, field).len_incl_lookback() + hanging
        turns = game.turns[agent]
        # A chunk counts the steps of an agent that had already finished from its last.
        origin = len(turns) - 1 if turns[-1] <= episode.env_t_started else 0
        if t in turns and turns.index(t) - origin == held:
            found.pop(agent, None)
        elif t == turns[-1]:
            return "IndexError"
    return found


@functools.cache
def misreads_after_cut() -> bool:
    """Return whether the getters have that defect. If not, no game needs to be left out for it."""
    episode, one = MultiAgentEpisode(), {"a": 1}
    episode.add_env_reset(observations=one)
    for t in range(3):
        if t == 2:
            episode = episode.cut(len_lookback_buffer=1)
        episode.add_env_step(one, one, one)
    return read(episode, "actions", -1) != one


def misreads_lookback(episode: Any, game: Game, lookback: int) -> bool:
    """Return whether `cut()` would misread a step. For waiting agents it looks back two more."""
    now = episode.env_t
    for t in range(max(0, now - lookback - 2), now):
        for field in ["actions", "rewards"]:
            if misread(episode, game, field, t) != at_step(game, field, t, now):
                return True
    return False


def check_latest(episode: Any, game: Game, checks: Checks) -> None:
    now = episode.env_t
    for field in ["observations", "infos"]:
        checks.equal(
            f"the latest {field}", read(episode, field, -1), at_step(game, field, now, now)
        )
    for field in ["actions", "rewards"]:
        want, known = at_step(game, field, now - 1, now), misread(episode, game, field, now - 1)
        checks.equal(f"the latest {field}", read(episode, field, -1), want, known={MISREADS: known})


def check_successor(successor: Any, game: Game, start: int, lookback: int, checks: Checks) -> bool:
    now, kept = successor.env_t, successor.agent_episodes
    for agent, turns in game.turns.items():
        if turns[0] <= now < turns[-1]:
            waited = now - max(t for t in turns if t <= now)
            known = {
                "cut_drops_long_waiting_agent": waited > lookback,
                "cut_without_lookback_drops_action": lookback == 0 and start in turns,
            }
            if not checks.holds("a cut keeps each running agent", agent in kept, known=known):
                return False
    for t in range(now, max(now - lookback, start) - 1, -1):
        want = at_step(game, "observations", t, now)
        want = {agent: value for agent, value in want.items() if agent in kept}
        left = [agent for agent in kept if game.turns[agent][-1] < t]
        known = {"cut_misplaces_finished_agent": misplaced(game, left, want)} if left else {}
        got = read(successor, "observations", t - now, neg_index_as_lookback=True)
        if not checks.equal("the lookback of a new chunk", got, want, known=known):
            return False
    return True


def misplaced(game: Game, left: list, observations: dict) -> Any:
    """Model the observations at a cut whose lookback holds agents that have left."""
    if not ray.__version__.startswith("2.40."):
        return "IndexError"
    last = {agent: plain(game.observation(agent, game.turns[agent][-1])) for agent in left}
    return {**observations, **last}


def check_and_restore_outputs(episode: Any, successor: Any, game: Game, checks: Checks) -> None:
    """Check the model outputs of the pending actions, and put the right ones in their place."""
    pending = successor._hanging_extra_model_outputs_end
    for agent in successor._hanging_actions_end:
        turn = max(t for t in game.turns[agent] if t < successor.env_t)
        want = {"logp": game.logp(agent, turn)}
        has_keys = bool(episode.agent_episodes[agent].extra_model_outputs)
        known = {OUTPUTS_LOST: {"logp": want}} if has_keys else {FIRST_OUTPUTS_LOST: {}}
        checks.equal("a waiting agent's model outputs", pending[agent], want, known=known)
        pending[agent] = want


def check_concat(game: Game, chunks: list, rng: random.Random, checks: Checks) -> None:
    joined, cuts = chunks[0], [chunk.env_t_started for chunk in chunks[1:]]
    entries = dict.fromkeys(joined.agent_ids, (cuts, 0))
    for number, chunk in enumerate(chunks[1:], 1):
        for agent in chunk.agent_ids - joined.agent_ids:
            enters_at_cut = game.turns[agent][0] == chunk.env_t_started
            shift = chunk.env_t_started if enters_at_cut else chunk.env_t_to_agent_t[agent].lookback
            entries[agent] = cuts[number:], shift
        joined.concat_episode(chunk)
    check_content("joined chunks", joined, game, 0, game.length, checks)
    for agent, turns in game.turns.items():
        steps = plain(joined.env_t_to_agent_t[agent].get())
        if not defect_checks.joined_steps(checks, steps, turns, *entries[agent]):
            return
    check_getters("joined chunks", joined, game, rng, checks)
