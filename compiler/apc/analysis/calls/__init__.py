"""One call as a policy sees it, whatever the history: its arguments, and what a gateway measures of them."""
