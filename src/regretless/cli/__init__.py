"""The `regretless` command, one subcommand to a file: parse, call the library, print."""
