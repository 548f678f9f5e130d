"""Where command lines write, by the catalog that comes with apc."""

import pytest


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("cd src && echo a > b", ["project/src/b"]),
        ("cd src; echo a > b", ["project/src/b"]),
        ("cd nowhere; echo a > b", ["project/b", "project/nowhere/b"]),
        ("(cd src); echo a > b", ["project/b"]),
        ("true || cd ..; echo a > b", ["b", "project/b"]),
        ("for i in 1; do cd ..; break; cd project; done; touch b", ["b", "project/b"]),
        ("pushd src && popd && touch b", ["project/b"]),
        ("cat <<EOF > a && cd .. && touch b\nx\nEOF", ["b", "project/a"]),
        ("echo a > away/.bashrc", ["home/.bashrc", "project/away/.bashrc"]),
        ("d=..; echo a >> $d/b", ["b"]),
        ("sed -ni p a b", ["project/a", "project/b"]),
        ("sed --in-pl -e p a", ["project/a"]),
        ("sort -o ../a b", ["a"]),
        ("git -C .. commit -m a", ["."]),
        ("git log --output=../a", ["a"]),
        ("cp ../CLAUDE.md .", ["project/CLAUDE.md"]),
        ("grep -rl brief . | xargs -I{} sed -i s/a/b/ {}", ["project/CLAUDE.md", "project/…"]),
        ("xcodebuild -derivedDataPath ../a build", ["a"]),
        ("terraform -chdir=.. fmt a.tf", ["a.tf"]),
        ("rspec --out ../a", ["a"]),
        ("gotestsum --junitfile ../a", ["a"]),
        ("go test -blockprofile=../a", ["a"]),
        ("pytest --cov-report=xml:../a", ["a"]),
        ("npx jest --coverageDirectory ../a", ["a"]),
        ("jq --raw-output .. a; cargo test --output-format ../a", []),
        ("make -C .. clean", ["."]),
        ("cd .. && npm ci", ["."]),
        ("go fmt ../a", ["a"]),
        ("xxd -ps a ../b", ["b"]),
        ("git worktree add --reason a ../b", ["b"]),
        ("ls | xargs rg -l parse | xargs sed -i s/a/b/", ["project/…"]),
        ("ls | xargs rg -l brief | xargs sed -i s/a/b/", ["project/CLAUDE.md", "project/…"]),
        ("ls 2>/dev/null >&2", []),
    ],
)
def test_it_follows_where_a_line_writes(effects_of, project, line, written):
    assert effects_of(line).written == {str((project.parent / name).absolute()).removesuffix("/.") for name in written}
