import pytest

from rllib_repros import paths
from rllib_repros.api import history, removals, replacements
from rllib_repros.results.measurements import Measurements
from tests.api.samples import history_of, sources

BASE = """
    import torch

    class Config:
        def __init__(self):
            self.lr = 1
        def training(self, *, lr=None, old=DEPRECATED_VALUE, gone=DEPRECATED_VALUE):
            if old != DEPRECATED_VALUE:
                deprecation_warning(old="old", new="lr", error=False)
            if gone != DEPRECATED_VALUE:
                deprecation_warning("gone", "lr", True)
            if lr is not None and lr < 0:
                raise ValueError("a negative rate is deprecated")
            return self
        def evaluation(self, **kwargs):
            pass
        @Deprecated(new="Config.training", error=False)
        def train(self, **kwargs):
            return self.training(**kwargs)
        @Deprecated(new="Config.training", error=True)
        def stub(self):
            pass
        def abstract(self):
            raise NotImplementedError

    class Model(torch.nn.Module):
        pass
"""
CHILD = """
    from .base import Config as Parent

    @dataclass
    class Spec:
        size: int = 1

    class Child(Parent):
        def training(self, *, clip=None, **kwargs):
            super().training(**kwargs)
            return self

    if __name__ == "__main__":
        script = 1
"""
SAMPLE = history_of(
    sources(
        base=BASE,
        child=CHILD,
        star="from ray.rllib.child import *",
        stub="deprecation_warning('stub', 'ray.rllib.base', error=True)\nX = 1",
        broken="from ray.rllib.stub import X",
    )
)


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("child.Child.lr", "usable"),
        ("child.Parent.training", "usable"),
        ("star.Child.training(clip=...)", "usable"),
        ("child.Child.training(lr=...)", "usable"),
        ("child.Child.train(clip=...)", "usable"),
        ("child.Child.abstract", "usable"),
        ("child.Spec(size=...)", "usable"),
        ("child.Child.train", "deprecated"),
        ("child.Child.training(old=...)", "deprecated"),
        ("child.Child.training(gone=...)", "raises"),
        ("child.Child.stub", "raises"),
        ("stub.X", "raises"),
        ("broken", "raises"),
        ("base.Config.training(clip=...)", "missing"),
        ("child.Child.nothing", "missing"),
        ("child.Spec(other=...)", "missing"),
        ("child.script", "missing"),
        ("child.Child.evaluation(anything=...)", "ignored"),
        ("base.Model.parameters", "unknown"),
    ],
)
def test_status(name, status):
    assert SAMPLE.status(f"ray.rllib.{name}", "1.0.0") == status


def test_members_and_chained_calls():
    names, child = SAMPLE.at("1.0.0"), "ray.rllib.child.Child"
    assert {"lr", "stub", "training"} <= set(names.members(child))
    assert names.members(f"{child}.training") == ["clip", "gone", "lr", "old"]
    assert names.returns_self(f"{child}.training")
    assert names.returns_self(f"{child}.train")
    assert not names.returns_self(f"{child}.evaluation")


THING = "class Thing: pass"


@pytest.mark.parametrize(
    ("releases", "moved_to"),
    [
        ([{"a": THING}, {"b": THING}], "ray.rllib.b.Thing"),
        ([{"a": THING, "b": THING}, {"b": THING}], None),
        ([{"a": THING}, {"b": THING, "c": THING}], None),
        ([{"a": THING}, {}, {"b": THING}], None),
    ],
    ids=["moved", "a twin remains", "two candidates", "reused after a gap"],
)
def test_a_move_needs_one_successor(releases, moved_to):
    known = history_of(*(sources(**each) for each in releases))
    found = replacements.find(known, "ray.rllib.a.Thing", known.newest)
    assert (found and found.text) == moved_to


def test_a_method_that_went_to_a_base_is_not_removed():
    before = "class A:\n def f(self, x): pass\n def g(self): pass"
    after = "class B:\n def f(self): pass\nclass A(B): pass"
    known = history_of(sources(a=before, b=THING), sources(a=after))
    names = [each.name for each in removals.between(known, "1.0.0", "2.0.0")]
    assert names == ["ray.rllib.a.A.f(x=...)", "ray.rllib.a.A.g", "ray.rllib.b"]


def test_the_committed_history_is_small_and_has_every_measured_release():
    file = paths.bundled() / history.FILE
    known = history.load()
    assert known.releases == list(Measurements(file.parent).releases), "run `nox -s api`"
    assert known.working("ray.rllib.policy.Policy") == known.releases
    assert file.stat().st_size < 3_000_000


@pytest.mark.parametrize(
    ("ray", "nearest"),
    [("2.9.2", "2.9.0"), ("2.36", "2.36.1"), ("2.15", "2.12.0"), ("0.8", "1.4.0")],
)
def test_a_release_that_was_not_measured_takes_the_nearest(ray, nearest):
    assert history.load().nearest(ray) == nearest
