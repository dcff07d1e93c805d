"""A client for a repository's issues that keeps within GitHub's rate limits."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import requests

from rllib_repros.envs import package_index
from rllib_repros.errors import SetupError

# Only people with triage rights can set a label, so nobody else can plant an issue with it.
LABEL = "upstream-watch"

_ATTEMPTS = 5
_MAX_WAIT_SECONDS = 3600
# GitHub asks for this much after a rate limit that names no time.
_DEFAULT_WAIT_SECONDS = 60
_WORKFLOW_LOGIN = "github-actions[bot]"
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")


def _seconds_to_wait(response: requests.Response, attempt: int) -> float | None:
    """Return how long a rate limit asks us to wait, or None for any other answer."""
    if response.status_code not in (403, 429):
        return None
    headers = response.headers
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and headers.get("x-ratelimit-reset", "").isdigit()
    ):
        return max(0.0, int(headers["x-ratelimit-reset"]) - time.time()) + 1
    if response.status_code == 429 or "rate limit" in response.text.lower():
        return _DEFAULT_WAIT_SECONDS * 2.0**attempt
    return None


@dataclass
class Issues:
    api: str
    repository: str
    token: str
    seconds_between_writes: float = 1.0
    _next_write: float = 0.0

    def _send(self, method: str, address: str, **options: Any) -> requests.Response:
        if method != "GET":
            time.sleep(max(0.0, self._next_write - time.monotonic()))
        headers = {
            "Authorization": f"Bearer {self.token.strip()}",
            "Accept": "application/vnd.github+json",
        }
        response = requests.request(method, address, headers=headers, timeout=60, **options)
        if method != "GET":
            self._next_write = time.monotonic() + self.seconds_between_writes
        return response

    def _request(self, method: str, path: str, **options: Any) -> Any:
        address = f"{self.api.rstrip('/')}{path}"
        try:
            for attempt in range(_ATTEMPTS):
                response = self._send(method, address, **options)
                wait = _seconds_to_wait(response, attempt)
                if wait is None or wait > _MAX_WAIT_SECONDS or attempt == _ATTEMPTS - 1:
                    break
                time.sleep(wait)
            if response.ok:
                return response.json()
            cause = (
                f"{response.status_code} {response.reason}: {' '.join(response.text.split())[:300]}"
            )
        except requests.RequestException as error:
            cause = package_index.describe_failure(error)
        raise SetupError(f"GitHub did not take {method} {address}: {cause}")

    def call(self, method: str, path: str = "", **options: Any) -> Any:
        return self._request(method, f"/repos/{self.repository}/issues{path}", **options)

    @cached_property
    def _login(self) -> str:
        # A workflow's token may not ask who it is.
        with contextlib.suppress(SetupError, KeyError, TypeError):
            return str(self._request("GET", "/user")["login"])
        return _WORKFLOW_LOGIN

    def is_ours(self, issue: dict[str, Any]) -> bool:
        """Whether an issue with our mark is from us or a maintainer, and not a stranger's copy."""
        for label in issue.get("labels") or ():
            name = label["name"] if isinstance(label, dict) else label
            if name == LABEL:
                return True
        author = issue.get("user")
        if not author or author.get("type") == "Bot":
            return True
        return issue.get("author_association") in _MAINTAINERS or author["login"] == self._login

    def tracked(self) -> Iterator[dict[str, Any]]:
        """Yield every issue, labelled or not: GitHub drops a label that the token may not set."""
        query = {"state": "all", "per_page": 100, "direction": "asc"}
        number = 1
        while page := self.call("GET", params={**query, "page": number}):
            yield from (issue for issue in page if "pull_request" not in issue)
            number += 1
