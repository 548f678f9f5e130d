"""Finding and spelling hosts, mailboxes and links."""
