"""Finding, starting and querying the Open Policy Agent."""
