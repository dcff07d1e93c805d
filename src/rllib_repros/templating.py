"""The Jinja templates that ship in this package."""

from functools import cache

import jinja2

from rllib_repros import paths


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(sorted(paths.PACKAGE.glob("*/templates"))),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def load(name: str) -> jinja2.Template:
    return _environment().get_template(name)
