"""How the service is set up, and whom it lets in."""

import dataclasses
import ipaddress
import json
import re
from typing import Self

DECIDE_VARIABLE, ADMIN_VARIABLE = "REGRETLESS_DECIDE_TOKEN", "REGRETLESS_ADMIN_TOKEN"
OPTIONS_VARIABLE = "REGRETLESS_WORKER_OPTIONS"
SHORTEST_TOKEN = 16
TOKEN = re.compile(rf"[!-~]{{{SHORTEST_TOKEN},}}")
HOST = re.compile(r"[\w.-]+")
ORIGIN = re.compile(r"https?://[^/*\s]+")
MAKE_ONE = "python -c 'import secrets; print(secrets.token_urlsafe())'"


@dataclasses.dataclass(frozen=True, repr=False)
class Options:
    store: str
    host: str
    decide_tokens: list[str]
    admin_tokens: list[str]
    allowed_hosts: list[str]
    allowed_origins: list[str]
    imports: list[str]

    def __post_init__(self) -> None:
        needs_tokens = not self.is_local or self.allowed_hosts or self.allowed_origins
        if (needs_tokens or self.has_tokens) and not (self.decide_tokens and self.admin_tokens):
            reason = "Serving beyond this machine needs" if needs_tokens else "Give neither or"
            raise ValueError(
                f"{reason} both tokens: set {DECIDE_VARIABLE}, to decide and reward, and "
                f"{ADMIN_VARIABLE}, to read and manage. Make each with: {MAKE_ONE}"
            )
        if not all(map(TOKEN.fullmatch, self.decide_tokens + self.admin_tokens)):
            raise ValueError(
                f"A token has at least {SHORTEST_TOKEN} ASCII characters, and no spaces. "
                f"Make one with: {MAKE_ONE}"
            )
        if set(self.decide_tokens) & set(self.admin_tokens):
            raise ValueError(f"{DECIDE_VARIABLE} and {ADMIN_VARIABLE} must differ.")
        for name in self.allowed_hosts:
            if not HOST.fullmatch(name):
                raise ValueError(
                    f"Write a host like bandit.example.com, with no port; not {name!r}."
                )
        for origin in self.allowed_origins:
            if not ORIGIN.fullmatch(origin):
                raise ValueError(f"Write an origin like https://shop.example.com, not {origin!r}.")

    @property
    def has_tokens(self) -> bool:
        return bool(self.decide_tokens or self.admin_tokens)

    @property
    def is_local(self) -> bool:
        return is_loopback(self.host)

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
