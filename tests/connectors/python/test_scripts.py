import json

import pytest

from lineage_assets.connectors.python.options import PythonOptions
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.sync.detection import detect
from lineage_assets.sync.harvest import harvest
from tests.connectors.reading import Read, write
from tests.store.samples import arrows

COPY = 'import pandas as pd\npd.read_csv("in.csv")[["größe"]].to_csv("out.csv")\n'
PROJECT = {
    "etl/steps.py": "def priced(df):\n    return df.assign(total=df.price * df.qty)[['id', 'total']]\n",
    "etl/load.py": "import pandas as pd\nfrom etl.steps import priced\n\n"
    "priced(pd.read_csv('orders.csv')).to_parquet('priced.parquet')\n",
    "a_report.py": "import pandas as pd\n\ndef handler(event, context):\n"
    "    pd.read_parquet('priced.parquet').to_csv('report.csv')\n",
}


def notebook(*cells, language="python"):
    made = [{"cell_type": "code", "outputs": [], "source": cell.splitlines(True)} for cell in cells]
    prose = {"cell_type": "markdown", "source": ["Not *code*."]}
    return {"cells": [prose, *made], "metadata": {"kernelspec": {"language": language}}, "nbformat": 4}


def test_a_script_knows_the_columns_of_a_file_that_another_writes(tmp_path):
    write(tmp_path, PROJECT)
    found = harvest(str(tmp_path)).lineage
    assert sorted(arrows(MemoryGraph.of(found).definitions())) == [
        "orders.csv.id -> priced.parquet.id",
        "orders.csv.price -> priced.parquet.total",
        "orders.csv.qty -> priced.parquet.total",
        "priced.parquet.id -> report.csv.id",
        "priced.parquet.total -> report.csv.total",
    ]
    assert found.gaps == ()


@pytest.mark.integration
def test_a_change_to_a_helper_rescans_its_users_and_fails_a_check(tmp_path, lineage):
    for side in ("old", "new"):
        write(tmp_path / side, PROJECT | {"other.py": COPY})

    def origins():
        assert lineage("scan", "new").returncode == 0
        found = json.loads(lineage("trace", "report.csv.total", "--format", "json").stdout)
        return {origin["column"] for origin in found["origins"]}

    assert origins() == {"price", "qty"}
    write(tmp_path / "new", {"etl/steps.py": PROJECT["etl/steps.py"].replace("df.qty", "df.units")})
    assert origins() == {"price", "units"}
    checked = json.loads(lineage("check", "--base", "old", "--head", "new", "--format", "json").stdout)
    assert [(change["dataset"], change["column"]) for change in checked["changes"]] == [
        ("priced.parquet", "total")
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["job.py", "job.ipynb"])
def test_files_as_people_save_them(tmp_path, name, encoding):
    text = COPY if name == "job.py" else json.dumps(notebook(COPY), indent=1, ensure_ascii=False)
    found = Read("python", tmp_path, {name: text.replace("\n", "\r\n").encode(encoding)})
    assert (found.edges, found.gaps) == ({"in.csv.größe > out.csv.größe"}, [])


def test_a_bad_file_costs_only_itself(tmp_path):
    files = {
        "good.py": COPY,
        "bad.py": "import pandas\nx = (",
        "binary.py": b"\0\1\2\3" * 9,
        "cut.ipynb": "{",
    }
    found = Read("python", tmp_path, files)
    assert found.edges == {"in.csv.größe > out.csv.größe"}
    assert sorted(found.errors) == ["binary.py", "cut.ipynb"]
    assert [(gap.kind, gap.line) for gap in found.lineage.gaps] == [("unparsed", 2)]


def test_files_that_move_no_data_add_nothing(tmp_path):
    files = {
        "io_steps.py": "import pandas as pd\ndef save(df, name):\n    df.to_csv(name)\n",
        "cli.py": "import io_steps, json\nprint(json.load(open(input())))\n",
        "test_job.py": COPY,
        "tests/fixtures.py": COPY,
        "assets.py": f"import dagster\n{COPY}",
        "r.ipynb": notebook("x <- read.csv('a')", language="R"),
    }
    found = Read("python", tmp_path, files)
    assert (found.lineage.definitions, found.lineage.jobs, found.errors) == ((), (), {})


