"""Online convex optimization: regularizers, domains, losses, learners and recipes."""
