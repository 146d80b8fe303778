"""PostgreSQL, Redis and nginx, each set up in a folder to listen on one loopback port."""

import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from string import Template

import psycopg

from deploy.local.parts import CannotStart, Part, listening

# A server opens up to 90, and a worker one for each of its 216 threads.
_MAX_CONNECTIONS = 700


class NotInstalled(CannotStart):
    pass


def find(program: str) -> Path:
    # Debian keeps these off an ordinary user's path.
    elsewhere = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), "/usr/sbin"]
    path = os.pathsep.join(map(str, [*elsewhere, *os.get_exec_path()]))
    if found := shutil.which(program, path=path):
        return Path(found)
    raise NotInstalled(
        f"{program} is not installed. See docs/drills.md for what the cluster needs."
    )


def write_secret(path: Path, text: str) -> None:
    path.touch(0o600)
    path.write_text(text)


def postgres_url(port: int, database: str = "postgres", password: str = "") -> str:
    return f"postgresql://postgres{password and ':'}{password}@127.0.0.1:{port}/{database}"


def postgres_part(
    folder: Path, port: int, log: Path, password: str = "", options: Sequence[str] = ()
) -> Part:
    initdb, data = find("initdb").resolve(), folder / "data"
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None  # it refuses to be root
    if not (data / "PG_VERSION").exists():
        folder.mkdir(0o700, exist_ok=True)
        write_secret(folder / "password", password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(folder / "password", user)
        access = ["-A", "scram-sha-256", f"--pwfile={folder}/password"]
        common = ["-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync", "--wal-segsize=4"]
        _run([initdb, "-D", data, *common, *(access if password else ["-A", "trust"])], user)

    def is_ready() -> bool:
        try:
            with psycopg.connect(postgres_url(port, password=password), connect_timeout=5):
                return True
        except psycopg.OperationalError:
            return False

    address = ["-h", "127.0.0.1", "-p", str(port), "-k", ""]
    command = [str(initdb.with_name("postgres")), "-D", str(data), *address]
    command += ["-N", str(_MAX_CONNECTIONS), *options]
    return Part("postgres", command, log, is_ready, user=user, stop_signal=signal.SIGINT)


def redis_url(port: int, password: str = "") -> str:
    return f"redis://{password and f':{password}@'}127.0.0.1:{port}/0"


def redis_part(folder: Path, port: int, log: Path, password: str = "") -> Part:
    configuration = folder / "redis.conf"
    write_secret(configuration, f'bind 127.0.0.1\nport {port}\nsave ""\nrequirepass "{password}"\n')
    return Part("redis", [find("redis-server"), configuration], log, lambda: listening(port))


def proxy_part(folder: Path, port: int, log: Path, server_ports: Sequence[int]) -> Part:
    folder.mkdir(exist_ok=True)
    if not (folder / "cert.pem").exists():
        _sign_own_certificate(folder)
    template = Template((Path(__file__).parents[1] / "nginx.conf").read_text())
    (folder / "nginx.conf").write_text(
        template.safe_substitute(
            PROXY_LISTEN=f"127.0.0.1:{port}",
            PROXY_SERVERS=" ".join(f"server 127.0.0.1:{p} max_fails=0;" for p in server_ports),
            PROXY_TLS=".",  # relative, so that the folder's name needs no quoting
            PROXY_RUN=".",
        )
    )
    options = ["-p", str(folder), "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
    command = [str(find("nginx")), *options]
    return Part("proxy", command, log, lambda: listening(port), stop_signal=signal.SIGQUIT)


def _sign_own_certificate(folder: Path) -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    # Whoever trusts it must not thereby trust what its key might sign.
    limits = ["-days", "825", "-addext", "basicConstraints=critical,CA:FALSE"]
    files = ["-keyout", str(folder / "key.pem"), "-out", str(folder / "cert.pem")]
    _run([find("openssl"), "req", "-x509", *key, *names, *limits, *files])


def _run(command: Sequence[str | Path], user: int | None = None) -> None:
    done = subprocess.run(command, user=user, cwd="/", capture_output=True, text=True)
    if done.returncode:
        hint = "\nUnder root it runs as `nobody`, who must be able to reach the folder."
        raise CannotStart(f"{command[0]} failed: {done.stderr.strip()}{hint if user else ''}")
