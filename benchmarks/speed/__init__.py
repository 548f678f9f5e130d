"""What apc costs, against the least that any durable gate on OPA could."""
