"""The tracking job against a local stand-in for GitHub's issue API."""

import json
import os
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import pytest

from rllib_repros import storage
from rllib_repros.results.law_reports import CaseResult
from rllib_repros.upstream import github as client
from rllib_repros.upstream import tracking
from rllib_repros.upstream.changes import Change, WatchReport
from tests import samples

FIXED = Change("fixed upstream", "sample", "bug", happened="passed")


@dataclass
class GitHub:
    """It keeps its own time, which passes only while the client sleeps."""

    address: str = ""
    issues: list = field(default_factory=list)
    write_times: list = field(default_factory=list)
    now: float = 0
    limited_until: float = 0
    may_label: bool = True

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def answer(self, method, address, sent):
        if address.path == "/user":
            return 200, {"login": "watcher"}
        if method == "GET":
            query = parse_qs(address.query)
            listed = [issue for issue in self.issues if issue["labels"] or "labels" not in query]
            start = (int(query["page"][0]) - 1) * 2
            return 200, listed[start : start + 2]
        if self.now < self.limited_until:
            return 403, {"message": "You have exceeded a secondary rate limit."}
        if len(sent.get("body", "")) > 65_536:
            return 422, {}
        self.write_times.append(self.now)
        if method == "PATCH":
            self.issues[int(address.path.rpartition("/")[2]) - 1].update(sent)
            return 200, {}
        labels = [{"name": name} for name in sent["labels"] if self.may_label]
        issue = {**sent, "number": len(self.issues) + 1, "state": "open", "labels": labels}
        self.issues.append(issue | {"user": {"login": "watcher", "type": "User"}})
        return 201, issue


@pytest.fixture
def github(monkeypatch):
    stand_in = GitHub()
    monkeypatch.setattr(client, "time", stand_in)

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            status, reply = 401, {"message": "Bad credentials"}
            if self.headers["Authorization"] == "Bearer token":
                status, reply = stand_in.answer(self.command, urlsplit(self.path), sent)
            self.send_response(status)
            if status == 403:
                self.send_header("Retry-After", f"{stand_in.limited_until - stand_in.now:.0f}")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PATCH = answer  # noqa: N815

    with samples.serving(Handler) as stand_in.address:
        yield stand_in


def report(*changes, outcome="passed", channel="release"):
    return WatchReport(
        cells={}, results=(samples.result(outcome),), channel=channel, changes=changes
    )


@pytest.fixture
def track(github):
    def run(*changes, **parts):
        issues = client.Issues(github.address, "o/r", "token")
        return list(tracking.sync_all([report(*changes, **parts)], issues))

    return run


@pytest.fixture
def track_files(github, tmp_path):
    def run(*reports, token="token"):
        files = [tmp_path / f"{each.channel}.json" for each in reports]
        for file, each in zip(files, reports, strict=True):
            file.write_bytes(storage.as_json(each))
        env = {"GITHUB_API_URL": github.address, "GITHUB_REPOSITORY": "o/r", "GITHUB_TOKEN": token}
        return samples.cli("track", *files, env={**os.environ, **env})

    return run


def states(github):
    return [issue["state"] for issue in github.issues]


def test_one_issue_is_opened_updated_closed_and_reopened(track, github):
    assert track(FIXED) == ["Opened issue 1."]
    assert track(FIXED) == []
    assert track(Change("fixed upstream", "sample", blame="ray")) == ["Updated issue 1."]
    assert track(channel="nightly") == []
    assert track() == ["Closed issue 1."]
    track(FIXED)
    assert states(github) == ["open"]


