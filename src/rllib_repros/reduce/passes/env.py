"""Replace the user's env by a stock one or a stub with the same spaces, or else its methods."""

import ast
import textwrap
from collections.abc import Sequence

from packaging.version import Version

from rllib_repros.reduce import trees
from rllib_repros.reduce.runs import Agent
from rllib_repros.reduce.search import Search
from rllib_repros.reduce.trees import Change

IMPORTS_OF_SPACES = "import numpy as np\nfrom gymnasium import spaces"
_STOCK = ("CartPole-v1", "Pendulum-v1")
_ONE_AGENT = """
def reset(self, *, seed=None, options=None):
    return self.observation_space.sample(), {}
def step(self, action):
    return self.observation_space.sample(), 0.0, True, False, {}
"""
_SEVERAL_AGENTS = """
def reset(self, *, seed=None, options=None):
    agents = self.possible_agents
    return {agent: self.get_observation_space(agent).sample() for agent in agents}, {}
def step(self, actions):
    rewards = dict.fromkeys(actions, 0.0)
    return self.reset()[0], rewards, {"__all__": True}, {"__all__": False}, {}
"""
_OLD_GYM = """
def reset(self):
    return self.observation_space.sample()
def step(self, action):
    return self.observation_space.sample(), 0.0, True, {}
"""


def is_stub(node: ast.AST) -> bool:
    """The other passes leave the stub whole, so that it stays an env that works."""
    return isinstance(node, ast.ClassDef) and node.name == "StubEnv"


def in_stub(tree: ast.Module) -> set[ast.AST]:
    nodes = (node for stub in filter(is_stub, tree.body) for node in ast.walk(stub))
    return {node for node in nodes if isinstance(node, ast.stmt | ast.expr) and not is_stub(node)}


def _places(tree: ast.Module) -> list[ast.expr]:
    """Return the expressions that name the env."""
    setters = trees.calls(tree, "environment")
    places = [place for call in setters if (place := trees.argument(call, 0, "env"))]
    return places or [value for name, value in trees.named_values(tree) if name == "env"]


def _with_env(tree: ast.Module, env: str) -> str:
    """Return the source with another env, and without the settings and creator of the old one."""
    change: Change = dict.fromkeys(_places(tree), trees.expression(env))
    for call in trees.calls(tree, "environment"):
        change.update({each: None for each in call.keywords if each.arg == "env_config"})
    for call in trees.calls(tree, "multi_agent") if env != "StubEnv" else ():
        change[call] = getattr(call.func, "value", call)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and trees.calls(node, "register_env"):
            change[node] = None
    return trees.changed(tree, [change])


def _by_agent(agents: Sequence[Agent], spaces: Sequence[str | None]) -> str:
    if len(set(spaces)) == 1:
        return f"dict.fromkeys(possible_agents, {spaces[0]})"
    items = (f"{agent.id}: {space}" for agent, space in zip(agents, spaces, strict=True))
    return f"{{{', '.join(items)}}}"


def _stub_class(agents: Sequence[Agent]) -> str:
    observed = [agent.observation_space for agent in agents]
    acted = [agent.action_space for agent in agents]
    if agents[0].id is None:
        start = "import gymnasium\nclass StubEnv(gymnasium.Env):"
        body = [f"observation_space = {observed[0]}", f"action_space = {acted[0]}"]
        body += ["def __init__(self, config=None): pass", _ONE_AGENT]
    else:
        start = "from ray.rllib.env import MultiAgentEnv\nclass StubEnv(MultiAgentEnv):"
        body = [
            f"agents = possible_agents = [{', '.join(str(agent.id) for agent in agents)}]",
            f"observation_spaces = {_by_agent(agents, observed)}",
            f"action_spaces = {_by_agent(agents, acted)}",
            "def __init__(self, config=None): super().__init__()",
            _SEVERAL_AGENTS,
        ]
    return "\n".join([IMPORTS_OF_SPACES, start, textwrap.indent("\n".join(body), "    ")])


def with_other_envs(tree: ast.Module, agents: Sequence[Agent]) -> list[str]:
    """Return the source with each env that may do: a stock one, or a stub of few or all agents."""
    places = [ast.unparse(place) for place in _places(tree)]
    if not places or not {*map(repr, _STOCK), "StubEnv"}.isdisjoint(places):
        return []
    is_multi_agent = bool(agents) and agents[0].id is not None
    sources = [] if is_multi_agent else [_with_env(tree, repr(name)) for name in _STOCK]
    if agents and all(agent.observation_space and agent.action_space for agent in agents):
        with_stub = _with_env(tree, "StubEnv")
        for some in (agents[:1], agents[:2], agents):
            sources.append(trees.with_imports(with_stub, _stub_class(some)))
    return sources


def _stub_methods(tree: ast.Module, ray: Version) -> list[Change]:
    """Each method is a change of its own, as the failure may need one of the two."""
    changes: list[Change] = []
    for cls in ast.walk(tree):
        if not isinstance(cls, ast.ClassDef):
            continue
        bases = " ".join(map(trees.last_word, cls.bases))
        if "Env" not in bases or "Wrapper" in bases:
            continue
        text = _ONE_AGENT if ray >= Version("2.3") else _OLD_GYM
        for stub in trees.statements(_SEVERAL_AGENTS if "MultiAgentEnv" in bases else text):
            for method in cls.body:
                is_it = isinstance(method, ast.FunctionDef) and method.name == vars(stub)["name"]
                if is_it and len(ast.unparse(method)) > len(ast.unparse(stub)):
                    changes.append({method: stub})
    return changes


def apply(search: Search) -> None:
    if search.judges_training:
        return
    before = search.source
    search.keep_first(with_other_envs(ast.parse(before), search.run.agents))
    if search.source == before:
        tree = ast.parse(before)
        search.keep_most(tree, _stub_methods(tree, search.ray))
