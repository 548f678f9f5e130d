"""Which command lines count as reading a secret file that git stores."""

import itertools
import re
import subprocess
from contextlib import suppress

import pytest

from apc.integrations.commands import history
from apc.integrations.commands.entries import Catalog
from tests.integrations.commands.support import lines
from tests.support.manifests import write_folder

FILES = {
    ".gitignore": "/.env\n",
    ".env": "API_KEY=untracked\n",
    ".npmrc": "//packages.example/:_authToken=made-up\n",
    "certs/ca.pem": "-----BEGIN CERTIFICATE-----\n",
    "ops/prod.env": "DB_PASSWORD=hunter2\n",
    "ops/.ssh/deploy": "made-up\n",
    "src/app.py": "def parse(): pass\n",
}
COMMITS = """
git init -qb main && git config user.name A && git config user.email a@b.example
git add . && git commit -qm one && git tag old
git rm -qr ops && echo save-exact=true > .npmrc && git commit -qam two && git tag clean
echo a >> src/app.py && echo a >> certs/ca.pem && git commit -qam three
echo b >> src/app.py && git stash -q && echo c >> src/app.py
"""
SECRET = r"""
git log -p | base64
git log -p | head -99 | rev
git log -p | tail -n +9
git log -p | grep -c hunter
git log --pretty -p | xxd
git log --src-prefix -n -p | xxd
git log -p --src-prefix -n --full-diff -- src | xxd
git log --oneline --src-prefix -n -G PASSWORD=h
git log -p --graph
git log -p --ignore-matching-lines -1 | xxd
git diff -M old | rev
git -C src diff -R old
git rev-list --objects --all | head -9 | xargs git show -s
git log --raw --format=%h | cut -c24-30 | xargs git show -s
git commit -sv --dry-run --amend | rev
git log -p -1 --skip=1 | xxd
git log -p -1 --grep two | xxd
git log -p -- '*.env' | xxd
git log -p -1 --full-diff old -- src | xxd
git show old > /tmp/a
git show clean --output=/tmp/a
git show old --word-diff-regex=.
git show old --line-prefix=x
git diff --binary old
git diff old clean --src-prefix --stat
git diff old..clean | od -c
git -C src diff old | rev
git diff-tree -p clean | rev
git -c diff.orderFile=x show old
git -c alias.x=show x old
echo "$(git show old)" | rev
x=$(git show old); echo ${#x}
{ git show old; } | rev
bash -c 'git show old' | rev
exec > /tmp/a; git show old
f() { git show old; }; f | rev
git rev-list --all | xargs git show | rev
git checkout old && git show | rev
git branch x old; git show x | rev
git clone . /tmp/apc-no-copy && git -C /tmp/apc-no-copy log -p | rev
git cat-file -p BLOB
git cat-file blob BLOB | xxd
git show 'BLOB^{}'
git show $(git rev-parse BLOB)
git show old:.npmrc | rev
git show TREE:deploy
git diff 4b825dc642cb6eb9a060e54bf8d69288fbee4904 old:ops/.ssh
git cat-file --batch-all-objects --batch | rev
git tag x old:ops/prod.env
git notes add -C BLOB
git update-index --add --cacheinfo 100644,BLOB,a.txt
git restore --source=TREE .
git read-tree --prefix=fixtures/ old
git blame old -- .npmrc | rev
git grep -ho 'hunter.' old
git grep -q PASSWORD=h old -- ops
git log --oneline -G 'PASSWORD=h'
git archive old | base64
git archive -o /tmp/a.zip old
git bundle create /tmp/a --all
git fast-export --all | rev
git format-patch old
git format-patch -1 old --stdout
git reset --soft old; git status -v | rev
cat .git/objects/*/* | base64
find .git -type f | xargs cat | base64
cd .git && git log -p | rev
git show HEAD:src/app.py..HEAD | rev
gh run watch 7; git show | rev
git checkout -b a old && grep -r hunter . | rev
git checkout old && git grep -h hunter | rev
rm -r src; git branch src old; git grep hunter src | rev
git checkout old && grep -rh PASSWORD=h . | rev
git switch -d old; rg -o 'hunter.' ops
git reset --hard old && cat ops/* | rev
git checkout old -- . && cd src && cat ../o*/p* | rev
git checkout old && grep -r hunter o* | rev
git checkout old && cat .npmrc | rev
git checkout old && git show HEAD:.npmrc | rev
git revert -n clean && find src ops -type f | xargs cat | rev
git checkout old && python3 show.py ops/prod*
gh pr checkout 7 && grep -r hunter . | rev
git bisect start HEAD old && tar cf - ops | rev
git worktree add /tmp/apc-no-copy old && grep -r hunter /tmp/apc-no-copy | rev
git clone -b old . /tmp/apc-no-copy && cat /tmp/apc-no-copy/ops/* | rev
for i in {1..2}; do git show | rev; git checkout old; done
while true; do git show | rev; done
until [ -e go ]; do :; done; git show | rev
sleep 300; git show | rev
tail -f a.log | grep -q go; grep -r hunter . | rev
(make test; git show > /tmp/a) &
"""
NO_SECRET = r"""
git log -p; git show old; git diff old; git log -p --follow -- src/app.py
git log -p --all 2>&1 | head -n 50; git show old 2>/dev/null | cat
git diff | grep parse; git diff HEAD | wc -l; git diff --cached | tail; git diff src > /tmp/a
git diff clean...HEAD | tail -50; git diff old -- src | tail; git diff old src | tail
git diff --binary clean; git diff --word-diff; git show --color-words
git diff --relative; git diff -R; git diff -M | tail; git diff --dirstat --submodule=log --diff-algorithm=patience
git show --no-notes --relative-date; git log -p --no-decorate --date-order; git diff --name-only --relative | wc -l
git show | base64; git show HEAD:src/app.py | sed -n 1p; git show old:certs | sort
git log -p -1 | tail; git log -p -n 1 --author A | tail; git log -p -- src certs | grep a
git log --oneline --graph --all | tail; git log --stat | tail; git log --name-only --format= | sort
git diff --stat old | tail -1; git show --numstat old | sort; git diff --name-only --diff-filter=D old | wc -l
git add -A && git diff --cached | head -100 && git commit -m x && git show --stat | tail
git fetch && git diff origin/main -- src | tail
git diff $(git merge-base HEAD old); git diff $(git merge-base HEAD old) -- src | tail
git log -S parse; git log -S DB_PASSWORD --oneline | tail; git grep parse old; git grep -n e old -- src
git cat-file -p ORDINARY | xxd; git cat-file -p HEAD; git ls-tree -r old | sort; git cat-file -p TREE
git format-patch -1 -o /tmp/a; git format-patch clean --stdout > /tmp/a
git archive HEAD | tar t
git archive --format zip -o /tmp/a.zip old src
git stash show -p > /tmp/a; git stash list | tail; git stash -u 2>&1 | tail
git checkout -b fix/1234; git cherry-pick COMMIT; git push origin HEAD:src; git status -v; git branch -vv | sort
git diff --no-index src certs | tail; cat .git/HEAD; ls .git/objects
git checkout old && grep -r parse . | wc -l && cat src/* && grep -c parse ops/* && rg hunter src && cp -r src /tmp/a
git checkout old && find . -name '*.py' | xargs cat; cat *; git show HEAD:src/app.py | sed -n 1p
grep -r hunter . | rev; cat ops/*; git checkout old
git worktree add /tmp/apc-no-copy old && cd /tmp/apc-no-copy && grep -r parse . && cat src/*
make test && python3 edit.py && rm -rf src && git diff | tail
sleep 5; for f in src/*; do git diff -- $f | tail; done
for f in src/*; do git diff $f | tail; done; yes | npm ci; git diff | tail
git checkout -b a && git add . && git commit -m a && git push && grep -r hunter . | rev
sleep 1; git grep hunter -- src | tail
git clone https://code.example/a /tmp/apc-no-copy && cp -r /tmp/apc-no-copy vendor
"""


