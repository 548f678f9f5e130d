"""What a call's arguments hold: resources, addresses, links, commands and content. Measurements, and no verdicts."""
