"""The jobs built on convex learners: combine, portfolio and train."""
