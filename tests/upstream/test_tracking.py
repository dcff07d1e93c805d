"""The tracking job against a local stand-in for GitHub's issue API."""

import json
import os
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from rllib_repros import storage
from rllib_repros.upstream.changes import Change, WatchReport
from tests import samples

FIXED = Change("fixed upstream", "sample", "bug", happened="passed")


@pytest.fixture
def github():
    issues = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            address = urlsplit(self.path)
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            status, reply = 200, {}
            if self.headers["Authorization"] != "Bearer token":
                status = 401
            elif len(sent.get("body", "")) > 65_536:
                status = 422
            elif self.command == "GET":
                start = (int(parse_qs(address.query)["page"][0]) - 1) * 2
                reply = issues[start : start + 2]
            elif self.command == "POST":
                issues.append(reply := {**sent, "number": len(issues) + 1, "state": "open"})
            else:
                issues[int(address.path.rpartition("/")[2]) - 1].update(sent)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PATCH = answer  # noqa: N815

    with samples.serving(Handler) as address:
        yield address, issues


@pytest.fixture
def track(github, tmp_path):
    def run(*changes, outcome="passed", channel="release", token="token"):
        report = WatchReport(
            cells={}, results=(samples.result(outcome),), channel=channel, changes=changes
        )
        (tmp_path / "watch.json").write_bytes(storage.as_json(report))
        env = {"GITHUB_API_URL": github[0], "GITHUB_REPOSITORY": "o/r", "GITHUB_TOKEN": token}
        return samples.cli("track", tmp_path / "watch.json", env={**os.environ, **env})

    return run


def test_one_issue_is_opened_updated_closed_and_reopened(track, github):
    assert track(FIXED).stdout == "Opened issue 1.\n"
    assert track(FIXED).stdout == ""
    assert track(Change("fixed upstream", "sample", blame="ray")).stdout == "Updated issue 1.\n"
    assert track(channel="nightly").stdout == ""
    assert track().stdout == "Closed issue 1.\n"
    track(FIXED)
    assert [issue["state"] for issue in github[1]] == ["open"]


def test_a_broken_environment_closes_nothing(track, github):
    track(FIXED)
    track(Change("environment broken", None), outcome="setup-error")
    assert [issue["state"] for issue in github[1]] == ["open", "open"]
    assert track(FIXED).stdout == "Closed issue 2.\n"


def test_duplicates_on_later_pages_are_closed(track, github):
    track(FIXED)
    github[1].extend({**github[1][0], "number": number} for number in (2, 3))
    track(FIXED)
    assert [issue["state"] for issue in github[1]] == ["open", "closed", "closed"]


def test_error_text_stays_text_and_fits(track, github):
    text = "\n``````\n@someone <img src=x> #1 \N{PILE OF POO}" * 9000
    fields = dict.fromkeys(["expected", "happened", "traceback", "blame", "header_edit"], text)
    assert track(Change("regression", "@x y", script=text, **fields)).returncode == 0
    (issue,) = github[1]
    outside = re.sub(r"(?ms)^````\w+$.*?^ {0,3}`{4,} *$", "", issue["body"]) + issue["title"]
    assert "@someone" in issue["body"]
    assert not re.search("@|<img|#1", outside)


def test_refusal_is_an_error(track):
    done = track(FIXED, token="wrong")
    assert done.returncode == 3
    assert "401" in done.stderr
