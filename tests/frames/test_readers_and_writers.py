"""What Polars and PySpark read and write."""

import pytest

from lineage_assets.frames.engine import Request, analyze
from lineage_assets.frames.python.project import MemoryProject
from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.names import DatasetRef
from tests.frames.cases import described
from tests.sql.labelled import dataset_label

POLARS = "import polars as pl\n"
SPARK = "from pyspark.sql import SparkSession, functions as F\nspark = SparkSession.builder.getOrCreate()\n"


def written(code):
    """For each dataset: its namespace and name, then each column's edges and gaps."""
    catalog = MemoryCatalog()
    for name, columns in {"raw.orders": "id qty", "mart.totals": "units key"}.items():
        catalog.add(
            Table.of(Dataset(DatasetRef(name), fields=tuple(map(Field, columns.split())), complete=True))
        )
    request = Request(MemoryProject({"job.py": code}), "job.py", catalog=catalog)
    found = analyze(request, lambda run: run.machine.modules.load("job.py", as_main=True)).definitions
    return {
        dataset_label(each.dataset): (
            sorted(map(dataset_label, each.inputs)),
            {name: ", ".join(sorted(facts)) for name, facts in described(each).items() if name or facts},
        )
        for each in found
    }


@pytest.mark.parametrize(
    ("code", "want"),
    [
        (
            POLARS + "pl.scan_parquet('s3://lake/in.parquet').select('a').sink_csv('out.csv')",
            {"file:out.csv": (["s3://lake/in.parquet"], {"a": "in.parquet.a"})},
        ),
        (
            POLARS + "pl.read_csv('in.csv', columns=['a'], row_index_name='n').write_delta('gs://b/t')",
            {"gs://b/t": (["file:in.csv"], {"n": "in.csv.* W", "a": "in.csv.a"})},
        ),
        (
            POLARS + "URI = 'postgresql://etl:secret@db.example.com/shop'\n"
            "rows = pl.read_database_uri('SELECT fee AS due FROM bills WHERE paid', URI)\n"
            "rows.write_database('mart.dues', URI, if_table_exists='append')",
            {
                "postgres://db.example.com:5432/shop.mart.dues": (
                    ["postgres://db.example.com:5432/shop.public.bills"],
                    {"due": "shop.public.bills.fee", None: "shop.public.bills.paid F"},
                )
            },
        ),
        (
            POLARS
            + "import vendor\nvendor.load().with_columns(b=pl.lit(1)).select('a', 'b').write_csv('o.csv')",
            {"file:o.csv": ([], {"a": "?opaque_code@3", "b": "", None: "?opaque_code@3"})},
        ),
        (
            SPARK
            + "spark.table('raw.orders').write.mode('overwrite').partitionBy('id').saveAsTable('mart.copy')",
            {"mart.copy": (["raw.orders"], {"id": "raw.orders.id", "qty": "raw.orders.qty"})},
        ),
        (
            SPARK + "spark.read.table('raw.orders').write.insertInto('mart.totals')",
            {"mart.totals": (["raw.orders"], {"units": "raw.orders.id", "key": "raw.orders.qty"})},
        ),
        (
            "spark.read.format('delta').load('s3a://lake/in').select('a').writeTo('lake.db.out').append()",
            {"lake.db.out": (["s3://lake/in"], {"a": "in.a"})},
        ),
        (
            SPARK + "spark.read.format('iceberg').load('raw.orders').drop('id').write.orc('out')",
            {"file:out": (["raw.orders"], {"qty": "raw.orders.qty"})},
        ),
        (
            SPARK + "frame = spark.read.csv('in.csv', 'a INT, b STRING')\nframe.write.parquet('out')",
            {"file:out": (["file:in.csv"], {"a": "in.csv.a", "b": "in.csv.b"})},
        ),
        (
            SPARK + "URL = 'jdbc:postgresql://db.example.com/shop'\n"
            "reader = spark.read.format('jdbc').options(url=URL, password='secret')\n"
            "frame = reader.option('dbtable', '(SELECT fee AS due FROM bills) b').load()\n"
            "frame.write.jdbc(URL, 'mart.dues', mode='append')",
            {
                "postgres://db.example.com:5432/shop.mart.dues": (
                    ["postgres://db.example.com:5432/shop.public.bills"],
                    {"due": "shop.public.bills.fee"},
                )
            },
        ),
        (
            SPARK + "stream = spark.readStream.format('kafka').option('kafka.bootstrap.servers', 'mq:9092')\n"
            "clicks = stream.option('subscribe', 'clicks').load()\n"
            "parsed = clicks.select(F.from_json(F.col('value').cast('string'), 'page STRING').alias('v'))\n"
            "def save(batch, _):\n    batch.write.mode('append').saveAsTable('raw.clicks')\n"
            "parsed.select('v.*').writeStream.foreachBatch(save).start().awaitTermination()",
            {"raw.clicks": (["kafka://mq:9092/clicks"], {"page": "clicks.page T"})},
        ),
        (
            SPARK + "spark.table('raw.orders').selectExpr('qty AS n').createOrReplaceTempView('v')\n"
            "spark.sql('CREATE TABLE mart.n AS SELECT MAX(n) AS top FROM v')",
            {"mart.n": (["raw.orders"], {"top": "raw.orders.qty A"})},
        ),
        (
            SPARK + "import vendor\nvendor.clean(spark.table('raw.orders')).write.saveAsTable('mart.out')",
            {"mart.out": (["raw.orders"], {None: "?opaque_code@4"})},
        ),
        (
            SPARK + "from delta.tables import DeltaTable\n"
            "new = spark.table('raw.orders').alias('s')\n"
            "merge = DeltaTable.forName(spark, 'mart.totals').alias('t').merge(new, 't.key = s.id')\n"
            "merge.whenMatchedUpdate(set={'units': F.col('s.qty') * 2}).execute()",
            {
                "mart.totals": (
                    ["mart.totals", "raw.orders"],
                    {"units": "raw.orders.qty T", None: "mart.totals.key J, raw.orders.id J"},
                )
            },
        ),
    ],
)
def test_what_is_written(code, want):
    assert written(code) == want
