"""A check names the readers that only the store knows."""

import pytest
from typer.testing import CliRunner

from lineage_assets.cli.main import app

MODELS = """
create table raw.orders (id int, amount int, fee int);
create view mart.stg as select id, amount, fee from raw.orders;
create table mart.total as select sum(amount) as total from mart.stg;
"""
SCRIPT = """\
import pandas as pd
frame = pd.read_sql("select id, fee from mart.stg", "postgresql://db/shop")
frame.to_sql("fees", "postgresql://db/shop", schema="reports")
"""


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "fees.py").write_text(SCRIPT)
    for side in ("base", "head"):
        (tmp_path / side).mkdir()
    (tmp_path / "base/models.sql").write_text(MODELS)
    (tmp_path / "lineage.yaml").write_text(
        "sources:\n- {name: jobs, kind: python, path: fees.py}\n"
        "- {name: sql, kind: sql, path: base, database: shop, namespace: 'postgres://db:5432'}\n"
    )

    def changed(old, new):
        (tmp_path / "head/models.sql").write_text(MODELS.replace(old, new))
        return run("check", "--base", "base", "--head", "head")

    return changed


@pytest.mark.parametrize("new", ["amount from", "amount, fee as charge from"])
def test_a_reader_of_what_is_taken_away_is_named(check, new):
    assert check("amount, fee from", new).stderr == ""
    assert run("scan").exit_code == 0
    done = check("amount, fee from", new)
    assert done.exit_code == 0
    (warning,) = done.stderr.splitlines()
    assert "mart.stg.fee is read by shop.reports.fees (fees.py:2), outside the checked code" in warning
    verdict, beneath, *_ = filter(None, done.stdout.splitlines())
    assert "safe (nothing in the checked code" in verdict
    assert beneath.endswith("read what it takes away: shop.reports.fees.")


def test_so_is_a_reader_of_what_a_star_loses(check, tmp_path):
    for side in ("base", "head"):
        (tmp_path / side / "wide.sql").write_text("create view mart.wide as select * from mart.stg;")
    (tmp_path / "fees.py").write_text(SCRIPT.replace("mart.stg", "mart.wide"))
    assert run("scan").exit_code == 0
    (warning,) = check("amount, fee from", "amount from").stderr.splitlines()
    assert "mart.wide.fee is read by shop.reports.fees" in warning


def test_a_reader_that_was_checked_is_not_named_again(check):
    assert run("scan").exit_code == 0
    done = check("id, amount, fee from", "id, fee from")
    assert (done.exit_code, done.stderr) == (1, "")


def test_a_damaged_store_costs_only_the_warnings(check, tmp_path):
    (tmp_path / ".lineage").mkdir()
    (tmp_path / ".lineage/lineage.db").write_text("not a store")
    done = check("amount, fee from", "amount from")
    assert done.exit_code == 0
    assert "readers outside the checked code were not looked up" in done.stderr
