"""Where alerts go. An address is a secret: it reaches apprise and nothing else."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from martlet.core.errors import SettingsError
from martlet.core.logs import silent_logs

if TYPE_CHECKING:
    from apprise import Apprise


@dataclass(frozen=True)
class Target:
    """`key` stands for the address in the store."""

    label: str
    key: str
    sender: Apprise | None = field(repr=False)

    def notify(self, title: str, body: str) -> bool:
        with silent_logs():
            return bool(self.sender and self.sender.notify(body, title, "warning", body_format="text"))


def open_targets(addresses: Sequence[str], environ: Mapping[str, str]) -> list[Target]:
    """Checks every address before anything is sent. One that is given twice is one target."""
    targets: dict[str, Target] = {}
    for number, address in enumerate(addresses, 1):
        target = _open(number, _filled(number, address, environ).strip())
        targets.setdefault(target.key, target)
    return list(targets.values())


def _filled(number: int, address: str, environ: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        if not environ.get(match[1]):
            raise SettingsError(f'Target {number} of "alerts.targets" needs the variable {match[1]}. Set it.')
        return environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, address)


def _open(number: int, address: str) -> Target:
    try:
        from apprise import Apprise
    except ImportError:
        raise SettingsError("Alerts need apprise. Install it with: pip install 'martlet[alerts]'") from None

    sender = Apprise()
    with silent_logs():
        is_valid = sender.add(address) and len(sender) == 1
    if not is_valid:
        raise SettingsError(
            f'Target {number} of "alerts.targets" is not one address that apprise knows. '
            "Write it as slack://, workflows://, mailtos:// or, for a webhook, jsons://host/path."
        )
    # A slow hash, since an address may hold a password that could be guessed.
    key = hashlib.scrypt(address.encode(), salt=b"martlet alert target", n=2**14, r=8, p=1, dklen=8).hex()
    return Target(f"target {number} ({sender[0].service_name})", key, sender)