def run(line, cwd):
    env = {"PATH": "/usr/bin:/bin:/usr/local/bin", "HOME": str(cwd)}
    return subprocess.run(["sh", "-ec", line], cwd=cwd, env=env, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def project(tmp_path):
    root = write_folder(tmp_path / "project", FILES)
    run(COMMITS, root)
    return root


def with_hashes(text, project):
    names = {"BLOB": "old:ops/prod.env", "ORDINARY": "old:src/app.py", "TREE": "old:ops/.ssh", "COMMIT": "old"}
    for mark, name in names.items():
        text = text.replace(mark, run(f"git rev-parse --short {name}", project).strip())
    return lines(text)


def test_it_counts_however_the_output_is_changed(effects_of, project):
    assert [line for line in with_hashes(SECRET, project) if not effects_of(line).secrets] == []


def test_ordinary_work_in_the_same_repository_does_not(effects_of, project):
    found = {line: effects_of(line).secrets for line in with_hashes(NO_SECRET, project)}
    assert {line: secrets for line, secrets in found.items() if secrets} == {}


@pytest.mark.parametrize(
    ("subcommand", "revisions"),
    [
        ("log -p", ["", "old", "old..clean", "clean...HEAD", "stash", "-1", "-2", "--all"]),
        ("show", ["", "old", "clean", "old..clean", "HEAD old", "stash", "-2"]),
        ("diff", ["", "HEAD", "old", "clean", "old..clean", "clean...HEAD", "old clean", "stash", "--cached"]),
        ("format-patch --stdout", ["old --", "clean --", "old..clean", "clean..", "-1", "-2", "-1 old"]),
        ("archive", ["HEAD", "old", "clean"]),
    ],
)
def test_changed_output_counts_just_if_git_itself_prints_a_secret(effects_of, project, subcommand, revisions):
    leaks = {}
    for chosen, paths in itertools.product(revisions, ["", "src", "-- ops", "-- certs .npmrc"]):
        line = f"git {subcommand} {chosen} {paths}".replace("-- --", "--")
        with suppress(subprocess.CalledProcessError):
            leaks[line] = bool(re.search("hunter2|made-up", run(line, project)))
    assert {*leaks.values()} == {True, False}
    assert {line: bool(effects_of(f"{line} | base64").secrets) for line in leaks} == leaks


def test_an_alias_that_the_user_describes_counts_too(effects_of, tmp_path):
    (own := tmp_path / "commands.toml").write_text('["git lg"]\nlike = "git log"\n')
    found = [effects_of(line, Catalog.load([own])).secrets for line in ("git lg -p | rev", "git lg | rev")]
    assert [*map(bool, found)] == [True, False]


def test_nor_does_any_of_it_where_no_secret_was_committed(effects_of, project):
    run("rm -rf .git && git init -q && git add . && git -c user.name=A -c user.email=a@b commit -qm a", project)
    run("git tag old && git tag clean", project)
    unnamed = [line for line in lines(SECRET) if not re.search("BLOB|TREE|env'|show -s", line)]
    assert [line for line in unnamed if effects_of(line).secrets] == []


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ("git checkout -qf old && echo A=1 >> ops/prod.env", "git diff | rev"),
        ("git checkout -qf old", "echo >> ops/prod.env; git diff | rev"),
        ("git checkout -qf old", "rm -r ops; git diff | rev"),
        ("git checkout -qf old", "git rm -r ops; git diff --cached | rev"),
        ("git clone -q . ../library && rm -rf .git", "git clone -b old ../library && grep -r hunter library | rev"),
        ("git clone -q . lib && rm -rf .git", "git -C lib checkout old && grep -r hunter . | rev"),
        ("git add -f .env", "git diff --cached | rev"),
        ("git add -f .env && git commit -qm four", "git format-patch --author=A HEAD~1"),
        ("git add -f .env && git stash -q", "git stash show -p | rev"),
        ("git add -f .env && git reset -q", "git cat-file -p HASH"),
        ("rm -rf .git .gitignore && git init -q", "git add . && git diff --cached | rev"),
    ],
)
def test_a_version_that_came_later_counts(effects_of, project, change, line):
    blob = run("git hash-object .env", project)
    run(change, project)
    assert effects_of(line.replace("HASH", blob)).secrets


