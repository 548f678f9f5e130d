"""The `apc` program. A hook runs twice for each tool call, so it goes round the command line's imports."""

import os
import sys


def main() -> None:
    words = sys.argv[1:]
    is_a_hook = words[:2] in (["hook", "claude-code"], ["hook", "codex"], ["hook", "gemini"])
    if is_a_hook and words[2:] not in (["-h"], ["--help"]):
        from apc.integrations.hooks.invocation import run

        # All is flushed, and tidying up could only take time or change the status.
        os._exit(run(words[1], words[2:]))

    import atexit
    import gc

    from apc import cli

    # Python's last collection would free the solver's terms one by one, for a fifth of a second.
    atexit.register(gc.freeze)
    cli.main(prog_name="apc")


if __name__ == "__main__":
    main()
