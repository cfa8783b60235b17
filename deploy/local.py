"""Every part of a deployment, on loopback and free ports, with its files in one folder."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

import yaml
from dagster import DagsterInstance
from filelock import FileLock, Timeout

from deploy.postgres import Postgres
from deploy.processes import LOOPBACK, DeploymentError, Process, free_ports, is_listening
from lineage_assets.store.database import open_store

T = TypeVar("T")

_HERE = Path(__file__).resolve().parent
_STOP_SECONDS = 15


class Deployment:
    """Runs for the length of a `with` block. A process that ends is not started again."""

    def __init__(
        self,
        folder: Path,
        code: str | Path,
        *,
        workers: int = 2,
        webserver: bool = False,
        server: bool = True,
        env: Mapping[str, str] | None = None,
        settings: Mapping[str, object] | None = None,
        postgres: Postgres | None = None,
        redeliver_seconds: int = 3600,
    ) -> None:
        """
        Args:
            code: The code location: a Python file, or a module's name.
            env: Added to the environment of every process.
            settings: Top-level keys that replace those of dagster.yaml.
            postgres: A running server. By default one is started, whose data is not kept.
            redeliver_seconds: A step that has not ended by then is taken to have lost its worker.
        """
        self.folder = folder.absolute()
        self.home, self.workspace = self.folder / "dagster", self.folder / "workspace.yaml"
        self._code = ("-f", Path(code).absolute()) if str(code).endswith(".py") else ("-m", code)
        self._workers = [f"worker-{number + 1}" for number in range(workers)]
        self._optional = {"server": server, "webserver": webserver}
        self._env, self._settings, self._postgres = env or {}, settings or {}, postgres
        self._redeliver_seconds = redeliver_seconds
        self._processes: dict[str, Process] = {}
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            for folder in (self.home, self.folder / "logs", self.folder / "redis"):
                folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(hold(self.folder))
            self.postgres = self._postgres or stack.enter_context(Postgres())
            self._ports = dict(zip(("redis", "code", "server", "webserver"), free_ports(4), strict=True))
            self._configure()
            stack.callback(self._stop)
            self._start_all()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def names(self) -> list[str]:
        return list(self._processes)

    @property
    def store_url(self) -> str:
        return self.env["LINEAGE_STORE"]

    @property
    def server_url(self) -> str:
        return f"http://{LOOPBACK}:{self._ports['server']}"

    @property
    def webserver_url(self) -> str:
        return f"http://{LOOPBACK}:{self._ports['webserver']}"

    def start(self, name: str) -> None:
        self._processes[name].start()

    def kill(self, name: str) -> None:
        self._processes[name].kill()

    def pid(self, name: str) -> int | None:
        return self._processes[name].pid

    def log(self, name: str) -> str:
        return self._processes[name].log()

    def dead(self) -> list[str]:
        """Those that have ended by themselves."""
        return [name for name, process in self._processes.items() if process.has_died()]

    def instance(self) -> DagsterInstance:
        return DagsterInstance.from_config(str(self.home))

    def launch(self, job: str, tags: Mapping[str, str] | None = None) -> str:
        """Queues a run for the daemon to start, and gives its id."""
        run_id = str(uuid.uuid4())
        command = [sys.executable, "-m", "dagster", "job", "launch", "-w", str(self.workspace), "-j", job]
        command += ["--run-id", run_id, "--tags", json.dumps(dict(tags or {}))]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        if done.returncode:
            raise DeploymentError(f"{job} could not be launched:\n{done.stderr[-4000:]}")
        return run_id

    def wait_for(self, condition: Callable[[], T | None], seconds: float = 600) -> T:
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            if time.monotonic() > deadline:
                raise DeploymentError(f"Waited {seconds:g} seconds in vain.\n{self._tails(self.names)}")
            time.sleep(0.2)
        return found

    def wait_until_ready(self, name: str) -> None:
        process = self._processes[name]

        def is_ready() -> bool:
            if process.has_died():
                raise DeploymentError(f"{name} did not start.\n{self._tails([name])}")
            if name in self._ports:
                return is_listening(self._ports[name])
            sign = "Instance is configured with" if name == "daemon" else " ready."
            return sign in process.log(since_start=True)

        self.wait_for(is_ready)

    def _tails(self, names: Sequence[str]) -> str:
        return "\n".join(f"--- {name}\n{self.log(name)[-3000:]}" for name in names)

    def _configure(self) -> None:
        """The ports differ at each start, so the files are written anew."""
        mark = self.folder / "id"  # Several deployments may share a server.
        if not mark.exists():
            mark.write_text(uuid.uuid4().hex[:8])
        url = {name: self.postgres.database(f"{name}_{mark.read_text()}") for name in ("dagster", "lineage")}
        storage = {"postgres_url": url["dagster"].replace("postgresql://", "postgresql+psycopg2://")}
        settings = yaml.safe_load((_HERE / "dagster.yaml").read_text()) | {"storage": {"postgres": storage}}
        (self.home / "dagster.yaml").write_text(yaml.safe_dump(settings | self._settings))
        location = {"host": LOOPBACK, "port": self._ports["code"], "location_name": "code"}
        self.workspace.write_text(yaml.safe_dump({"load_from": [{"grpc_server": location}]}))
        shutil.copy(_HERE / "dagster_celery_config.py", self.home)
        self.env = self._environment(url["lineage"])
        # Here, or each process would try to create the same tables at once.
        with self.instance(), open_store(self.store_url, create=True):
            pass

    def _environment(self, store: str) -> dict[str, str]:
        def first(name: str, *folders: Path) -> str:
            return os.pathsep.join(filter(None, [*map(str, folders), given.get(name)]))

        given, redis = {**os.environ, **self._env}, f"redis://{LOOPBACK}:{self._ports['redis']}"
        return {
            "DAGSTER_GRPC_TIMEOUT_SECONDS": "300",
            **os.environ,
            "DAGSTER_HOME": str(self.home),
            "LINEAGE_STORE": store,
            "CELERY_BROKER_URL": f"{redis}/0",
            "CELERY_RESULT_BACKEND": f"{redis}/1",
            "REDELIVER_SECONDS": str(self._redeliver_seconds),
            "PYTHONUNBUFFERED": "1",
            **self._env,
            "PATH": first("PATH", Path(sys.executable).parent),
            "PYTHONPATH": first("PYTHONPATH", self.home, _HERE.parent),
        }

    def _commands(self) -> dict[str, list[object]]:
        redis = shutil.which("redis-server", path=self.env["PATH"])
        if redis is None:
            raise DeploymentError(
                "Redis is not installed. Install `redis-server`, from Debian or conda-forge."
            )
        python, port = [sys.executable, "-m"], self._ports
        worker = [*python, "celery", "-A", "dagster_celery.app", "worker", "--concurrency=1", "-l", "INFO"]
        kept = ["--dir", self.folder / "redis", "--appendonly", "yes", "--save", ""]
        commands: dict[str, list[object]] = {
            "redis": [redis, "--bind", LOOPBACK, "--port", port["redis"], *kept],
            "code": [*python, "dagster", "api", "grpc", "-h", LOOPBACK, "-p", port["code"], *self._code],
            **{name: [*worker, "--without-mingle", "-n", f"{name}@local"] for name in self._workers},
            "server": [*python, "lineage_assets.cli", "serve", "--port", port["server"]],
            "daemon": ["dagster-daemon", "run", "-w", self.workspace],
            "webserver": [*python, "dagster_webserver", "-p", port["webserver"], "-w", self.workspace],
        }
        return {name: command for name, command in commands.items() if self._optional.get(name, True)}

    def _start_all(self) -> None:
        self._processes = {
            name: Process(command, self.folder / "logs" / f"{name}.log", Path.cwd(), self.env)
            for name, command in self._commands().items()
        }
        # These would look for the code in vain, and not again for a minute.
        last = [name for name in ("daemon", "webserver") if name in self._processes]
        for name in self.names:
            if name in last:
                self.wait_until_ready("code")
            self.start(name)
        for name in self.names:
            self.wait_until_ready(name)

    def _stop(self) -> None:
        """Redis goes last, since the others report to it as they end."""
        with ExitStack() as stack:
            for process in self._processes.values():
                stack.callback(process.kill)
            for names in (self.names[:0:-1], self.names[:1]):
                deadline = time.monotonic() + _STOP_SECONDS
                for name in names:
                    self._processes[name].terminate()
                for name in names:
                    self._processes[name].kill(max(0, deadline - time.monotonic()))


def hold(folder: Path) -> FileLock:
    """The lock that keeps a second deployment out of the folder. One process may take it twice."""
    lock = FileLock(folder.absolute() / "lock", blocking=False, is_singleton=True)
    try:
        with lock:
            return lock
    except Timeout:
        raise DeploymentError(f"A deployment is already running in {folder}.") from None
