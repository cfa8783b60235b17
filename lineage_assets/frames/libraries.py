"""The dataframe libraries that are followed, by the name that an input or a read gives."""

from lineage_assets.frames.pandas.library import PANDAS
from lineage_assets.frames.polars.library import POLARS
from lineage_assets.frames.run import Library
from lineage_assets.frames.spark.library import SPARK

LIBRARIES: dict[str, Library] = {
    "pandas": PANDAS,
    "polars": POLARS,
    "spark": SPARK,
}
