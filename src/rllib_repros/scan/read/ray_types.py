"""What Ray's names are and return. Each is taken from the newest release that has it."""

import re
from functools import cache

from rllib_repros.api.algorithms import ALGORITHMS
from rllib_repros.api.history import History
from rllib_repros.api.lookup import Release
from rllib_repros.scan.read.facts import ANY
from rllib_repros.scan.read.values import (
    Dictionary,
    Foreign,
    Imported,
    Instance,
    Member,
    ReleaseFact,
    TrainResult,
    Value,
    last_word,
)

_PACKAGE = "ray.rllib.algorithms"
BASE_ALGORITHM = f"{_PACKAGE}.algorithm.Algorithm"
BASE_CONFIG = f"{_PACKAGE}.algorithm_config.AlgorithmConfig"

# PPO's comes first, as a config of unknown class is most likely one.
_CONFIGS = [
    f"{_PACKAGE}.{ALGORITHMS[name]}.{name}Config"
    for name in sorted(ALGORITHMS, key=lambda name: name != "PPO")
] + [f"{_PACKAGE}.impala.ImpalaConfig"]
# What is imported only for type checking cannot fail either.
_RELEASE_FACTS = {
    "ray.__version__",
    "ray.__commit__",
    "typing.TYPE_CHECKING",
    "typing_extensions.TYPE_CHECKING",
}
_BY_UPPER_CASE = {name.upper(): name for name in ALGORITHMS}
_ALGORITHM_NAME = re.compile(
    r"ray\.rllib\.(?:algorithms|agents)\.(?:\w+\.){0,2}([A-Z]\w*?)(?:Config|Trainer)?"
)
_DEFAULT_CONFIG = re.compile(r"ray\.rllib\.(?:algorithms|agents)\.(?:\w+\.)?(\w+)\.DEFAULT_CONFIG")


@cache
def algorithm_of(name: str) -> str:
    """Return the algorithm whose class, config class or default config this is, or `ANY`."""
    found = _DEFAULT_CONFIG.fullmatch(name) or _ALGORITHM_NAME.fullmatch(name)
    return _BY_UPPER_CASE.get(found[1].upper(), ANY) if found else ANY


