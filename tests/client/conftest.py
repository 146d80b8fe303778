import asyncio

import pytest

from fivewire import AsyncClient, Client
from fivewire.hooks.transport import HookAgent
from tests.client.clients import Awaited
from tests.client.relay import Relay

_CLIENTS = {"sync": Client, "async": AsyncClient, "hook": HookAgent}


@pytest.fixture(params=["sync", "async"])
def connect(request):
    clients = []

    def make(team, member, **options):
        where = (team.server.url, team.tokens[member])
        client = _CLIENTS[request.param](*where, **options)
        clients.append(Awaited(client, runner) if request.param == "async" else client)
        return clients[-1]

    with asyncio.Runner() as runner:
        yield make
        for client in clients:
            client.close()


@pytest.fixture
def relay(server):
    yield (relay := Relay(server.url))
    relay.stop()
