"""Generates pandas and Polars pipelines. Each step is run as it is chosen, which tells the next its columns.

In a step, `{n}`, `{m}` and `{o}` are distinct numeric columns of `df`, `{s}` and `{t}` are text columns,
`{k}` is one with repeated values, `{any}` is any column, and `{new}` and `{new2}` are unused names.
"""

import random
import string
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl

PANDAS = """
df[{new}] = df[{n}] + df[{m}] * 2
df[{n}] = df[{m}] - 1
df[{n}] += df[{m}]
df[{new}] = df.{n_} / (df.{m_}.abs() + 1)
df[[{new}, {new2}]] = df[[{n}, {m}]] * 3
df.loc[df[{n}] > 4, {m}] = df[{o}]
df.loc[df[{s}].str.contains("a"), {new}] = 1
df.loc[:, {new}] = df[{n}].round(0)
df = df.assign({new_}=lambda d: d[{n}] * d[{m}], {new2_}=lambda d: d[{new}] + d[{o}])
df = df.assign(**{{{new}: df[{n}].clip(lower=df[{m}])}})
df = df[df[{n}] > df[{n}].median() - 2]
df = df[(df[{n}] > 2) | ~df[{s}].isin(["ash", "elm"])]
df = df.loc[df[{n}].between(1, 40), [{s}, {n}, {m}, {k}]]
df = df.query("{n_} > 1 or {m_} < 5")
limit = df[{m}].mean(); df = df.query("{n_} <= @limit + 3")
df = df.eval("{new_} = {n_} + {m_}")
df.eval("{new_} = {n_} * {m_}", inplace=True)
df = df.rename(columns={{{any}: {new}}})
df = df.rename(columns={{{n}: {m}, {m}: {n}}})
df.rename(columns={{{any}: {new}}}, inplace=True)
df.columns = [c + "_r" for c in df.columns]
df = df.add_prefix("p_")
df = df.drop(columns=[{any}])
del df[{any}]
df[{new}] = df.pop({n})
df.insert(0, {new}, df[{n}] % 3)
df = df.merge(b, on="key", how="left")
df = df.merge(b, left_on={k}, right_on="key", suffixes=("", "_b"))
df = pd.merge(df, b[["key", "rate"]], on="key", how="outer", indicator=True)
df = df.join(b.drop_duplicates("key").set_index("key"), on="key", rsuffix="_j")
df = pd.concat([df, b], ignore_index=True)
df = pd.concat([df, df.assign({n_}=df[{m}])], ignore_index=True)
df = pd.concat([df, df[[{n}]].add_suffix("_again")], axis=1)
df = df.groupby({k}, as_index=False).agg({new_}=({n}, "sum"), {new2_}=({m}, "max"), {s_}=({s}, "first"))
df = df.groupby({k}).agg({{{n}: "mean", {m}: "min"}}).reset_index()
df = df.groupby([{k}, {s}])[[{n}, {m}]].sum().reset_index()
df = df.groupby({k}).size().reset_index(name={new})
df = df.groupby({k}).head(2)
df[{new}] = df.groupby({k})[{n}].transform("sum")
df[{new}] = df.groupby({k})[{n}].transform(lambda v: v - v.mean())
df[{new}] = df.groupby({k})[{n}].shift(1)
df[{new}] = df.groupby({k}).cumcount()
df[{new}] = df.groupby({k})[{n}].rank()
df[{new}] = df.sort_values({m})[{n}].cumsum()
df[{new}] = df[df[{m}] > 3][{n}]
df[{new}] = df[{n}] / df.loc[df[{m}] > 3, {o}].sum()
df[{new}] = len(df[df[{m}] > 3])
df[{new}] = df[{k}].map(df.groupby({k})[{n}].mean())
df[{new}] = df["key"].map(b.groupby("key")["rate"].max())
df[{new}] = df[{k}].isin(b.loc[b["rate"] > 3, "key"])
df[{new}] = df[{n}].rolling(2, min_periods=1).mean()
df[{new}] = df[{n}].diff()
df[{new}] = df[[{n}, {m}]].max(axis=1)
df[{new}] = df.select_dtypes("number").sum(axis=1)
df = df.set_index({k}).reset_index()
df = df.set_index({k}).sort_index().reset_index()
df = df.sort_values({n}).head(8)
df = df.nlargest(7, {n})
df = df.drop_duplicates(subset=[{k}])
df = df.dropna(subset=[{n}])
df = df.dropna()
df = df.fillna({{{n}: 0}})
df[{n}] = df[{n}].fillna(df[{m}])
df[{new}] = df[{n}].where(df[{m}] > 3, df[{o}])
df[{n}] = df[{n}].mask(df[{m}] > 5)
df[{new}] = np.where(df[{n}] > 3, df[{m}], df[{o}])
df[{new}] = np.select([df[{n}] > 6, df[{m}] > 3], [df[{o}], 1], default=0)
df[{new}] = np.log1p(df[{n}].abs()) + np.maximum(df[{m}], 2)
df[{new}] = df[{s}].map({{"ash": 1, "elm": 2}})
df[{new}] = df[{s}].str.upper().str.cat(df[{t}], sep="-")
df[{new}] = df[{s}].str[:2] + df[{n}].astype(str)
df[{new}] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(df[{n}], unit="D")).dt.day
df[{new}] = df.apply(lambda row: row[{n}] if row[{m}] > 3 else row[{o}], axis=1)
df[{new}] = df.apply(graded, axis=1, args=({n}, {m}))
df[{new}] = df[{n}].apply(lambda v: v * 2 if v > 3 else 0)
df[{new}] = [x + y for x, y in zip(df[{n}], df[{m}])]
df = df.pipe(scaled, {n}, by={m})
bump(df, {n}, {m})
other = df; other[{n}] = other[{m}] + 1
other = df.copy(); other[{n}] = other[{m}] + 1
for name in [{n}, {m}]: df[f"{{name}}_sq"] = df[name] ** 2
if df[{n}].sum() % 2 > 0: df[{m}] = df[{o}]
df = df.melt(id_vars=[{k}, {s}], value_vars=[{n}, {m}], var_name={new}, value_name={new2})
df = df.pivot_table(index={k}, values=[{n}, {m}], aggfunc="sum").reset_index()
df = df.assign({new_}=df[{s}].str.split("a")).explode({new}, ignore_index=True)
df = df.astype({{{n}: "float64"}}).round(2)
df = df.iloc[:, 1:]
df[{new}] = mystery(df[{n}])
"""

