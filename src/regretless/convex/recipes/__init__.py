"""Named algorithms for convex sets, as settings: `recipe.on(domain)` makes the learner."""
