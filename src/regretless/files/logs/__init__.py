"""Decision logs as people have them: tables, and Vowpal Wabbit's two formats."""

from regretless.files.logs.log import Log
from regretless.files.logs.reading import read_log

__all__ = ["Log", "read_log"]