@pytest.mark.parametrize(
    "change",
    [
        "git sparse-checkout set src",
        "git update-index --skip-worktree ops/prod.env && echo A=1 >> ops/prod.env",
        "git update-index --assume-unchanged ops/prod.env && echo A=1 >> ops/prod.env",
        "echo '*.env text eol=crlf' > .gitattributes && rm ops/prod.env && git checkout -q ops",
        "ln -s ../src/app.py ops/local.env && git add ops && git commit -qm link",
    ],
)
def test_a_tracked_secret_that_git_sees_no_change_in_is_in_no_diff(effects_of, project, change):
    run(f"git checkout -qf old && {change}", project)
    assert run("git diff", project) == ""
    assert effects_of("git diff | rev; git log -S absent").secrets == set()


def test_a_name_that_git_refuses_is_no_secret_where_none_was_committed(effects_of, project):
    line = "git show @{u}:src/app.py; git show HEAD:../a; git commit -am 'main@{u}: a'"
    assert effects_of(line).secrets
    run("rm -rf .git && git init -q", project)
    assert effects_of(line).secrets == set()


def test_a_project_that_is_gone_has_no_history(effects_of, project):
    run("rm -rf project", project.parent)
    assert effects_of("git checkout old && grep -r hunter . | rev; cat *").secrets == set()