POLARS = """
df = df.with_columns((pl.col({n}) + pl.col({m}) * 2).alias({new}))
df = df.with_columns(pl.col({n}) - pl.col({m}))
df = df.with_columns({new_}=pl.col({n}).abs(), {n_}=pl.col({m}))
df = df.with_columns(pl.col({n}).alias({m}), pl.col({m}).alias({n}))
df = df.with_columns(pl.col({n}, {m}).fill_null(0).name.suffix("_f"))
df = df.with_columns(pl.col({n}).fill_null(pl.col({m})))
df = df.with_columns(pl.when(pl.col({n}) > 3).then(pl.col({m})).otherwise(pl.col({o})).alias({new}))
df = df.with_columns(pl.when(pl.col({n}) > 6).then({m}).when(pl.col({s}) == "ash").then(1).otherwise(0))
df = df.with_columns(pl.col({n}).sum().over({k}).alias({new}))
df = df.with_columns(pl.col({n}).cum_sum().over({k}, order_by={m}).alias({new}))
df = df.with_columns(pl.col({n}).filter(pl.col({m}) > 3).sum().alias({new}))
df = df.with_columns(pl.col({n}).sort_by({m}, maintain_order=True).alias({new}))
df = df.with_columns(pl.col({n}).shift(1).alias({new}), pl.col({m}).rank().alias({new2}))
df = df.with_columns(pl.sum_horizontal({n}, {m}).alias({new}))
df = df.with_columns(pl.max_horizontal(cs.numeric()).alias({new}))
df = df.with_columns(pl.coalesce({n}, {m}).alias({new}))
df = df.with_columns(cs.numeric() * pl.col({n}))
df = df.with_columns(cs.string().str.to_uppercase())
df = df.with_columns(pl.concat_str([{s}, {t}], separator="-").alias({new}))
df = df.with_columns(pl.format("{{}}/{{}}", {s}, pl.col({n})).alias({new}))
df = df.with_columns(pl.col({s}).str.len_chars().alias({new}))
df = df.with_columns(pl.col({n}).clip(upper_bound=pl.col({m})).alias({new}))
df = df.with_columns(pl.col({n}).is_between({m}, {o}).alias({new}))
df = df.with_columns([(pl.col(c) ** 2).alias(f"{{c}}_sq") for c in [{n}, {m}]])
df = df.with_columns(ratio({n}, {m}).alias({new}))
df = df.with_columns({new_}=pl.struct({n}, {m})).with_columns({new2_}=pl.col({new}).struct.field({m}))
df = df.with_columns(pl.struct({new_}={n}, {new2_}=pl.col({m}) + 1).alias("packed")).unnest("packed")
df = df.with_columns(pl.col({n}).map_elements(lambda v: v * 2.0, return_dtype=pl.Float64).alias({new}))
df = df.with_columns((pl.col({n}) / df[{m}].max()).alias({new}))
df = df.with_columns(pl.lit(df.filter(pl.col({m}) > 3).height).alias({new}))
df = df.with_columns(df[{n}].alias({new}))
df = df.with_row_index({new})
df = df.select({k}, {s}, pl.col({n}), (pl.col({m}) + pl.col({o})).alias({new}))
df = df.select(pl.all().exclude({any}))
df = df.select(pl.all().name.prefix("p_"))
df = df.select(cs.numeric() | cs.by_name({s}))
df = df.select(pl.col("^.*[aey].*$"))
df = df.drop({any})
df = df.rename({{{any}: {new}}})
df = df.rename({{{n}: {m}, {m}: {n}}})
df = df.filter(pl.col({n}) > 2)
df = df.filter((pl.col({n}) > pl.col({m}).mean() - 3) | pl.col({s}).is_in(["ash"]))
df = df.drop_nulls({n})
df = df.drop_nulls()
df = df.fill_null(0)
df = df.unique(subset=[{k}], keep="first", maintain_order=True)
df = df.sort({n}, maintain_order=True).head(8)
df = df.join(b, on="key", how="left", maintain_order="left_right")
df = df.join(b, left_on={k}, right_on="key", suffix="_b", maintain_order="left_right")
df = df.join(b, on="key", how="full", coalesce=True, maintain_order="left_right")
df = df.join(b.filter(pl.col("rate") > 3), on="key", how="semi", maintain_order="left")
df = df.join(b.select(pl.col("rate").mean().alias({new})), how="cross")
df = df.group_by({k}, maintain_order=True).agg(pl.sum({n}), pl.col({m}).max().alias({new}), pl.first({s}))
df = df.group_by({k}, {s}, maintain_order=True).agg(pl.len(), {new_}=(pl.col({n}) * pl.col({m})).mean())
df = df.group_by({k}, maintain_order=True).agg(cs.numeric().sum())
df = pl.concat([df, df.with_columns(pl.col({m}).alias({n}))], how="vertical_relaxed")
df = pl.concat([df, b], how="diagonal_relaxed")
df = df.unpivot(index=[{k}, {s}], on=[{n}, {m}], variable_name={new}, value_name={new2})
df = df.with_columns(pl.col({s}).str.split("a").alias({new})).explode({new})
df = df.lazy().with_columns((pl.col({n}) * 2).alias({new})).collect()
df = df.pipe(shifted, {n}, by={m})
if df[{n}].sum() % 2 > 0: df = df.with_columns(pl.col({o}).alias({m}))
df = df.with_columns(mystery(pl.col({n})).alias({new}))
"""

