"""Runnable reproductions of Ray RLlib failures, and the harness that measures them."""

from rllib_repros import old_names

old_names.install()
