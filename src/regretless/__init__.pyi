from .base.saving import dumps as dumps
from .base.saving import loads as loads
from .inference.referee import Referee as Referee
from .inference.ruling import Verdict as Verdict
