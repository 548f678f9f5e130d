"""What a git command's words say about the stored files that it prints.

The catalog's reading is too loose for this, since it does not know which of git's options take a value.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from apc.integrations.commands.values import SOME, UNKNOWN

HASH = re.compile(r"[0-9a-fA-F]{4,64}")

_TAKES_A_VALUE = re.compile(r"-[nSGL]|--(?:max-count|skip|author|grep|since|until|after|before|diff-filter)")
# Options that choose commits, and can be given to git again.
_CHOOSES = re.compile(
    r"-n?[0-9]+|--(?:all|branches|tags|remotes|first-parent|no-merges|merges|reverse|cached|staged|merge-base)"
    r"|--(?:max-count|skip|author|grep|since|until|after|before)=.*"
)
# Those that choose in other ways, which are not followed.
_STEERS = re.compile(
    r"-[SGL].+|-[CB][0-9%]*|-[gim]|--(?:follow|full-diff|full-history|reflog|source|root|include-untracked|dry-run)"
    r"|--(?:find-copies|diff-filter|diff-merges)(?:=.*)?|--(?:left-right|cherry-pick|topo-order|no-walk)"
    r"|--(?:author-)?date-order"
)
# Those that leave a patch's lines whole, under the name of their file.
_LOOKS = re.compile(
    r"-[pusrwbWcavqz]+|-U[0-9]*|--(?:patch|no-patch|oneline|cc|text|check|raw|summary|quiet|exit-code|verbose)"
    r"|--(?:stat|numstat|shortstat|compact-summary|name-only|name-status|patch-with-stat|no-commit-id|abbrev-commit)"
    r"|--(?:no-color|no-ext-diff|no-prefix|no-renames|minimal|patience|histogram|function-context|ignore-(?!m)[a-z-]+)"
    r"|-M[0-9%]*|--(?:no-textconv|no-notes|no-decorate|relative-date|submodule(?:=log|=short)?)"
    r"|--(?:find-renames|dirstat|ignore-submodules)(?:=.*)?|--(?:stat-[a-z-]+|diff-algorithm|color-moved-ws)=.*"
    r"|--(?:stat|unified|color|color-moved|decorate|format|pretty|date|abbrev)(?:=.*)?",
    re.DOTALL,
)
# Those that change the text, or send it to a file.
_ENCODES = re.compile(
    r"--(?:binary|full-index|graph|no-index|stdout)|-R|-o.+|--(?:word-diff|color-words|relative)(?:=.*)?"
    r"|--(?:word-diff-regex|line-prefix|src-prefix|dst-prefix|output|output-directory|format|prefix)=.*"
)
_OBJECT_OPTION = re.compile(r"(?:-[Ccs]|--(?:so|cach|re[ue]|blob)[\w-]*=)(.+)")
_SUMMARY = re.compile(r"-s|--(?:no-patch|quiet|raw|summary|numstat|shortstat|name-only|name-status|stat(?:=.*)?)")
_ASKS_FOR_A_PATCH = re.compile(
    r"-(?![SGOIn])[a-zA-Z]*?[puUcL].*|--(?:patc|unif|cc|dd|binary|check|remerge|diff-merges|combined).*", re.DOTALL
)
_CHECKS_NOTHING_OUT = ("add", "stage", "commit", "tag", "notes", "branch", "push", "fetch", "ls-remote", "remote")
_ALSO_TAKE_A_VALUE = {
    "archive": ("-o", "--output", "--format", "--prefix"),
    "format-patch": ("-o", "--output", "--output-directory"),
    "commit": ("-m", "--message"),
}


class GitWords:
    """The words after the subcommand."""

    def __init__(self, words: Sequence[str], subcommand: str) -> None:
        self.subcommand, self._words = subcommand, words
        # Each with its value in the same word.
        self.options: list[str] = []
        # With the `--`, if there is one.
        self.operands: list[str] = []
        rest = list(words)
        while rest and rest[0] != "--":
            word = rest.pop(0)
            takes_a_value = _TAKES_A_VALUE.fullmatch(word) and subcommand not in ("grep", "notes", "restore", "tag")
            if rest and (takes_a_value or word in _ALSO_TAKE_A_VALUE.get(subcommand, ())):
                word += "=" * word.startswith("--") + rest.pop(0)
            (self.options if word.startswith("-") else self.operands).append(word)
        self.operands += rest

    @property
    def choosing(self) -> list[str]:
        return [*filter(_CHOOSES.fullmatch, self.options)]

    @property
    def can_be_followed(self) -> bool:
        """Whether the options that choose and the operands are all that decide which files are printed."""
        is_known = not any(UNKNOWN in word or SOME in word for word in self._words)
        return is_known and self._are_all(_CHOOSES, _LOOKS, _ENCODES)

    @property
    def leave_lines_whole(self) -> bool:
        return self._are_all(_CHOOSES, _STEERS, _LOOKS)

    @property
    def ask_for_a_patch(self) -> bool:
        """Every word is tried, since the option before it may itself be a value. `git stash -u` prints no patch."""
        if self.subcommand == "stash" and self.operands[:1] not in (["show"], ["list"]):
            return bool({"-p", "--patch"} & {*self._words})
        return any(_ASKS_FOR_A_PATCH.fullmatch(word) or word.startswith(UNKNOWN) for word in self._words)

    @property
    def ask_for_a_summary(self) -> bool:
        """Any other option might take the one after it as its value."""
        return any(map(_SUMMARY.fullmatch, self.options)) and self.leave_lines_whole and not self.ask_for_a_patch

    @property
    def pickaxes(self) -> list[tuple[str, str]]:
        """What `-S` and `-G` look for, each after grep's option for its dialect."""
        are_regexes = any(word.startswith("--pickaxe-r") for word in self._words)
        words = [
            word + after if re.fullmatch("-[a-z]*[SG]", word) else word for word, after in pairwise([*self._words, ""])
        ]
        found = filter(None, (re.fullmatch("-[a-z]*([SG])(.+)", word, re.DOTALL) for word in words))
        return [("-E" if are_regexes or each[1] == "G" else "-F", each[2]) for each in found]

    @cached_property
    def object_names(self) -> list[str]:
        """The parts that may name a blob or a tree: a hash, or a revision with a path."""
        values = [found[1] for option in self.options if (found := _OBJECT_OPTION.fullmatch(option))]
        has_a_pattern = self.subcommand == "grep" and not any(re.match("-[a-z]*[ef]", each) for each in self.options)
        words = [*self.operands[has_a_pattern:], *values]
        pieces = [*words, *(piece for word in words for piece in re.split(r",|\.\.+", word))]
        hashes = [start for piece in pieces if HASH.fullmatch(start := re.split("[:^~@]", piece.lstrip("^"))[0])]
        paths = [piece for piece in pieces if re.fullmatch(r"[^\s:]*:.+", piece) and "://" not in piece]
        return [name for name in dict.fromkeys([*hashes, *paths]) if name.isprintable()]

    @property
    def name_their_files(self) -> bool:
        """As in `git show HEAD:a.py`, which prints no other file, whichever commit that is."""
        are_plain = all(re.fullmatch(r"(?!.*\.[./])[\w./~^-]+:[\w./ -]+", each) for each in self.operands)
        return self.subcommand == "show" and bool(self.operands) and are_plain and not self.options

    @property
    def leave_the_files_alone(self) -> bool:
        """Whether it puts no stored file on the disk. A new branch with no starting point starts from what is there."""
        is_new_branch = (self.subcommand, self.options) in (("checkout", ["-b"]), ("switch", ["-c"]))
        return self.subcommand in _CHECKS_NOTHING_OUT or (is_new_branch and len(self.operands) == 1)

    @property
    def paths(self) -> list[str]:
        return self.operands[self.operands.index("--") + 1 :] if "--" in self.operands else []

    @property
    def only_paths(self) -> list[str]:
        """The paths outside which nothing is printed, or none if that is not sure."""
        widens = self.subcommand != "grep" and any(
            re.match("--(?:fol|full-d|find-c)|-[a-z]*[CL]", each) for each in self._words
        )
        return self.paths if not widens and all(re.fullmatch(r"[\w./@ -]+", path) for path in self.paths) else []

    def _are_all(self, *kinds: re.Pattern[str]) -> bool:
        return all(any(kind.fullmatch(option) for kind in kinds) for option in self.options)
