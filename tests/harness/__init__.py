"""Throwaway PostgreSQL servers with the staged build of grasp installed."""

import pytest

from .cluster import Cluster
from .install import REPOSITORY, Install

pytest.register_assert_rewrite("harness.sample")

__all__ = ["REPOSITORY", "Cluster", "Install"]
