"""Test one rule of a repro's `reaches` on one program."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

import msgspec
from packaging.version import Version

from rllib_repros.api import defaults, stacks
from rllib_repros.api.algorithms import ALGORITHMS
from rllib_repros.api.lookup import Release, Status
from rllib_repros.corpus import conditions, reaches
from rllib_repros.corpus.reaches import Named, Rule, SearchSpace, Wanted
from rllib_repros.scan.project.sites import Site
from rllib_repros.scan.read.facts import ANY, LeftAlone, Setting
from rllib_repros.scan.read.ray_types import BASE_CONFIG
from rllib_repros.scan.read.values import Flag
from rllib_repros.scan.rules.usage import Usage

_MULTI_AGENT = "MultiAgentEnv|make_multi_agent|PettingZooEnv|ParallelPettingZooEnv"
_RESUMES = "Tuner.restore|run(restore)|PopulationBasedTraining|PB2"
_RESTORES = (
    "Algorithm.restore|Algorithm.restore_from_path|Algorithm.from_checkpoint"
    f"|Algorithm.load_checkpoint|{_RESUMES}"
)
_RESTORES_A_PART = "restore_from_path(component)"
# `train` counts on any receiver: next to an algorithm's config, it is hardly another's.
_TRAINS = "train|Tuner|run(config)|run_experiments|run_rllib_example_script_experiment"
# Each has chosen the API stack in some releases.
_STACK_SWITCHES = (defaults.NEW_STACK, "_enable_new_api_stack", "_enable_learner_api")
_PLAIN_WORD = re.compile(r"'[\w.-]*'")


class Evidence(msgspec.Struct, frozen=True):
    """Why one part of a rule holds. A default has no site."""

    text: str
    site: Site | None = None
    is_certain: bool = True
    # It is something that the code chose, beyond its algorithm.
    is_choice: bool = False


@cache
def _unreadable_form(word: str) -> str:
    """Return what is recorded where a word's receiver, or its keyword's value, is unknown."""
    return re.sub(r"^\w+(?=\.)|(?<==).*(?=\)$)", ANY, word)


def vocabulary(rules: Iterable[Rule]) -> frozenset[str]:
    words = [*reaches.words([_MULTI_AGENT, _RESTORES, _RESTORES_A_PART, _TRAINS]), *ALGORITHMS]
    for rule in rules:
        words += reaches.words([*rule.uses, *rule.without])
    return frozenset([*words, *map(_unreadable_form, words)])


def can_hold(rule: Rule, algorithm: str, ray: str) -> bool:
    if rule.algorithms and algorithm not in rule.algorithms:
        return False
    return not rule.ray or conditions.holds({"ray": rule.ray}, {"ray": ray})


def needed_words(rule: Rule) -> list[frozenset[str]]:
    """Return sets of words. The rule holds only for a program that has one of each."""
    entries = [*rule.uses, _RESTORES] if rule.restores else rule.uses
    choices = [entry.split("|") for entry in entries]
    return [frozenset([*words, *map(_unreadable_form, words)]) for words in choices]


def _described(name: str, value: object) -> str:
    if isinstance(value, Named):
        return f"{name}={value.name or 'a function'}"
    if isinstance(value, SearchSpace):
        return f"{name} is a search space"
    if isinstance(value, tuple):
        return f"{name} is a list"
    # Any text but a plain word may hold a credential, as the address of a bucket does.
    is_free_text = isinstance(value, str | bytes) and not _PLAIN_WORD.fullmatch(repr(value))
    if isinstance(value, dict) or is_free_text:
        return f"{name} is set"
    return f"{name}={value!r:.40}"


class Setup:
    """A program, seen as it sets up one of its algorithms on one release."""

    def __init__(self, program: Usage, algorithm: str, ray: str, names: Release) -> None:
        self._program, self.algorithm, self._ray, self._names = program, algorithm, ray, names
        # Many rules test the same setting or word, so each answer is kept.
        self._setting = lru_cache(maxsize=None, typed=True)(self._test_setting)
        self._uses = cache(self._find_word)
        self._given = cache(self._find_settings)
        self._stacks = {stack: self._on_stack(stack) for stack in ("old", "new")}

    def _find_settings(self, name: str) -> list[Setting]:
        settings = self._program.settings.get(name, ())
        own = [each for each in settings if each.algorithm in (self.algorithm, ANY)]
        # The new stack ignores the `model` dict, but for a custom model, which it refuses.
        if name != "custom_model" and any(each.is_in_model_dict for each in own):
            is_ignored = self.is_on_new_stack and Version(self._ray) >= Version(
                stacks.SEPARATE_SINCE
            )
            own = [each for each in own if not (is_ignored and each.is_in_model_dict)]
        return [each for each in own if each.value != LeftAlone()]

    def _is_also_left_alone(self, name: str) -> bool:
        settings = self._program.settings.get(name, ())
        return any(s.algorithm == self.algorithm and s.value == LeftAlone() for s in settings)

    def _test_setting(self, name: str, wanted: Wanted) -> Evidence | None:
        given = self._given(name)
        if wanted == reaches.GIVEN:
            return Evidence(f"it sets {name}", given[0].site) if given else None
        if not given:
            value = self._program.defaults.get(name, defaults.of(name, self.algorithm, self._ray))
            if not reaches.admits(wanted, value):
                return None
            text = f"{name} is not set" if value is None else f"{name}={value!r} by default"
            if self._program.has_hidden_settings:
                return Evidence(
                    f"{text}, unless a setting that cannot be read says so", None, False
                )
            return Evidence(text)
        answers = [reaches.admits(wanted, s.value) if s.is_readable else None for s in given]
        if True in answers:
            setting = given[answers.index(True)]
            text = _described(name, setting.value)
            if False in answers:
                return Evidence(f"{text}, among other values", setting.site, False)
            return Evidence(text, setting.site)
        for setting in given:
            if isinstance(flag := setting.value, Flag) and reaches.admits(wanted, flag.default):
                text = f"{_described(name, flag.default)}, the default of {flag.name}"
                return Evidence(text, setting.site)
        if None in answers:
            setting = given[answers.index(None)]
            if isinstance(flag := setting.value, Flag):
                text = f"{flag.name} can change {_described(name, flag.default)}"
                return Evidence(text, setting.site, False)
            return Evidence(f"the value of {name} cannot be read", setting.site, False)
        default = defaults.of(name, self.algorithm, self._ray)
        if self._is_also_left_alone(name) and reaches.admits(wanted, default):
            return Evidence(f"not every config here sets {name}", None, False)
        return None

    def _stack_switch(self) -> str | None:
        """Return the setting by which the program chooses its stack, if this release reads it."""
        for name in _STACK_SWITCHES:
            is_read = self._names.find(f"{BASE_CONFIG}.{name}").status is Status.USABLE
            if is_read and self._given(name):
                return name
        return None

    @property
    def default_stack(self) -> str | None:
        """The API stack that the program gets without naming one."""
        if self._stack_switch() or self.algorithm == ANY:
            return None
        return "new" if defaults.of(defaults.NEW_STACK, self.algorithm, self._ray) else "old"

    def _on_stack(self, stack: str) -> Evidence | None:
        if switch := self._stack_switch():
            found = self._setting(switch, stack == "new")
            if found and not found.is_certain:
                return Evidence(f"it may be on the {stack} API stack", None, False)
            return Evidence(f"the {stack} API stack") if found else None
        if defaults.of(defaults.NEW_STACK, self.algorithm, self._ray) != (stack == "new"):
            return None
        is_certain = self.algorithm != ANY and not self._program.has_hidden_settings
        lead = "the" if is_certain else "presumably the"
        return Evidence(f"{lead} {stack} API stack, by default", None, is_certain)

    @property
    def is_on_new_stack(self) -> bool:
        """Whether that is certain."""
        return self._stacks["new"] is not None and self._stacks["new"].is_certain

    def _find_word(self, choices: str) -> Evidence | None:
        words = choices.split("|")
        for word in words:
            if site := self._program.words.get(word):
                return Evidence(f"it uses {word}", site)
        for word in words:
            if site := self._program.words.get(_unreadable_form(word)):
                return Evidence(f"it may use {word}", site, False)
        return None

    def _agents(self, wants_several: bool) -> Evidence | None:
        given = self._given("policies") or self._given("policy_mapping_fn")
        word = self._uses(_MULTI_AGENT)
        site = given[0].site if given else word.site if word else None
        if wants_several != bool(site):
            return None
        return Evidence("several agents" if site else "one agent", site)

    def _on_other_calls(self, rule: Rule) -> Iterator[Evidence]:
        """`Class.method` and `method(keyword)` are of one call only if they are in one file."""
        sites = {word: self._program.words.get(word) for word in rule.uses}
        for member, first in sites.items():
            for call, second in sites.items():
                is_pair = "." in member and call.startswith(f"{member.partition('.')[2]}(")
                if is_pair and first and second and first.path != second.path:
                    yield Evidence(f"{call} may be a call on another class", None, False)

    def _trains_what_it_restores(self) -> bool:
        """An algorithm that the code has restored itself goes on only through its `train()`."""
        return bool(self._uses(_RESUMES) or (self._program.resumes and self._uses("train")))

    def _parts(self, rule: Rule) -> Iterator[Evidence | None]:
        for choices in rule.uses:
            yield self._uses(choices)
        if len(rule.uses) > 1:
            yield from self._on_other_calls(rule)
        if rule.restores:
            yield self._uses(_RESTORES)
            if self._uses(_RESTORES_A_PART):
                yield Evidence("it may restore only a part of the algorithm", None, False)
        for name, wanted in rule.settings.items():
            yield self._setting(name, wanted)
        if rule.multi_agent is not None:
            yield self._agents(rule.multi_agent)
        if rule.trains and not self._uses(_TRAINS):
            # Code that loads a checkpoint, or names no algorithm, and never trains only serves.
            is_serving = self._uses(_RESTORES) or self.algorithm == ANY
            yield None if is_serving else Evidence("no training is seen here", None, False)
        elif rule.trains and rule.restores and not self._trains_what_it_restores():
            unsure = Evidence("it may train after the restore", None, False)
            yield unsure if self._program.may_resume else None

    def match(self, rule: Rule, stack: str) -> list[Evidence] | None:
        """Return why the rule holds, with the most telling evidence first, or None."""
        if not can_hold(rule, self.algorithm, self._ray):
            return None
        if rule.without and not self._program.words.keys().isdisjoint(reaches.words(rule.without)):
            return None
        on_stack = self._stacks.get(stack)
        if stack != "any" and on_stack is None:
            return None
        found = []
        for part in self._parts(rule):
            if part is None:
                return None
            found.append(Evidence(part.text, part.site, part.is_certain, part.site is not None))
        if site := self._program.algorithms.get(self.algorithm):
            found.append(Evidence(self.algorithm, site))
        elif rule.algorithms:
            site = self._program.words[self.algorithm]
            found.append(Evidence(f"it may run {self.algorithm}", site, False))
        if on_stack:
            found.append(on_stack)
        answers = [reaches.is_seen(fact, self._program.seen) for fact in rule.seen]
        if False in answers:
            return None
        if answers and all(answers):
            found.append(Evidence(rule.only_if))
        elif rule.only_if:
            found.append(Evidence(f"only if {rule.only_if}", None, False))
        return found


def setups(program: Usage, ray: str, names: Release) -> list[Setup]:
    """A program that uses no algorithm's class may still name one, as a flag's default."""
    named = [name for name in ALGORITHMS if name in program.words]
    return [Setup(program, name, ray, names) for name in program.algorithms or named or [ANY]]
