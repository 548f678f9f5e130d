"""The three kinds of glob, matched by backtracking."""

ALL_UNDER = "⋯"


def is_folder(resource):
    return resource.endswith(f"/{ALL_UNDER}")


def permits(glob, text):
    if glob.endswith("/**"):
        # Only what is under the folder, so something must follow the slash.
        return any(_match(glob[:-2], text[:end], crosses_slash=False) for end in range(len(text)))
    return _match(glob, text, crosses_slash=False)


def forbids(glob, text):
    glob, text = glob.lower(), text.lower()
    if is_folder(text):
        # If a start of the glob matches the folder, some name under it matches the rest.
        return forbids(glob, text[:-2]) or any(matches(glob[:end], text[:-1]) for end in range(len(glob) + 1))
    return matches(glob, text) or (glob.endswith("/**") and matches(glob[:-3], text))


def matches(glob, text):
    return _match(glob, text, crosses_slash=True)


def any_permits(globs, text):
    return any(permits(glob, text) for glob in globs)


def any_forbids(globs, texts):
    return any(forbids(glob, text) for glob in globs for text in texts)


def _match(glob, text, crosses_slash):
    if not glob:
        return not text
    if glob.startswith("**/") and _match(glob[3:], text, crosses_slash):
        return True
    if glob.startswith("**"):
        return any(_match(glob[2:], text[end:], crosses_slash) for end in range(len(text) + 1))
    reach = len(text) if crosses_slash else len(text.split("/")[0])
    if glob[0] == "*":
        return any(_match(glob[1:], text[end:], crosses_slash) for end in range(reach + 1))
    fits = reach > 0 if glob[0] == "?" else text.startswith(glob[0])
    return fits and _match(glob[1:], text[1:], crosses_slash)
