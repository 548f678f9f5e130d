"""The manifests, commands and programs that the docs show do what the docs say."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from apc.language.vocabulary import CODES
from tests.support.manifests import write_folder
from tests.support.paths import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.DOTALL | re.MULTILINE)


def python(*words):
    return subprocess.run([sys.executable, *words], check=True, capture_output=True, text=True).stdout


def test_the_readme(apc):
    write_folder(Path("policies"), {"helpdesk.yaml": blocks("README.md", "yaml")[0]})
    command, output = blocks("README.md", "console")[0].replace("\\\n", "").split("\n", 1)
    assert apc(*shlex.split(command)[2:]).stdout == output
    assert python("-c", blocks("README.md", "python")[0]).startswith("This call was denied")


def test_the_manual(apc):
    documents = [*blocks("docs/manifests.md", "yaml"), *blocks("docs/decisions.md", "yaml")]
    files = {"all.yaml": "---\n".join(documents), "all.test.yaml": blocks("docs/commands.md", "yaml")[0]}
    write_folder(Path("policies"), files)
    assert apc("compile", "policies", "--strict").exit_code == 0
    assert apc("test", "policies").exit_code == 0
    python("-c", blocks("docs/python.md", "python")[0])
    assert "in 1 session" in apc("audit", "verify").stdout


def test_the_demo(apc):
    assert python(REPOSITORY / "examples" / "injected_mail.py").count("  deny ") == 2
    assert "step 2, open_ticket, brought in untrusted_input" in apc("explain").stdout


def test_every_reason_code_is_documented_and_every_code_in_the_rego_is_known():
    page = (REPOSITORY / "docs" / "decisions.md").read_text()
    assert [code for code in CODES if f"`{code}`" not in page] == []
    rego = "".join(path.read_text() for path in (REPOSITORY / "rego_templates").rglob("*.rego"))
    raised = set(re.findall(r'finding\.(?:new|deny)\([^,]+,\s+"(\w+)"', rego))
    assert "rule_of_two" in raised
    assert raised <= set(CODES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in linked.read_text().lower()
    assert [path for path in re.findall(r"`((?:tests|compiler)/\S+)`", text) if not (REPOSITORY / path).exists()] == []
