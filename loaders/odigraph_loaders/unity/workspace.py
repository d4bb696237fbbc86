"""Signing in to a Databricks workspace."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from databricks.sdk import WorkspaceClient
from databricks.sdk.config import Config

from odigraph.errors import InputError

RETRY_SECONDS = 60
"""The SDK would try an unreachable or throttled workspace for five minutes."""


@contextmanager
def workspace(profile: str | None = None) -> Iterator[WorkspaceClient]:
    """A client with the SDK's own settings, whose failures come out as InputError."""
    try:
        config = Config(
            profile=profile, retry_timeout_seconds=RETRY_SECONDS, product="odigraph", product_version=_version()
        )
    except (ValueError, OSError) as error:
        raise InputError(
            f"Cannot sign in to Databricks. Set DATABRICKS_HOST and DATABRICKS_TOKEN, or give --profile. {error}"
        ) from error
    try:
        yield WorkspaceClient(config=config)
    except OSError as error:  # The errors of the SDK and of requests, and their timeouts.
        raise InputError(f"Databricks at {config.host}: {error.__cause__ or error}") from error


def _version() -> str:
    """The SDK takes only three numbers."""
    return ".".join(version("odigraph").split(".")[:3])
