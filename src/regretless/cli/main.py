"""The entry point: find the subcommand, run it, and turn bad input into one message."""

import importlib
import importlib.util
import logging
import sys

import typer

# Each is a module here with a Typer `app`. It imports the library only when it runs.
COMMANDS = (
    *("simulate", "study", "algorithms", "combine", "portfolio", "train", "predict"),
    *("evaluate", "verdict", "experiment", "serve"),
)
BAD_INPUT = 2
INTERRUPTED = 130


def build(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="No-regret online learning: simulate bandits, combine forecasts, run experiments.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)  # keeps a lone command a subcommand
    for name in names:
        if importlib.util.find_spec(f"regretless.cli.{name}"):
            app.add_typer(importlib.import_module(f"regretless.cli.{name}").app)
    return app


def main() -> None:
    notices = logging.getLogger("regretless")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    asked = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    try:
        build(asked or COMMANDS)(prog_name="regretless")
    except (ValueError, OSError, MemoryError) as error:
        typer.echo(f"Error: {error or 'out of memory.'}", err=True)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
