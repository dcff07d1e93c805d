"""The site in headless Chromium, opened from files, with the network off."""

import shutil

import pytest

from rllib_repros.corpus import catalog
from rllib_repros.explain import logs, matching
from rllib_repros.results.measurements import Measurements
from rllib_repros.results.versions import Versions
from rllib_repros.site import html_pages
from tests.explain import pastes, unrelated
from tests.sample_corpus import CODE, LOGS, LOUD, SILENT, TRACEBACK, Corpus

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HOSTILE = "</script><img src=x onerror=document.title=1>"


@pytest.fixture(scope="module")
def tab():
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture(scope="module")
def small_site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        corpus = Corpus(root)
        cured = corpus.add("cured", LOUD, kind="defect", keys='applies = { ray = ">=2.9" }')
        corpus.measure(cured, {"2.9.0": 0, "2.43.0": None}, TRACEBACK + HOSTILE + "x" * 300)
        story = f"Odd {HOSTILE}\n\n{HOSTILE}\n\n`{HOSTILE}`\n\n{HOSTILE}"
        code = CODE.replace("True", repr(HOSTILE))
        odd = corpus.add("odd", SILENT, keys='stack = "old"', story=story, code=code, topic="envs")
        corpus.measure(odd, {"2.2.0": 0, "2.43.0": 0})
        html_pages.build(root / "out", catalog.select(), Versions())
    return root / "out"


@pytest.fixture
def front(tab, small_site):
    errors, addresses = [], []
    listeners = {
        "pageerror": lambda error: errors.append(error),
        "request": lambda request: addresses.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto((small_site / "index.html").as_uri())
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []
    assert all(address.startswith(small_site.as_uri()) for address in addresses)


def rows(tab):
    return tab.eval_on_selector_all("#rows > li", "rows => rows.map(row => row.dataset.repro)")


def test_the_search_gives_the_answers_of_explain(tab, tmp_path):
    repros = catalog.select()
    founding = catalog.select(tags=["founding"])
    html_pages.build(tmp_path, founding, Versions())
    index = matching.Index(founding, Measurements())
    texts = [paste(log.read_text()) for log in LOGS.glob("*.log") for paste in pastes.ALL]
    texts += [*unrelated.errors(), *(repro.title for repro in repros), "adam restore", "lstm"]
    tab.goto((tmp_path / "index.html").as_uri())
    script = "texts => texts.map(t => explain(t).matches.map(m => [m.repro.slug, m.why]))"
    for text, theirs in zip(texts, tab.evaluate(script, texts), strict=True):
        ours = [[m.repro.slug, m.why] for m in index.explain([logs.clean(text)]).matches]
        assert theirs[: len(ours) or None] == ours, text
    for log in LOGS.glob("*.log"):
        tab.fill("#query", log.read_text())
        assert rows(tab)[0] == log.stem


def test_the_keyboard_alone_leads_from_an_error_to_its_diff(front):
    front.keyboard.press("/")
    front.keyboard.insert_text(TRACEBACK)
    assert "A flag is off." in front.inner_text("#answer")
    front.keyboard.press("Tab")
    with front.expect_navigation():
        front.keyboard.press("Enter")
    assert front.inner_text(".diff ins") == "+ train(True)"
    assert front.inner_text(".diff ins mark") == "True"
    assert front.inner_text(".traceback samp") == "KeyError: 'seq_lens'"


def test_an_unknown_error_points_to_new(front):
    front.fill("#query", "OSError: disk full")
    assert rows(front) == []
    assert "rllib-repros new" in front.inner_text("#nothing")
    front.fill("#query", "cur")
    assert rows(front) == ["cured"]
    front.keyboard.press("Escape")
    assert rows(front) == ["odd", "cured"]


def test_filters_choose_rows_and_survive_a_reload(front):
    for name, value, expected in [
        ("topic", "envs", ["odd"]),
        ("kind", "defect", ["cured"]),
        ("kind", "silent", ["odd"]),
        ("stack", "new", ["cured"]),
        ("ray", "2.9.0", ["odd", "cured"]),
    ]:
        front.select_option(f"[name={name}]", value)
        assert rows(front) == expected
        front.select_option(f"[name={name}]", "")
    front.select_option("[name=ray]", "2.43.0")
    front.reload()
    assert rows(front) == ["odd"]
    front.fill("#query", TRACEBACK)
    front.click("#unfilter")
    assert rows(front) == ["cured"]


def test_the_heat_map_tells_states_apart_in_words_and_by_shape(front):
    assert [strip.get_attribute("aria-label") for strip in front.locator(".strip").all()] == [
        "reproduced on 2.2.0; not measured on 2.9.0; reproduced on 2.43.0",
        "not applicable on 2.2.0; reproduced on 2.9.0; passing on 2.43.0",
    ]
    script = "keys => keys.map(key => getComputedStyle(key).backgroundImage.split('(')[0])"
    assert len(set(front.eval_on_selector_all(".legend i", script))) == 4


def test_pages_escape_text_fit_a_phone_and_follow_the_colour_scheme(front, small_site):
    front.set_viewport_size({"width": 340, "height": 700})
    front.fill("#query", "odd onerror")
    assert front.inner_text("#answer-fix") == HOSTILE
    for page in (None, "odd", "cured"):
        if page:
            front.goto((small_site / "repro" / f"{page}.html").as_uri())
        front.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
        assert HOSTILE in front.inner_text("main")
        assert front.locator("main img").count() == 0
        assert front.evaluate("document.documentElement.scrollWidth") <= 340
    light = front.evaluate("getComputedStyle(document.body).backgroundColor")
    front.emulate_media(color_scheme="dark")
    assert front.evaluate("getComputedStyle(document.body).backgroundColor") != light
