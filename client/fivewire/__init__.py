"""The Fivewire SDK. Names load on first use, because a hook pays for every import it makes."""

_EXPORTS = {
    "async_client": "AsyncAgent AsyncClient",
    "client": "Agent Client",
    "errors": "BatchFailed Conflict Denied FivewireError Forbidden Invalid Misconfigured NotFound "
    "Paused Refused Throttled Unauthorized Unreachable",
    "models": "Alert Briefing Decision Draft Inbox Lease Message Sent Spend Work",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fivewire.async_client import AsyncAgent as AsyncAgent
    from fivewire.async_client import AsyncClient as AsyncClient
    from fivewire.client import Agent as Agent
    from fivewire.client import Client as Client
    from fivewire.errors import *  # noqa: F403
    from fivewire.models import *  # noqa: F403
else:  # a type checker that saw `__getattr__` would accept any name at all
    _MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'fivewire' has no attribute {name!r}")
        return getattr(__import__(f"fivewire.{_MODULES[name]}", fromlist=[name]), name)
