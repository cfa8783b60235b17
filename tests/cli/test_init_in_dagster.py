from lineage_assets.sync.discovery import discover

ASSET = "import dagster as dg\nimport pandas as pd\n\n@dg.asset\ndef a():\n    return pd.read_csv('a.csv')\n"


def test_assets_are_no_source_since_a_scan_would_read_nothing_of_them(tmp_path):
    (tmp_path / "defs").mkdir()
    (tmp_path / "defs/__init__.py").touch()
    (tmp_path / "defs/assets.py").write_text(ASSET)
    assert discover(tmp_path) == []

    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs/load.py").write_text("import pandas as pd\npd.read_csv('a.csv').to_csv('b.csv')\n")
    assert [(found["kind"], found["path"]) for found in discover(tmp_path)] == [("python", "jobs")]