class RayTypes:
    def __init__(self, history: History) -> None:
        self.history = history
        self._newest = history.at(history.newest)
        self._homes: dict[str, Release] = {}
        self._members: dict[str, list[str]] = {}
        self._lineages: dict[str, list[str]] = {}
        self._configs_with: dict[str, list[str]] = {}

    def members(self, module: str) -> list[str]:
        """Return what a module has in any release."""
        if module not in self._members:
            found = (self.history.at(ray).members(module) for ray in self.history.working(module))
            self._members[module] = sorted({name for names in found for name in names})
        return self._members[module]

    def _home(self, name: str) -> Release:
        """Return the release that describes a name."""
        if name not in self._homes:
            last = self.history.last_working(name)
            self._homes[name] = self.history.at(last) if last else self._newest
        return self._homes[name]

    def class_words(self, name: str) -> list[str]:
        """Return the short names of a class and its bases, and none for what is not a class."""
        if name not in self._lineages:
            home = self._home(name)
            found = home.find(name)
            classes = home.lineage(found)[0] if found.fact.kind == "class" else []
            words = [each.place[-1] for each in classes]
            # Ray 1 called an algorithm a trainer, and made its class by calling a function.
            if algorithm_of(name) != ANY and name.endswith("Trainer"):
                words.append("Algorithm")
            self._lineages[name] = words
        return self._lineages[name]

    def is_config(self, value: Value) -> bool:
        return isinstance(value, Instance) and "AlgorithmConfig" in self.class_words(value.cls)

    def is_algorithm(self, cls: str) -> bool:
        return "Algorithm" in self.class_words(cls)

    def algorithm_class(self, algorithm: str) -> str:
        if algorithm not in ALGORITHMS:
            return BASE_ALGORITHM
        return f"{_PACKAGE}.{ALGORITHMS[algorithm]}.{algorithm}"

    def config_of(self, cls: str, is_exact: bool) -> Instance:
        """Return the config of an algorithm's class."""
        algorithm = algorithm_of(cls)
        if algorithm == ANY:
            return Instance(BASE_CONFIG)
        return Instance(f"{self.algorithm_class(algorithm)}Config", is_exact)

    def configs_with(self, member: str) -> list[str]:
        """Return the configs that have a member, or a `method(keyword=...)`, in any release."""
        if member not in self._configs_with:
            found = [cls for cls in _CONFIGS if self.history.last_working(f"{cls}.{member}")]
            self._configs_with[member] = found
        return self._configs_with[member]

    def any_config_has(self, member: str) -> bool:
        """Most members are in the newest release, which spares a look at all the others."""
        is_current = self._newest.find(f"{_CONFIGS[0]}.{member}").status.works
        return is_current or bool(self.configs_with(member))

    def imported(self, name: str) -> Value:
        if name in _RELEASE_FACTS:
            return ReleaseFact()
        if name.startswith("ray.rllib.") and name.endswith(".DEFAULT_CONFIG"):
            return Dictionary(config=self.config_of(name, is_exact=False))
        return Imported(name)

    def attribute(self, receiver: Instance, name: str) -> Value:
        if name == "config" and self.is_algorithm(receiver.cls):
            return self.config_of(receiver.cls, is_exact=False)
        return Member(receiver, name)

    def _method_result(self, receiver: Instance, method: str) -> Value:
        is_exact = receiver.is_exact and receiver.own is None
        if self.is_config(receiver):
            if method in ("build", "build_algo"):
                return Instance(self.algorithm_class(algorithm_of(receiver.cls)), is_exact)
            if method == "to_dict":
                return Dictionary(config=receiver)
            if method in ("copy", "from_dict"):
                return receiver
        elif self.is_algorithm(receiver.cls):
            if method in ("train", "evaluate"):
                return TrainResult()
            if method == "get_default_config":
                return self.config_of(receiver.cls, is_exact)
            if method == "from_checkpoint":
                return Instance(receiver.cls, own=receiver.own)
        name = f"{receiver.cls}.{method}"
        return receiver if self._home(name).returns_self(name) else None

    def result(self, callee: Value) -> Value:
        """Return what a call of one of Ray's names gives."""
        if isinstance(callee, Member):
            return self._method_result(callee.receiver, callee.name)
        if not isinstance(callee, Imported) or not callee.name.startswith("ray."):
            return None
        if self.class_words(callee.name):
            return Instance(callee.name, is_exact=True)
        owner = callee.name.rpartition(".")[0]
        if self.class_words(owner):
            receiver = Instance(owner, is_exact=algorithm_of(owner) != ANY)
            return self._method_result(receiver, last_word(callee.name))
        return None

    def either(self, first: Value, second: Value) -> Value:
        """Return what is known of a variable that has one of two values."""
        if first == second:
            return first
        if isinstance(first, ReleaseFact) or isinstance(second, ReleaseFact):
            return ReleaseFact()
        if isinstance(first, Foreign) and isinstance(second, Foreign):
            return Foreign(ANY)
        if isinstance(first, Imported) and isinstance(second, Imported):
            # The same thing from its old and its new place.
            if last_word(first.name) == last_word(second.name):
                return first if self._newest.find(first.name).status.works else second
        elif isinstance(first, Dictionary) and isinstance(second, Dictionary):
            both = first.copy()
            both.update(second)
            if first.config != second.config:
                both.config = Instance(BASE_CONFIG)
            return both
        elif isinstance(first, Instance) and isinstance(second, Instance):
            if self.is_config(first) and self.is_config(second):
                return Instance(BASE_CONFIG)
            if self.is_algorithm(first.cls) and self.is_algorithm(second.cls):
                return Instance(BASE_ALGORITHM)
        return None
