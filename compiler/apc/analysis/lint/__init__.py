"""Manifests that compile, but probably do not do what their author wants."""

import re
from collections.abc import Collection
from pathlib import Path

from apc.analysis.limits import Limits
from apc.analysis.lint import arguments, dead_entries, exemptions, scopes, unbounded
from apc.analysis.lint.findings import COMPILE_ERROR, COMPILE_WARNING, Finding
from apc.analysis.subject import Subject
from apc.manifest.diagnostics import Diagnostic, ManifestError

_IGNORING = re.compile(r"#\s*apc-lint:\s*ignore\s+([a-z, -]+)")


def lint(folder: Path, limits: Limits, ignored: Collection[str] = ()) -> tuple[list[Finding], list[str]]:
    """The findings, compile errors among them, and what could not be examined."""
    try:
        subject = Subject(folder)
    except ManifestError as error:
        return [_from_the_compiler(diagnostic) for diagnostic in error.diagnostics], []
    sessions = dead_entries.DeadEntries(subject, limits)
    found = {
        *map(_from_the_compiler, subject.warnings),
        *arguments.findings(subject.manifests),
        *exemptions.findings(subject.manifests),
        *scopes.findings(subject.manifests),
        *unbounded.findings(subject.manifests),
        *sessions.findings(),
    }
    kept = (finding for finding in found if finding.rule not in ignored and not _is_waived(finding))
    return sorted(kept, key=lambda finding: finding.place), list(dict.fromkeys(sessions.unexamined))


def _from_the_compiler(diagnostic: Diagnostic) -> Finding:
    return Finding(COMPILE_ERROR if diagnostic.severity == "error" else COMPILE_WARNING, diagnostic)


def _is_waived(finding: Finding) -> bool:
    """By a comment on its line, or alone on the line above."""
    span = finding.diagnostic.span
    above = span._replace(line=span.line - 1).source_line.strip() if span.line > 1 else ""
    comments = _IGNORING.findall(f"{span.source_line}\n{above if above.startswith('#') else ''}")
    return any(finding.rule in re.split("[, ]+", names) for names in comments)
