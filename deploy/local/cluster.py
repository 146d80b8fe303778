"""Two servers and two workers on PostgreSQL and Redis, behind nginx with TLS."""

import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout

from deploy.local import programs
from deploy.local.parts import CannotStart, Part, Supervisor, free_port, listening

ROOT = Path(__file__).parents[2]


class Cluster:
    """`with Cluster(folder) as cluster:` runs it. Each of `cluster.parts` can be killed or stopped.

    The database lives in `folder / "database"`, which may be a filesystem of its own.
    """

    def __init__(
        self,
        folder: Path,
        port: int = 0,
        database: Literal["postgres", "sqlite"] = "postgres",
        environment: Mapping[str, str] | None = None,
        postgres_options: Sequence[str] = (),
        notify: Callable[[str], object] = lambda message: None,
    ) -> None:
        self.folder, self.database = folder.resolve(), database
        self.port = port or free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate = self.folder / "proxy" / "cert.pem"
        self.logs = self.folder / "logs"
        self.ports = {name: free_port() for name in ("postgres", "redis", "server-1", "server-2")}
        self.parts: dict[str, Part] = {}
        self.environment = {**os.environ, **(environment or {})}
        self._postgres_options, self._notify = postgres_options, notify

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(self.folder / "cluster.lock", timeout=0))
            except Timeout:
                raise CannotStart(f"A cluster is already running in {self.folder}.") from None
            if listening(self.port):
                raise CannotStart(f"Port {self.port} is in use. Choose another with PORT.")
            stages = self._set_up()
            self.parts = {part.name: part for stage in stages for part in stage}
            for part in self.parts.values():
                stack.callback(part.stop)
            supervisor = Supervisor(self.parts.values(), self._notify)
            supervisor.start()
            stack.callback(supervisor.stop)
            for stage in stages:
                for part in stage:
                    part.start()
                for part in stage:
                    part.wait_until_ready()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *problem: object) -> None:
        self._running.close()

    def command(self, *arguments: object) -> list[str]:
        return [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]

    def manage(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = self.command(*arguments)
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def _set_up(self) -> list[list[Part]]:
        """The parts, in stages that start one after another and stop in reverse."""
        self.logs.mkdir(0o700, exist_ok=True)
        password, data = self._password(), self.folder / "database"
        redis_port, postgres_port = self.ports["redis"], self.ports["postgres"]
        stores = [programs.redis_part(self.folder, redis_port, self._log("redis"), password)]
        if self.database == "postgres":
            log, options = self._log("postgres"), self._postgres_options
            stores.append(programs.postgres_part(data, postgres_port, log, password, options))
            database_url = programs.postgres_url(postgres_port, password=password)
        else:
            data.mkdir(0o700, exist_ok=True)
            database_url = f"sqlite:///{data}/fivewire.sqlite3"
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)
        self.environment |= {
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "client")]),
            "FIVEWIRE_HOME": str(self.folder / "home"),
            "FIVEWIRE_PUBLIC_URL": self.url,
            "FIVEWIRE_TRUSTED_PROXIES": "127.0.0.1",
            "DATABASE_URL": database_url,
            "REDIS_URL": programs.redis_url(redis_port, password),
        }
        servers = [self._server("server-1"), self._server("server-2")]
        ports = [self.ports[server.name] for server in servers]
        proxy = programs.proxy_part(self.certificate.parent, self.port, self._log("proxy"), ports)
        return [stores, [*servers, self._worker("worker-1"), self._worker("worker-2")], [proxy]]

    def _password(self) -> str:
        """Loopback is open to everyone on the machine, so the stores ask for one."""
        path = self.folder / "password"
        if not path.exists():
            programs.write_secret(path, secrets.token_hex(24))
        return path.read_text()

    def _log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def _server(self, name: str) -> Part:
        port = self.ports[name]
        command = self.command("serve", "--port", port)
        return Part(name, command, self._log(name), partial(_is_ready, port), self.environment)

    def _worker(self, name: str) -> Part:
        state = self.folder / f"{name}.pid"
        command = [sys.executable, "-m", "celery", "-A", "console", "worker", "-n", f"{name}@local"]
        command += ["--pidfile", str(state), "--without-mingle", "--without-gossip"]

        def is_ready() -> bool:
            return state.exists() and state.read_text().strip() == str(self.parts[name].pid)

        return Part(name, command, self._log(name), is_ready, self.environment)


def _is_ready(port: int) -> bool:
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
