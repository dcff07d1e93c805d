from rllib_repros.render import run_report
from rllib_repros.results.reports import CellSummary, ErrorSummary, Report
from tests import samples


def render(*results, cells=("c",)):
    summaries = dict.fromkeys(cells, CellSummary.of(samples.cell()))
    return run_report.render(Report(cells=summaries, results=results))


def test_grid_reads_at_80_columns():
    cells = [f"cell{number}" for number in range(30)]
    slugs = ["short", "long_" * 12]
    text = render(*(samples.result(repro=s, cell=c) for s in slugs for c in cells), cells=cells)
    assert max(map(len, text.splitlines())) <= 80
    assert text.count(" ok") == 60
    assert all(name in text for name in slugs + cells)


def test_surprise_has_all_that_is_needed_to_act():
    error = ErrorSummary("TypeError", "oops")
    text = render(
        samples.result(
            "other-error", False, error=error, expected="a pass", log="/l", path="/a b.py"
        )
    )
    for line in (
        "expected: a pass",
        "happened: other-error: TypeError: oops",
        "log:      /l",
        "rerun:    rllib-repros matrix '/a b.py' --variant bug --cell c --fresh",
        "next:     If this is the same bug",
    ):
        assert line in text


def test_error_text_cannot_command_a_terminal_or_a_workflow():
    error = ErrorSummary("E", "x" * 70 + " ::add-mask::y ##[error]z \x1b[2J")
    text = render(samples.result("other-error", False, error=error))
    assert not [line for line in text.splitlines() if line.strip().startswith("::")]
    assert "##[" not in text
    assert "\x1b" not in text
