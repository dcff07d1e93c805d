"""Find the repros whose failures reach a project on one release."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from packaging.version import Version

from rllib_repros.api.history import History
from rllib_repros.corpus import conditions, description, harms
from rllib_repros.corpus.harms import Harm
from rllib_repros.corpus.headers import Signature
from rllib_repros.corpus.reaches import Rule
from rllib_repros.corpus.repro import Repro
from rllib_repros.results.versions import Versions
from rllib_repros.scan.findings import Finding
from rllib_repros.scan.project.sites import Site
from rllib_repros.scan.rules import reach
from rllib_repros.scan.rules.reach import Evidence
from rllib_repros.scan.rules.usage import Usage


def _is_certain(evidence: Sequence[Evidence]) -> bool:
    return all(each.is_certain for each in evidence)


class _Match(NamedTuple):
    """Why one rule holds, and the harm in the code that it admits."""

    evidence: list[Evidence]
    harm: Harm | None
    # The rule's own workaround, if it has one.
    fix: str

    @property
    def weight(self) -> tuple[bool, int]:
        return _is_certain(self.evidence), -harms.rank(self.harm)


def _why(evidence: Sequence[Evidence], site: Site) -> str:
    parts = []
    for each in evidence:
        text, place = each.text, each.site
        if place is None or place == site:
            parts.append(text)
        elif place.cell:
            parts.append(f"{text} (cell {place.cell})")
        elif place.path == site.path:
            parts.append(f"{text} (line {place.line})")
        else:
            parts.append(f"{text} ({place.path}:{place.line})")
    return "; ".join(parts)


def _needs(repro: Repro, signature: Signature) -> str:
    """Return what a failure takes beyond a Ray release, of which source code says nothing."""
    needs = ["a GPU"] if repro.header.applies.get("device") == "cuda" else []
    needs += (repro.pins("bug") or ())[:1]
    for name, specifier in signature.when.items():
        if name not in ("ray", "device"):
            needs.append(f"{name}{specifier}")
    return " and ".join(needs)


def failure_on(versions: Versions, repro: Repro, ray: str) -> Signature | None:
    """Return how a repro fails on a release, if need be with another Torch than the usual one."""
    standing = versions.standing(repro, ray)
    if standing.state != "passes" or standing.measured:
        return standing.signature
    for signature in repro.header.failure:
        if "ray" in signature.when and conditions.holds(
            {"ray": signature.when["ray"]}, {"ray": ray}
        ):
            return signature
    return None


class _Candidate(NamedTuple):
    """A rule that can hold for one algorithm, and the most that a match of it can weigh."""

    slug: str
    stack: str
    rule: Rule
    harm: Harm | None
    needed_words: list[frozenset[str]]
    top_weight: tuple[bool, int]


def _candidate(repro: Repro, rule: Rule) -> _Candidate:
    harm = rule.harm or repro.header.harm
    can_be_certain = bool(rule.seen) or not rule.only_if
    return _Candidate(
        slug=repro.slug,
        stack=repro.header.stack,
        rule=rule,
        harm=harm,
        needed_words=reach.needed_words(rule),
        top_weight=(can_be_certain, -harms.rank(harm)),
    )


class DefectJudge:
    def __init__(
        self, repros: Sequence[Repro], versions: Versions, history: History, ray: str
    ) -> None:
        self._versions, self._ray, self._names = versions, ray, history.at(ray)
        self._later = [each for each in versions.releases if Version(each) > Version(ray)]
        self._failing: dict[str, tuple[Repro, bool]] = {}
        self._needs: dict[str, str] = {}
        for repro in repros:
            if repro.header.reaches and (signature := failure_on(versions, repro, ray)):
                self._failing[repro.slug] = repro, repro.is_silent(signature)
                self._needs[repro.slug] = _needs(repro, signature)
        # The scripts in which a comment has accepted a repro, by its slug.
        self.ignored: dict[str, list[Path]] = {}
        self._rules: dict[str, list[_Candidate]] = {}
        self._advice: dict[str, tuple[str, str | None, bool]] = {}

    def _fixed_in(self, repro: Repro) -> str | None:
        """Return the first later release on which the failure is gone."""
        for ray in self._later:
            passes = self._versions.standing(repro, ray).state == "passes"
            if passes and not failure_on(self._versions, repro, ray):
                return ray
        return None

    def _finding(self, repro: Repro, silent: bool, site: Site, match: _Match) -> Finding:
        why, harm = match.evidence, match.harm
        if repro.slug not in self._advice:
            has_patch = self._versions.cures.is_cured_by_default(repro, self._ray)
            self._advice[repro.slug] = description.read(repro).fix, self._fixed_in(repro), has_patch
        workaround, fixed_in, has_patch = self._advice[repro.slug]
        kind = "mistake" if repro.header.kind == "usage" else "defect"
        label = f"silent {kind}" if silent else kind
        lead = f"{label} {repro.slug}" if _is_certain(why) else f"may have {label} {repro.slug}"
        return Finding.at(
            site,
            repro=repro.slug,
            message=f"{lead} ({harm}): {repro.title}" if harm else f"{lead}: {repro.title}",
            kind=repro.header.kind,
            silent=silent,
            harm=harm,
            has_patch=has_patch,
            certain=_is_certain(why),
            doubt=_why([each for each in why if not each.is_certain], site) or None,
            by_default=not any(each.is_choice for each in why),
            why=_why(why, site),
            workaround=match.fix or workaround,
            fixed_in=fixed_in,
        )

    def _rules_of(self, algorithm: str) -> list[_Candidate]:
        """Return the rules that can hold for it on this release."""
        if algorithm not in self._rules:
            self._rules[algorithm] = [
                _candidate(repro, rule)
                for repro, _ in self._failing.values()
                for rule in repro.header.reaches
                if reach.can_hold(rule, algorithm, self._ray)
            ]
        return self._rules[algorithm]

    def _best_matches(self, program: Usage) -> dict[str, _Match]:
        best: dict[str, _Match] = {}
        weights: dict[str, tuple[bool, int]] = {}
        words = frozenset(program.words)
        for setup in reach.setups(program, self._ray, self._names):
            for slug, stack, rule, harm, needed, top_weight in self._rules_of(setup.algorithm):
                if slug in weights and weights[slug] >= top_weight:
                    continue
                if needed and any(map(words.isdisjoint, needed)):
                    continue
                if evidence := setup.match(rule, stack):
                    match = _Match(evidence, harm, rule.fix)
                    if slug not in weights or match.weight > weights[slug]:
                        best[slug], weights[slug] = match, match.weight
        for slug, match in best.items():
            if self._needs[slug]:
                match.evidence.append(Evidence(f"only with {self._needs[slug]}", None, False))
        return best

    def findings(self, programs: Mapping[Path, Usage]) -> list[Finding]:
        """Return one finding for a repro in a file: an open and certain one, if there is any."""
        found: dict[tuple[str, str], Finding] = {}
        for script, program in programs.items():
            for slug, best in self._best_matches(program).items():
                if (site := next((each.site for each in best.evidence if each.site), None)) is None:
                    continue
                is_ignored = slug in program.ignored
                if is_ignored:
                    self.ignored.setdefault(slug, []).append(script)
                before = found.get((site.path, slug))
                weight = not is_ignored, _is_certain(best.evidence)
                if before is None or weight > (not before.accepted, before.certain):
                    finding = self._finding(*self._failing[slug], site, best)
                    found[site.path, slug] = replace(finding, accepted=is_ignored)
        return list(found.values())