def test_a_violated_law_has_one_issue_until_its_own_case_holds(github):
    def track(case, outcome):
        changes = [Change("law violated", None, happened="rows: 4, not 3", case=case)]
        watched = WatchReport(
            cells={},
            results=(),
            channel="release",
            changes=tuple(changes if outcome == "violated" else ()),
            cases=(CaseResult("rows", case, "cell", outcome),),
        )
        assert watched.status == (outcome == "violated")
        return list(tracking.sync(watched, client.Issues(github.address, "o/r", "token")))

    assert track("rows:size=3", "violated") == ["Opened issue 1."]
    assert github.issues[0]["title"] == "[release] Law violated: rows"
    assert track("rows:size=31", "violated") == ["Updated issue 1."]
    assert track("rows:size=3", "held") == []
    assert track("rows:size=31", "known") == ["Closed issue 1."]


def test_a_broken_environment_closes_nothing(track, github):
    track(FIXED)
    track(Change("environment broken", None), outcome="setup-error")
    assert states(github) == ["open", "open"]
    assert track(FIXED) == ["Closed issue 2."]


def test_duplicates_on_later_pages_are_closed(track, github):
    track(FIXED)
    github.issues.extend({**github.issues[0], "number": number} for number in (2, 3))
    track(FIXED)
    assert states(github) == ["open", "closed", "closed"]


def test_an_issue_closed_as_not_planned_stays_closed(track, github):
    track(FIXED)
    github.issues[0].update(state="closed", state_reason="not_planned")
    assert track(FIXED) == []


def test_an_issue_without_its_label_is_found_by_its_mark(track, github):
    github.may_label = False
    assert (track(FIXED), track(FIXED)) == (["Opened issue 1."], [])


def test_a_strangers_copy_of_the_mark_does_not_count(track, github):
    github.may_label = False
    track(FIXED)
    github.issues[0].update(user={"login": "stranger"}, state="closed", state_reason="not_planned")
    assert track(FIXED) == ["Opened issue 2."]


def test_writes_are_a_second_apart_and_obey_retry_after(track, github):
    github.limited_until = 90
    track(*(Change("fixed upstream", f"repro{number}") for number in range(100)))
    assert (len(github.issues), github.write_times[0]) == (100, 90)
    assert min(later - earlier for earlier, later in pairwise(github.write_times)) >= 1


def test_one_error_in_many_repros_is_one_issue(track, github):
    names = ["sample", *(f"repro{number}" for number in range(99))]
    changes = [
        Change("our fix broken", name, happened=f"other-error: TypeError: bad shape {len(name)}")
        for name in names
    ]
    another = Change("regression", "odd_one", happened="other-error: KeyError: 'x'")
    assert track(*changes, another) == ["Opened issue 1.", "Opened issue 2."]
    assert all(name in github.issues[0]["title"] + github.issues[0]["body"] for name in names)
    assert track(*changes, another) == []
    assert track(another) == ["Closed issue 1."]


def test_releases_come_first_and_other_channels_do_not_repeat_them(track_files, github):
    nightly = report(Change("regression", "only_nightly"), FIXED, channel="nightly")
    assert track_files(nightly, report(FIXED)).stdout == "Opened issue 1.\nOpened issue 2.\n"
    assert [issue["title"] for issue in github.issues] == [
        "[release] Fixed upstream: sample",
        "[nightly] Regression: only_nightly",
    ]


def test_error_text_stays_text_and_fits(track, github):
    text = "\n``````\n@someone <img src=x> #1 https://u:hunter2@h \N{PILE OF POO}" * 1000
    fields = dict.fromkeys(["expected", "traceback", "blame", "header_edit", "script"], text)
    happened = f"other-error: {text}"
    track(*(Change("regression", f"@x y{n:0100}", happened=happened, **fields) for n in range(70)))
    (issue,) = github.issues
    outside = re.sub(r"(?ms)^````\w+$.*?^ {0,3}`{4,} *$", "", issue["body"]) + issue["title"]
    assert "@someone" in issue["body"]
    assert "hunter2" not in issue["body"]
    assert not re.search("@|<img|#1", outside)


def test_refusal_is_an_error_with_githubs_reason(track_files):
    done = track_files(report(FIXED), token="wrong")
    assert done.returncode == 3
    assert "401" in done.stderr and "Bad credentials" in done.stderr
