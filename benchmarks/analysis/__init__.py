"""How quickly the analysis answers, and how often it cannot."""
