class Awaited:
    """An async client behind blocking methods, so that each test runs on both clients."""

    def __init__(self, client, runner):
        self._client, self._runner = client, runner

    def __getattr__(self, name):
        method = getattr(self._client, name)
        return lambda *args, **kwargs: self._runner.run(method(*args, **kwargs))

    def inbox(self, **options):
        messages = self._client.inbox(**options)

        async def step():
            return await anext(messages, None)

        while message := self._runner.run(step()):
            yield message
