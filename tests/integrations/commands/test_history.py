"""Finding in git's output a secret that only the history still has."""

import subprocess
import time

import pytest

from apc.integrations.commands import history
from apc.integrations.commands.files import Files
from apc.integrations.commands.shown_secrets import ShownSecrets

KEY = "made-up-0a1b2c3d4e5f"


def git(root, *words, given=None):
    subprocess.run(["git", "-C", root, *words], input=given, text=True, check=True, capture_output=True)


def commit(root, name, *versions):
    head = "commit refs/heads/main\ncommitter A <a@b.example> 1 +0000\ndata 0\n"
    stream = "".join(f"{head}M 644 inline {name}\ndata {len(text)}\n{text}\n" for text in versions)
    git(root, "fast-import", "--force", given=stream)


@pytest.fixture
def shown(tmp_path, catalog):
    git(tmp_path, "init", "--initial-branch=main")
    return ShownSecrets(catalog.names, Files(catalog), str(tmp_path))


def test_the_oldest_of_many_versions_counts(tmp_path, shown):
    commit(tmp_path, "prod.env", f"API_KEY={KEY}", *(f"PORT={port}" for port in range(200)))
    assert shown.committed_value_in(KEY) == f"{tmp_path}/prod.env"
    assert shown.committed_value_in("API_KEY=another-0a1b2c3d4e5f") is None


def test_a_file_that_is_clean_today_counts_by_what_it_held(tmp_path, shown):
    commit(tmp_path, ".npmrc", f"//packages.example/:_authToken={KEY}", "save-exact=true")
    git(tmp_path, "checkout", "main", "--", ".")
    assert shown.committed_value_in(KEY) == f"{tmp_path}/.npmrc"


def test_a_commit_that_was_replaced_counts(tmp_path, shown):
    commit(tmp_path, "prod.env", f"API_KEY={KEY}")
    commit(tmp_path, "README.md", "")
    assert shown.committed_value_in(KEY) == f"{tmp_path}/prod.env"


def test_when_git_is_too_slow_a_likely_secret_counts_and_git_is_asked_again(tmp_path, shown, monkeypatch):
    commit(tmp_path, "prod.env", f"API_KEY={KEY}")
    run = subprocess.run

    def too_slow(command, **options):
        return run(command, **options | ({"timeout": 0} if "--objects" in command else {}))

    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", too_slow)
        assert "looks like a secret" in shown.committed_value_in(f"-API_KEY={KEY}")
        assert shown.committed_value_in("+PORT=8080") is None
    monkeypatch.setattr(history, "_PAUSE_SECONDS", 0)
    assert shown.committed_value_in(KEY) == f"{tmp_path}/prod.env"
    assert shown.committed_value_in("API_KEY=another-0a1b2c3d4e5f") is None


def test_large_versions_are_read_quickly_and_a_few_at_a_time(tmp_path, shown):
    commit(tmp_path, "prod.env", *(f"API_KEY={KEY}{number}\n{'a' * 900_000}" for number in range(5)))
    start = time.monotonic()
    assert "looks like a secret" in shown.committed_value_in(f"API_KEY={KEY}0")
    assert shown.committed_value_in(f"{KEY}0") == f"{tmp_path}/prod.env"
    assert time.monotonic() - start < 30


def test_a_folder_that_is_no_repository_has_no_history(tmp_path, catalog):
    assert ShownSecrets(catalog.names, Files(catalog), str(tmp_path)).committed_value_in(f"API_KEY={KEY}") is None