def test_a_folder_with_no_data_code_is_no_source(tmp_path):
    write(
        tmp_path,
        {"tools/release.py": "import sys", "main.py": "from etl.load import run", "etl/load.py": COPY},
    )
    [found] = [found for found in detect(tmp_path) if found.kind == "python"]
    assert [file.name for file in found.listing.files] == ["load.py", "main.py"]


def test_a_scan_runs_nothing(tmp_path):
    Read("python", tmp_path, {"job.py": f"{COPY}open({str(tmp_path / 'ran')!r}, 'w').write('x')"})
    assert not (tmp_path / "ran").exists()


def test_a_notebook_with_magics(tmp_path):
    cells = (
        "%pip install pandas\n!ls \\\n  -l\nimport pandas as pd\n%run ./shared.ipynb\npd.read_csv?",
        "%%time\nfiles = !ls\n%time df = pd.read_csv('in.csv')\nrest = (7\n% 2)",
        "%%markdown\n# A title",
        "df['b'] = doubled(df.a)\ndf[['b']].to_csv('out.csv')",
        "%sql postgresql://me:hunter2@db/shop",
        '%%sql\nCREATE TABLE s.u AS\nSELECT "A" FROM s.t',
    )
    files = {"work.ipynb": notebook(*cells), "shared.ipynb": notebook("def doubled(x):\n    return x * 2")}
    found = Read("python", tmp_path, files)
    assert found.edges == {"in.csv.a > out.csv.b transformation", "shop.s.t.A > shop.s.u.A"}
    assert (found.gaps, "hunter2" in repr(found.lineage)) == ([], False)
    lines = (tmp_path / "work.ipynb").read_text().splitlines()
    assert "doubled(df.a)" in lines[found.lineage.definitions[0].edges[0].line - 1]


@pytest.mark.parametrize(("cell", "kind"), [("x = (", "unparsed"), ("%%bash\npsql -f x.sql", "opaque_code")])
def test_a_cell_that_is_not_read_is_a_gap(tmp_path, cell, kind):
    found = Read("python", tmp_path, {"work.ipynb": notebook(cell, COPY)})
    assert (found.edges, found.gaps) == ({"in.csv.größe > out.csv.größe"}, [(kind, None)])


def test_a_databricks_notebook(tmp_path):
    cells = (
        "# Databricks notebook source\n# MAGIC %md\n# MAGIC It's prose.",
        "spark.table('raw.t').select('a').createOrReplaceTempView('v')",
        "# DBTITLE 1,Save\n# MAGIC %sql\n# MAGIC CREATE TABLE mart.u AS SELECT a AS b FROM v",
    )
    found = Read("python", tmp_path, {"work.py": "\n\n# COMMAND ----------\n\n".join(cells)})
    assert (found.edges, found.gaps) == ({"raw.t.a > mart.u.b"}, [])


def test_a_shell_line_is_a_gap_unless_it_only_installs_or_looks(tmp_path):
    def gaps(line):
        found = Read("python", tmp_path, {"n.ipynb": json.dumps(notebook(line, COPY))}).lineage
        return [gap.kind for each in found.definitions for gap in each.gaps]

    assert gaps("!pip install 'pandas>=2'") == gaps("!head in.csv") == []
    assert gaps("!./export.sh") == gaps("!cat a.csv > in.csv") == ["opaque_code"]


def test_a_script_with_a_nul_is_claimed_so_that_its_fault_is_told(tmp_path):
    found = Read("python", tmp_path, {"job.py": COPY.encode() + b"\0\nx = 1\n"})
    assert PythonOptions.claims_file(next(tmp_path.rglob("job.py")))
    assert "not text" in found.errors["job.py"]