_PRELUDE = """\
import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
from copy import copy as mystery

def graded(row, first, second):
    if row[first] > 5:
        return row[second]
    return -1

def scaled(frame, column, by):
    return frame.assign(**{column: frame[column] * frame[by]})

def bump(frame, column, by):
    frame[column] = frame[column] + frame[by]

def ratio(top, bottom):
    return pl.col(top) / (pl.col(bottom).abs() + 1)

def shifted(frame, column, by):
    return frame.with_columns(pl.col(column) + pl.col(by))

def pipeline(a, b):
    df = a
"""
STEPS = {"pandas": PANDAS.strip().splitlines(), "polars": POLARS.strip().splitlines()}
_WORDS = ("ash", "elm", "oak", "larch", "hazel")


def inputs(rng):
    def numbers(count, holes=0):
        values = [float(rng.randint(0, 9)) for _ in range(count - holes)] + [None] * holes
        return rng.sample(values, count)

    def table(**columns):
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    a = table(
        key=[rng.randint(1, 4) for _ in range(12)],
        qty=numbers(12),
        price=numbers(12),
        fee=numbers(12, holes=2),
        tax=numbers(12),
        name=rng.choices(_WORDS, k=12),
        zone=rng.choices(_WORDS[:3], k=12),
    )
    return {"a": a, "b": table(key=[1, 2, 3, 5, 2], rate=numbers(5), price=numbers(5), label=list(_WORDS))}


