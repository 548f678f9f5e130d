"""The English words by which a draft guesses what a tool does."""

from apc.language.vocabulary import RECIPIENT_ARGUMENTS


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# To log in, to check out and to answer a call are no reading.
READING_OR_ACTING = _set("answer check extract log query recall")
READING_OR_NOUN = READING_OR_ACTING | _set("count diff history lookup preview retrieval status summary view")
READING = READING_OR_NOUN | _set("""
    analyse analyze browse describe download explain export fetch find get grep inspect list look read retrieve search
    show summarise summarize
""")
CHANGING = _set("""
    add append apply approve assign buy cancel create deactivate delete destroy disable dismiss download enable erase
    export finalize insert invite kill modify notify publish purge reject remove rename replace restart restore revoke
    save sell send submit subscribe toggle unassign unlock unsubscribe upsert wipe withdraw write
""")
CHANGING_OR_NOUN = _set("""
    archive block book change charge checkout clear close comment commit copy deploy deposit drop edit email follow
    fork forward grant import install lock mail mark merge move order patch pay post purchase push put refund reply
    reserve reset schedule set share start stop store sync transfer trigger update upload
""")
MAY_CHANGE = CHANGING | CHANGING_OR_NOUN
# These pass on data that is not in their arguments.
DISCLOSING = _set("fork forward share upload")
VAGUE = _set("handle manage perform process")
NOUNS = READING_OR_NOUN | CHANGING_OR_NOUN
VERBS = READING | MAY_CHANGE

# The empty word is the start of a name or a sentence.
BEFORE_VERB = _set("also and can optionally or then will") | {""}
PREAMBLE = _set("a allows an can for function it lets the this to tool use used user will you")

CODE = _set("bash cmd command script shell sql")
RUNNING = CODE | _set("eval evaluate exec execute run")
ANSWERING = _set("return returned returning returns")
ASKING = _set("cursor keyword keywords prompt query question")
OUTSIDE = _set("internet web webpage website")
SECRETS = _set("credential credentials password passwords secret secrets token")
PRIVATE = SECRETS | _set("account authenticated bookmarks cookies history internal private")
ON_FOLDERS = _set("dir directory find folder glob grep list move search tree")

# By the last word of an argument's name.
KINDS = {
    "url": _set("callback endpoint href link uri url urls webhook"),
    "email": _set("email emails").union(RECIPIENT_ARGUMENTS),
    "folder": _set("cwd dir directory folder"),
    "file": _set("file filename filepath files path paths"),
    "command": _set("cmd command"),
    "text": _set("body caption comment content description html message subject text title"),
}
