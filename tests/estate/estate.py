"""A small company whose systems really run.

topic shop.payments -(Connect)-> landing.payments -(procedure)-> core.settled
  -(Airflow task)-> finance.revenue -(dbt)-> marts.shop_revenue
"""

import shutil
import subprocess
from pathlib import Path

import psycopg

from tests.estate.airflow import Airflow

COMPANY = Path(__file__).with_name("company")


class Estate:
    """`folder` is a git repository that holds lineage.yaml. The DAG has run once, and has run dbt."""

    def __init__(self, postgres, scratch):
        self.url = postgres.new_database()
        self.database = self.url.rpartition("/")[2]
        self.namespace = f"postgres://127.0.0.1:{postgres.port}"
        self.folder = scratch / "company"
        self.config = self.folder / "lineage.yaml"
        shutil.copytree(COMPANY, self.folder, ignore=shutil.ignore_patterns("__pycache__"))
        for file in filter(Path.is_file, self.folder.rglob("*")):
            text = file.read_text().replace("@PORT@", str(postgres.port))
            file.write_text(text.replace("@DATABASE@", self.database))
        self.execute((self.folder / "database" / "setup.sql").read_text())
        self._git("init", "-q", "-b", "main")
        self.commit("Add the pipelines")
        variables = {
            "AIRFLOW_CONN_WAREHOUSE": self.url.replace("postgresql:", "postgres:"),
            "DBT_PROFILES_DIR": str(self.folder / "dbt"),
        }
        self.airflow = Airflow(scratch / "airflow", self.folder / "dags", variables)
        self.airflow.run("dags", "test", "payments")

    def execute(self, sql):
        """The rows, if the statement gives any."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def commit(self, message):
        self._git("add", "-A")
        self._git("commit", "-q", "-m", message)

    def _git(self, *args):
        author = [
            "-c",
            "user.name=Data team",
            "-c",
            "user.email=data@example.com",
            "-c",
            "commit.gpgsign=false",
        ]
        subprocess.run(["git", *author, *args], cwd=self.folder, check=True)