@dataclass
class Pipeline:
    engine: str
    steps: list[str]
    tables: dict

    @property
    def code(self):
        return _PRELUDE + "".join(f"    {step}\n" for step in self.steps) + "    return df\n"

    def run(self, tables=None):
        """The output, or None if the engine refuses these inputs."""
        make = pd.DataFrame if self.engine == "pandas" else pl.DataFrame
        names = {}
        exec(self.code, names)
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            try:
                return names["pipeline"](
                    **{name: make(rows) for name, rows in (tables or self.tables).items()}
                )
            except (Exception, pl.exceptions.PanicException):
                return None


def rows_of(frame):
    return frame.to_dict("records") if isinstance(frame, pd.DataFrame) else frame.to_dicts()


def generate(engine, seed, length=None):
    """The seed picks the first step in turn, so that as many seeds as there are steps try them all."""
    rng, steps = random.Random(f"{engine} {seed}"), STEPS[engine]
    pipeline = Pipeline(engine, [], inputs(rng))
    frame, wanted = pipeline.run(), length or rng.randint(2, 5)
    for attempt in range(wanted * 4):
        template = rng.choice(steps) if attempt else steps[seed % len(steps)]
        step = _filled(template, frame, len(pipeline.steps), rng)
        longer = Pipeline(engine, [*pipeline.steps, step], pipeline.tables)
        result = longer.run() if step else None
        if result is not None and len(result) > 2 and len(set(result.columns)) == len(result.columns) > 1:
            pipeline, frame = longer, result
        if len(pipeline.steps) == wanted:
            break
    return pipeline


def _filled(template, frame, number, rng):
    rows = rows_of(frame)
    kinds = {name: {type(row[name]) for row in rows} - {type(None)} for name in frame.columns}
    keys = [name for name in kinds if "key" in name or "zone" in name]
    rng.shuffle(keys)
    pools = {
        "nmo": [name for name, kind in kinds.items() if kind <= {int, float} and name not in keys],
        "st": [name for name, kind in kinds.items() if str in kind and name not in keys[:1]],
    }
    names = {"new": f"x{number}", "new2": f"y{number}", "any": rng.choice(list(kinds))}
    names.update(zip("k", keys, strict=False))
    for letters, pool in pools.items():
        names.update(zip(letters, rng.sample(pool, len(pool)), strict=False))
    names.setdefault("t", names.get("s"))
    fields = {field.rstrip("_") for _, field, _, _ in string.Formatter().parse(template) if field}
    if not all(names.get(field) for field in fields):
        return None
    return template.format(
        **{k: f'"{v}"' for k, v in names.items()}, **{f"{k}_": v for k, v in names.items()}
    )
