"""Scenarios and load plans are called by name. This finds the one that a call means."""

import re

from odigraph_loaders.repository.objects import Head, Repository

LATEST = "-1"


def _version_order(version: str) -> list[tuple[str, int, str]]:
    """Runs of digits compare as numbers, so 10 follows 9 and 1_10 follows 1_9."""
    pieces = re.findall(r"(\D*)0*(\d*)", version.upper())
    return [(text, len(digits), digits) for text, digits in pieces]


def version_of(scenario: Head) -> str:
    return scenario.row.get("SCEN_VERSION", "").strip()


class JobIndex:
    def __init__(self, repository: Repository) -> None:
        self._load_plans = {head.name.strip().upper(): head for head in repository.heads("SNP_LOAD_PLAN")}
        self._versions: dict[str, list[Head]] = {}
        for head in sorted(repository.heads("SNP_SCEN"), key=lambda head: _version_order(version_of(head))):
            self._versions.setdefault(head.name.strip().upper(), []).append(head)

    def scenario(self, name: str, version: str | None = None) -> Head | None:
        """No version, or -1, means the highest."""
        versions = self._versions.get(name.strip().upper(), [])
        version = (version or "").strip().upper()
        if version in ("", LATEST):
            return versions[-1] if versions else None
        return next((head for head in versions if version_of(head).upper() == version), None)

    def load_plan(self, name: str) -> Head | None:
        return self._load_plans.get(name.strip().upper())
