from rllib_repros.corpus import diff

TWO_MODELS = """
def shared(model): ...

class Last:
    def forward(self, x):
        return x[-1]

class Every:
    def forward(self, x):
        return x

def bug():
    shared(Last)

def fixed():
    # All steps.
    shared(Every)
"""


def test_diff_follows_the_variants_into_what_only_one_of_them_uses(corpus):
    assert list(map(str, diff.lesson(corpus.add("a", code=TWO_MODELS)))) == [
        "- class Last:",
        "+ class Every:",
        "      def forward(self, x):",
        "-         return x[-1]",
        "+         return x",
        "",
        "- shared(Last)",
        "+ # All steps.",
        "+ shared(Every)",
    ]


def test_diff_of_a_dependency_repro_is_its_pins(corpus):
    pins = 'pins = { bug = ["x==2"], fixed = ["x==1"] }'
    code = "def bug():\n    go()\ndef fixed():\n    go()\n"
    repro = corpus.add("a", kind="dependency", keys=pins, code=code)
    assert list(map(str, diff.lesson(repro))) == ["- # requires x==2", "+ # requires x==1"]


def test_a_difference_in_defaults_is_shown(corpus):
    code = "def bug(size=32):\n    go(size)\ndef fixed(size=8):\n    go(size)\n"
    assert "+ def fixed(size=8):" in map(str, diff.lesson(corpus.add("a", code=code)))


def test_a_flag_is_shown_with_the_shared_lines_that_it_switches(corpus):
    code = (
        "def resume(size, again):\n    load(size)\n    if again:\n        apply()\n    check()\n"
        "def bug():\n    resume(8, again=False)\ndef fixed():\n    resume(8, again=True)\n"
    )
    assert list(map(str, diff.lesson(corpus.add("a", code=code)))) == [
        "  def resume(size, again):",
        "      ...",
        "      if again:",
        "          apply()",
        "",
        "- resume(8, again=False)",
        "+ resume(8, again=True)",
    ]


def test_a_class_is_shown_with_the_setting_that_takes_it_but_not_with_the_check(corpus):
    code = (
        "def train(learner):\n    config.training(learner_class=learner)\n    assert ran(learner)\n"
        "def bug():\n    train(Stock)\ndef fixed():\n    train(Mended)\n"
    )
    assert list(map(str, diff.lesson(corpus.add("a", code=code)))) == [
        "  def train(learner):",
        "      config.training(learner_class=learner)",
        "",
        "- train(Stock)",
        "+ train(Mended)",
    ]


def test_a_helper_that_one_variant_calls_is_shown_once(corpus):
    code = (
        "def sync(algo):\n    algo.sync()\n"
        "def bug():\n    go()\ndef fixed():\n    sync(algo)\n    go()\n"
    )
    lines = [line.text for line in diff.lesson(corpus.add("a", code=code))]
    assert lines.count("    algo.sync()") == 1
