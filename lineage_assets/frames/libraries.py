"""The dataframe libraries that are followed, by the name that an input or a read gives."""

from lineage_assets.frames.pandas.library import PANDAS
from lineage_assets.frames.run import Library

LIBRARIES: dict[str, Library] = {
    "pandas": PANDAS,
}
