"""What every layer shares: input checks, settings, saving and printed results."""
