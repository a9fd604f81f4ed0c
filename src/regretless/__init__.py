"""No-regret online learning: bandits, FTRL, forecast combination and live experiments.

The public names are listed in `__init__.pyi`. Each is imported on first use, which keeps
`import regretless` instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