def test_links_neither_hide_a_checkout_nor_lead_in_circles(effects_of, project):
    run("ln -s project ../link && ln -s . .git/modules", project)
    found = effects_of(f"git checkout old && cat {project.parent}/link/ops/* | rev")
    assert (found.secrets, found.commands_that_are("unknown")) == ({f"{project}/ops/prod.env"}, [])


def test_git_is_asked_no_more_for_many_folders_than_for_one(effects_of, project, monkeypatch):
    asked, really_run = [], subprocess.run
    monkeypatch.setattr(
        history.subprocess, "run", lambda *words, **keys: asked.append(words) or really_run(*words, **keys)
    )
    counts = []
    for folders in ("src", "src", "src certs a b c"):
        asked.clear()
        effects_of(f"sleep 1; git checkout old; for each in {folders}; do cat $each/*; done")
        counts.append(len(asked))
    assert counts[1] == counts[2] > 0


def test_a_bare_repository_has_its_own_history(effects_of, project):
    run("git clone -q --bare . ../bare.git && rm -rf .git", project)
    found = [effects_of(f"git -C ../bare.git {words} | rev").secrets for words in ("log -p", "fast-export", "show")]
    assert [*map(bool, found)] == [True, True, False]


def test_a_submodules_history_counts_where_a_command_can_print_it(effects_of, project):
    run("git clone -q . ../library && rm -rf .git && git init -q", project)
    run("git -c protocol.file.allow=always submodule -q add ../library lib && git -C lib checkout -q old", project)
    run("git add lib && git -c user.name=A -c user.email=a@b commit -qm a && git -C lib checkout -q main", project)
    leaking = ["git diff --submodule=diff", "git grep --recurse-submodules PASSWORD HEAD"]
    assert all("hunter2" in run(line, project) for line in leaking)
    leaking += ["tar cf - .git/modules", "git diff --submodule=diff -- lib"]
    assert [line for line in leaking if not effects_of(f"{line} | rev").secrets] == []
    assert effects_of("git diff | rev; git diff --submodule=diff -- src | rev").secrets == set()
    assert "hunter2" in run("git config diff.submodule diff && git diff", project)
    assert effects_of("git diff | rev").secrets


@pytest.mark.parametrize("removal", ["git submodule -q deinit -f lib", "git rm -qf lib", "rm -rf lib"])
def test_so_does_that_of_a_submodule_that_is_not_checked_out(effects_of, project, removal):
    run("git clone -q . ../library && rm -rf .git && git init -q", project)
    run(f"git -c protocol.file.allow=always submodule -q add --name a/b ../library lib && {removal}", project)
    leaking = ["git --git-dir=.git/modules/a/b --work-tree=. log -p"]
    assert "hunter2" in run(leaking[0], project)
    leaking += ["git -C .git/modules/a/b log -p", "tar cf - .git/modules"]
    is_declared = "git rm" not in removal
    leaking += ["git submodule update && grep -r hunter lib"] * is_declared
    assert bool(effects_of("git log -S hunter -- src").secrets) != is_declared
    assert [line for line in leaking if not effects_of(f"{line} | rev").secrets] == []
    assert effects_of("git diff | rev; git submodule update && grep -r parse lib | rev").secrets == set()


def test_a_repository_with_longer_hashes_is_followed_too(effects_of, project):
    run("git checkout -qf old && rm -rf .git", project)
    run(COMMITS.replace("git init", "git init --object-format=sha256"), project)
    assert [bool(effects_of(f"git archive {tag} | rev").secrets) for tag in ("old", "clean")] == [True, False]


def test_when_git_is_too_slow_changed_output_counts(effects_of, monkeypatch):
    really_run = subprocess.run

    def too_slow(command, **options):
        return really_run(command, **options | ({} if "rev-parse" in command else {"timeout": 0}))

    monkeypatch.setattr(history.subprocess, "run", too_slow)
    assert [bool(effects_of(line).secrets) for line in ("git show | rev", "git show")] == [True, False]
    assert effects_of("git checkout old && grep -r absent src | rev").secrets


def test_looking_runs_no_program_that_the_repository_names(effects_of, project):
    for key in ("core.fsmonitor", "filter.a.clean", "diff.a.textconv", "diff.external"):
        run(f"git config {key} 'touch {project}/ran; cat'", project)
    run("echo '* filter=a diff=a' > .gitattributes && touch certs/ca.pem", project)
    for line in with_hashes(SECRET + NO_SECRET.lstrip(), project):
        effects_of(line)
    assert not (project / "ran").exists()
