from .base.saving import dumps as dumps
from .base.saving import loads as loads
