"""Live experiments: durable, shared by many workers, and served over HTTP.

An experiment is an append-only log of `events` in a `store`. Each process folds that log into a
`replica`, and a `clerk` appends to it under the store's lock. `scoring` follows behind, over the
decisions whose reward window has closed. Everything but the log can be rebuilt from the log.
"""
