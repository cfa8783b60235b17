"""What `lineage doctor` learns from one check."""

from dataclasses import dataclass
from enum import StrEnum


class Part(StrEnum):
    CONFIG = "config"
    STORE = "store"
    SOURCES = "sources"
    OPENLINEAGE = "openlineage"


class Verdict(StrEnum):
    PASS = "pass"
    WARN = "warn"
    """A part is not in use, which may be meant."""
    FAIL = "fail"
    UNKNOWN = "unknown"
    """The check was tried, and could not tell."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    subject: str
    verdict: Verdict
    message: str
    fix: str | None = None
    """Every failure and every unknown has one."""


def ok(subject: str, message: str) -> Diagnosis:
    return Diagnosis(subject, Verdict.PASS, message)


def warning(subject: str, message: str, fix: str | None = None) -> Diagnosis:
    return Diagnosis(subject, Verdict.WARN, message, fix)


def problem(subject: str, message: str, fix: str) -> Diagnosis:
    return Diagnosis(subject, Verdict.FAIL, message, fix)


def unknown(subject: str, message: str, fix: str) -> Diagnosis:
    return Diagnosis(subject, Verdict.UNKNOWN, message, fix)
