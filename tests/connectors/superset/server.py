"""A real Superset on PostgreSQL, in an environment of its own under .cache/."""

import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import jwt

from lineage_assets.connectors.superset.options import SupersetOptions
from tests.environments import installed, started
from tests.postgres import free_port

PINS = Path(__file__).with_name("superset.txt")
PASSWORD = "only-for-this-test"
USERS = {"admin": "Admin", "finance": "Alpha", "sales": "Alpha", "visitor": "Gamma"}
"""Each has the address NAME@example.com. `visitor` may see no data."""

_KEY = "only-for-this-test-and-long-enough-for-a-signature"
_CONFIG = """
SECRET_KEY = {key!r}
SQLALCHEMY_DATABASE_URI = {metadata!r}
FEATURE_FLAGS = {{"ENABLE_TEMPLATE_PROCESSING": True}}
RATELIMIT_ENABLED = False
TALISMAN_ENABLED = False
FAB_PASSWORD_HASH_METHOD = "pbkdf2:sha256:1"
"""
# One process does what `db upgrade`, `init` and `create-admin` do, since each takes long to start.
_PREPARE = f"""
from flask_migrate import upgrade
from superset.app import create_app

with create_app().app_context():
    from superset import appbuilder, security_manager as security

    upgrade()
    appbuilder.add_permissions(update_perms=True)
    security.sync_role_definitions()
    for name, role in {USERS!r}.items():
        address, role = name + "@example.com", security.find_role(role)
        assert security.add_user(name, name.title(), "Team", address, role, {PASSWORD!r})
"""


@dataclass(frozen=True)
class Superset:
    url: str
    warehouse: str
    """The URL of a PostgreSQL database for it to read."""

    def options(self, user="admin", **keys):
        return SupersetOptions(url=self.url, username=user, password=PASSWORD, **keys)

    def client(self, user="admin"):
        return self.options(user).connected()

    def expired(self, token):
        """The token as it will be once its time is up."""
        claims = jwt.decode(token, _KEY, ["HS256"])
        return jwt.encode(claims | {"exp": claims["iat"] - 60}, _KEY)


@contextmanager
def running(postgres, home):
    programs, port = installed(PINS), free_port()
    (home / "superset_config.py").write_text(_CONFIG.format(key=_KEY, metadata=postgres.new_database()))
    variables = {
        **os.environ,
        "SUPERSET_HOME": str(home),
        "SUPERSET_CONFIG_PATH": str(home / "superset_config.py"),
    }
    done = subprocess.run(
        [programs / "python", "-P", "-c", _PREPARE],
        env=variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-6000:]
    command = [programs / "gunicorn", "-b", f"127.0.0.1:{port}", "--threads", "4", "--timeout", "300"]
    command, url = [*command, "superset.app:create_app()"], f"http://127.0.0.1:{port}"
    with started(command, f"{url}/health", home / "server.log", env=variables, cwd=home):
        yield Superset(url, postgres.new_database())
