"""Which files are manifests, and the ways in which people save them."""

import json
import os

import pytest

from apc import InvalidInput, ManifestError
from apc.bundle.build import compile_folder
from tests.support.manifests import compile_text, write_folder

CLEAN = (
    'agent: café\ntools:\n  读: {props: [], resource: "doc:{id}"}\nsession: {max_steps: 1000, cross_domain: false}\n'
)
AS_JSON = {
    "agent": "café",
    "tools": {"读": {"props": [], "resource": "doc:{id}"}},
    "session": {"max_steps": 1000, "cross_domain": False},
    "description": "\U0001f600 \u2028",
}


@pytest.mark.parametrize(
    "content",
    [CLEAN.encode("utf-8-sig"), CLEAN.encode("utf-16"), CLEAN.replace("\n", "\r\n").encode(), CLEAN.encode("utf-32")],
    ids=["byte-order mark", "UTF-16", "CRLF", "UTF-32"],
)
def test_encoding_changes_no_byte_of_the_bundle(tmp_path, content):
    assert compile_text(tmp_path / "a", {"agent.yaml": content}).files == compile_text(tmp_path / "b", CLEAN).files


@pytest.mark.parametrize(
    "files",
    [
        {"deep/er/AGENT.YML": CLEAN},
        {"a.JSON": json.dumps(AS_JSON, indent="\t")},
        {"a.json": json.dumps(AS_JSON, separators=(",", "\n:"))},
        {"a.json": json.dumps([AS_JSON, {"role": "unused"}], ensure_ascii=False).encode()},
        {"a.yaml": f"---\n# nothing\n---\n{CLEAN}---\n"},
        {"a.yaml": CLEAN.replace("1000", "1e3").replace("false", "no")},
        {
            "a.yaml": "x-base: &base {max_steps: 5, cross_domain: false}\n"
            + CLEAN.replace("cross_domain: false", "<<: *base")
        },
        {"a.yaml": CLEAN, ".hidden.yaml": "[", ".git/x.yaml": "[", "a.test.yaml": "[", "b.TEST.yml": "[", "x.md": "["},
    ],
)
def test_other_spellings_mean_the_same(tmp_path, files):
    assert compile_text(tmp_path / "a", files).digests == compile_text(tmp_path / "b", CLEAN).digests


def test_words_that_yaml_would_convert_stay_names(tmp_path):
    bundle = compile_text(tmp_path, "agent: no\ntools: {on: {props: []}, 007: {props: []}, 2031-01-01: {props: []}}")
    assert set(json.loads(bundle.files["data.json"])["apc"]["compiled"]["agents"]["no"]["tools"]) == {
        "on",
        "007",
        "2031-01-01",
    }


def test_a_linked_folder_is_read_and_a_loop_of_links_ends(tmp_path):
    folder = write_folder(tmp_path / "m", CLEAN)
    alone = compile_folder(folder).digests
    (folder / "shared").symlink_to(write_folder(tmp_path / "shared", "global: g\nsession: {max_steps: 1}"))
    (folder / "loop").symlink_to(folder)
    assert compile_folder(folder).digests != alone


def test_a_broken_link_is_never_passed_over(tmp_path):
    folder = write_folder(tmp_path / "m", CLEAN)
    (folder / "layers").symlink_to(tmp_path / "gone")
    with pytest.raises(InvalidInput, match="link to nothing"):
        compile_folder(folder)


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(write_folder(tmp_path / "m", CLEAN) / "pipe.yaml")
    with pytest.raises(InvalidInput, match="not a regular file"):
        compile_folder(tmp_path / "m")


ALIAS_BOMB = "x-0: &a0 [x, x]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"agent: caf\xe9", "not valid UTF-8"),
        (b"x-a: " + b"[" * 100_000, "over 64 levels"),
        (ALIAS_BOMB.encode(), "aliases expand"),
        (b"x-a: &a [*a]", "unknown alias"),
        (b"#" * (16 * 1024 * 1024 + 1), "larger than 16 MiB"),
    ],
    ids=["Latin-1", "nesting", "aliases", "a cycle", "size"],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(ManifestError, match=message):
        compile_text(tmp_path, {"a.yaml": CLEAN, "b.yaml": content})
