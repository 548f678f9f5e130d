from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = REPOSITORY / "manifests"
CASES = REPOSITORY / "tests" / "cases"
