import textwrap

from apc.bundle.build import compile_folder

# Ends an agent's document, and adds that of its sub-agent.
WITH_A_HELPER = """\
delegation: {may_call: [helper]}
---
agent: helper
entry: false
tools: {think: {props: []}}
"""


def write_folder(folder, files):
    """`files` is the text of one manifest file, or a mapping of names to texts or bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in ({"agent.yaml": files} if isinstance(files, str) else files).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
    return folder


def compile_text(folder, files, **options):
    return compile_folder(write_folder(folder, files), **options)


def codes(decision):
    return sorted(reason.code for reason in decision.reasons)
