"""Throwaway PostgreSQL servers with the staged build of grasp installed."""

from .cluster import Cluster
from .install import REPOSITORY, Install

__all__ = ["REPOSITORY", "Cluster", "Install"]
