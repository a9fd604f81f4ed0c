"""What a log of decisions can tell: a policy's value, and a winner."""
