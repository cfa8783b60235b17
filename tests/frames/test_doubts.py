"""Code whose lineage is easy to get wrong with no sign of it. Only the named columns are checked."""

import textwrap

import pytest

from tests.frames import cases

TABLES = {"t": dict.fromkeys("kabs"), "u": dict.fromkeys("kx")}
HEADER = (
    "import os, operator, numpy as np, pandas as pd, polars as pl, polars.selectors as cs; "
    "from pyspark.sql import functions as F\n"
)
TYPES = {
    "pandas": {"k": "int64", "a": "float64", "b": "float64", "s": "str"},
    "polars": {"k": "Int64", "a": "Float64", "b": "Float64", "s": "String"},
    "spark": {"k": "bigint", "a": "double", "b": "double", "s": "string"},
}


def analyzed(body, library="pandas", typed=False, **files):
    code = "def asset(t, u):\n" + textwrap.indent(body, "    ")
    texts = {f"{name}.py": text for name, text in files.items()}
    types = {"t": TYPES[library]} if typed else {}
    return cases.analyzed(cases.Case("", library, TABLES, HEADER, code, {}, files=texts, types=types))


def lineage(body, *args, **kwargs):
    """A gap is `?`."""
    found = cases.described(analyzed(body, *args, **kwargs))
    return {
        name: ", ".join(sorted({"?" if part.startswith("?") else part for part in parts}))
        for name, parts in found.items()
    }


def check(body, wanted, *args, **kwargs):
    found = lineage(body, *args, **kwargs)
    assert {name: found.get(name) for name in wanted} == wanted


@pytest.mark.parametrize(
    "choice",
    [
        "d = t if os.getenv('X') else u",
        "d = t\nif os.getenv('X'):\n    d = d.copy()",
        "d = {'t': t, 'u': u}[os.getenv('X')]",
        "def pick():\n    if os.getenv('X'):\n        return t\n    return u\nd = pick()",
        "d = t if os.getenv('X') else u\nd = d if os.getenv('Y') else d.copy()",
    ],
)
def test_a_change_to_one_of_two_frames_is_a_gap_under_the_other_names(choice):
    check(f"{choice}\nd['k'] = 0\nd['z'] = 1\nreturn t", {"k": "?, t.k", "z": "?", "a": "t.a", None: ""})
    check(f"{choice}\nt['z'] = t.a\nreturn d", {"z": "?", "a": "t.a", None: ""})
    check(f"{choice}\nd.dropna(inplace=True)\nreturn t", {None: "?"})
    check(f"{choice}\nd['k'] = d.k + 1\nreturn d[['a']]", {"a": "t.a"})


def test_a_polars_frame_that_is_one_of_two_may_be_changed_in_place():
    check("d = t if os.getenv('X') else u\nd.drop_in_place('k')\nreturn t", {"k": "?, t.k"}, "polars")


PICKS = [
    ("pandas", "t.select_dtypes('number')", "True"),
    ("pandas", "t.columns", "t[c].dtype == 'float64'"),
    ("pandas", "t.columns", "pd.api.types.is_numeric_dtype(t[c])"),
    ("polars", "t.select(cs.numeric()).columns", "True"),
    ("polars", "t.columns", "t.schema[c].is_numeric()"),
    ("spark", "t.columns", "not dict(t.dtypes)[c].startswith('string')"),
]
SETS = {
    "pandas": "t[{0}] = t[c] * t[{1}]",
    "polars": "t = t.with_columns((pl.col(c) * pl.col({1})).alias({0}))",
    "spark": "t = t.withColumn({0}, F.col(c) * F.col({1}))",
}


@pytest.mark.parametrize(("library", "columns", "test"), PICKS)
def test_a_loop_over_columns_of_a_type(library, columns, test):
    def loop(name, factor):
        return f"for c in {columns}:\n    if {test}:\n        {SETS[library].format(name, factor)}\nreturn t"

    check(loop("c", "'b'"), {"s": "?, t.b T, t.s T"}, library)
    check(loop("c + '2'", "c"), {"s": "t.s", "s2": "?, t.s T"}, library)
    check(loop("c", "c"), {"s": "t.s T"}, library)
    check(loop("c", "'b'"), {"s": "t.s", "a": "t.a T, t.b T"}, library, typed=True)


@pytest.mark.parametrize("library", ["polars", "spark"])
def test_a_comprehension_over_columns_of_a_type(library):
    col, picks = {
        "polars": ("pl.col", "t.schema.items() if kind == pl.String"),
        "spark": ("F.col", "t.dtypes if kind == 'string'"),
    }[library]
    for item in ("c", f"{col}(c)"):
        body = f"return t.select([{item} for c, kind in {picks}])"
        check(body, {"a": "?, t.a", "s": "?, t.s"}, library)
        check(body, {"a": None, "s": "t.s"}, library, typed=True)


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        ("del cols[0]", {"a": None, "b": "t.b"}),
        ("cols[1:] = ['s']", {"a": "t.a", "b": None, "s": "t.s"}),
        ("cols = set(cols); cols.discard('a'); cols.update({'s'})", {"a": None, "b": "t.b", "s": "t.s"}),
        ("cols = set(cols); cols.intersection_update(['a'])", {"a": "t.a", "b": None}),
        ("cols = list(filter(lambda c: c != 'a', cols))", {"a": None, "b": "t.b"}),
        ("if os.getenv('X'): cols.pop()", {"a": "t.a", "b": "?, t.b"}),
        ("if os.getenv('X'): del cols[0]", {"a": "?, t.a", "b": "t.b"}),
        ("if os.getenv('X'): cols.insert(0, 's')", {"a": "t.a", "s": "?, t.s"}),
        ("cols.remove(os.getenv('X'))", {"a": "?, t.a", "b": "?, t.b"}),
    ],
)
def test_a_list_of_columns_that_is_changed(change, wanted):
    check(f"cols = ['a', 'b']\n{change}\nreturn t[list(cols)]", wanted)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("o = {'c': 'a'}\nif os.getenv('X'): o.update(c='b')\nt['z'] = t[o['c']]", "t.a, t.b"),
        ("t = t.assign(z=operator.itemgetter('a'))", "t.a"),
        ("t = t.assign(z=operator.attrgetter('a'))", "t.a"),
        ("class G:\n    def __call__(self, d): return d.a + 1\nt = t.assign(z=G())", "t.a T"),
        ("t = t.assign(z=np.log(pd.col('a')) + pd.col('s').str.len())", "t.a T, t.s T"),
        ("t = t.assign(z=pd.col('a').where(pd.col('b') > 0))", "t.a T, t.b C"),
        ("t = t.assign(z=np.where(pd.col('b') > 0, 1, 2))", "?"),
        ("def keep():\n    global KEPT\n    KEPT = t.a\nkeep()\nt['z'] = KEPT", "t.a"),
        ("t['z'] = 0\nsetattr(t, 'z', t.a)", "t.a"),
        ("t['z'] = getattr(np, 'log')(t.a)", "t.a T"),
        ("t['z'] = injected.rate * t.a", "?, t.a T"),
        ("t['z'] = t.a / len(u)", "t.a T, u.* A"),
        ("t['z'] = f'max {t.a.max()}'.upper().replace('a', 'b')", "t.a A"),
        ("t['z'] = t.s.map(lambda s: f'{s} x'.split(' ')[1].title())", "t.s T"),
        ("t['z'] = t.s.map(lambda s: os.path.dirname(s))", "t.s T"),
        ("t['z'] = t.s.map(lambda s: len([w for w in 'xy' if w in s]))", "t.s C"),
        ("t['z'] = t.apply(lambda r: '{a}-{b}'.format(**r), axis=1)", "t.a T, t.b T"),
        ("def f(a, b, **rest): return a * b\nt['z'] = t.apply(lambda r: f(**r), axis=1)", "t.a T, t.b T"),
        ("def f(a, **rest): return a\nt['z'] = f(**ext(u.copy()))", "?"),
        ("t['z'] = np.load('weights.npy')", "?"),
        ("t['z'] = pd.read_html('http://example.com')[0]['rate']", "?"),
        ("t['z'] = 0\nt['z'].values[0] = t.a.sum()", "?, t.a A"),
    ],
)
def test_a_value_that_could_pass_for_a_constant(body, wanted):
    check(f"{body}\nreturn t", {"z": wanted})


def test_numpy_may_change_a_column_in_place():
    found = lineage("np.putmask(t['a'].values, t.b > 0, 0)\nreturn t")
    assert found["a"].startswith("?")
    assert found["b"] == "t.b"


USES_LIB = "from lib import RATE, BIG\nt['y'] = t.a * RATE\nt['z'] = t.a.map(BIG)\nreturn t"


def test_a_module_with_a_syntax_error_costs_only_what_is_made_with_it():
    broken = "RATE = 2\nBIG = (\n"
    check(USES_LIB, {"k": "t.k", "y": "?, t.a T", "z": "?, t.a T", None: ""}, lib=broken)
    assert all("lib.py:2 is not valid Python" in gap.message for gap in analyzed(USES_LIB, lib=broken).gaps)


def test_a_statement_of_a_module_that_is_too_long_costs_only_what_it_sets():
    large = "BIG = {}\nfor n in range(10**9):\n    BIG[n] = n\nRATE = 2\n"
    check(USES_LIB, {"k": "t.k", "y": "t.a T", "z": "?, t.a T", None: ""}, lib=large)
    [gap] = analyzed(USES_LIB, lib=large).gaps
    assert "lib.py:2 takes too many steps" in gap.message


def test_positions_need_a_schema():
    code = "def asset(t):\n    return t.iloc[:, 1:]"
    known, unknown = (cases.Case("", "pandas", TABLES, "", code, {}, unknown=names) for names in ([], ["t"]))
    assert [column.name for column in cases.analyzed(known).columns] == ["a", "b", "s"]
    assert cases.described(cases.analyzed(unknown)) == {None: {"?opaque_code@2"}}


def test_a_long_chain_of_columns_keeps_its_sources_and_its_last_steps():
    links = "".join(f"t['c{n + 1}'] = t['c{n}'] + 1\n" for n in range(250))
    found = analyzed(f"t['c0'] = t.a.where(t.b > 0) * ext(t.k)\n{links}return t")
    assert cases.described(found)["c250"] == {"t.a T", "t.b C", "t.k T", "?opaque_code@3"}
    first, *steps = found.columns[-1].logic.steps
    assert first.code == "# Earlier steps are not shown."
    assert [step.code for step in steps] == links.splitlines()[-200:]


def test_looking_at_a_frame_changes_nothing():
    check("t.corr()\nt.boxplot()\nt.style.bar()\nt.T.head()\nreturn t", {"a": "t.a", None: ""})


def test_frames_that_meet_by_their_index_give_the_labels_of_both():
    check("return t.set_index('k').combine_first(u.set_index('k'))", {"k": "t.k, u.k"})


@pytest.mark.parametrize(("library", "method"), [("polars", "with_columns"), ("pandas", "assign")])
def test_keywords_that_are_not_known_make_no_column_of_their_own(library, method):
    found = lineage(f"return t.{method}(**ext(u))", library)
    assert "**" not in found
    assert "?" in found[None]


def test_an_argument_that_is_a_function_on_one_branch_only_is_still_called():
    check("f = (lambda d: d.a) if os.getenv('X') else 0\nreturn t.assign(z=f)", {"z": "t.a"})
    check(
        "f = os.getenv('X') and (lambda d: d.a) or (lambda d: d.b)\nreturn t.assign(z=f)", {"z": "t.a, t.b"}
    )
    check("f = (lambda d: d.a > 0) if os.getenv('X') else slice(None)\nreturn t.loc[f]", {None: "t.a F"})


@pytest.mark.parametrize(
    ("fallback", "sources"), [("'b'", "t.a, t.b"), ("'a'", "t.a"), ("''", "t.a"), ("None", "t.a")]
)
def test_a_name_that_a_handler_falls_back_on_counts_too(fallback, sources):
    tried = f"try:\n    os.stat('new')\n    name = 'a'\nexcept OSError:\n    name = {fallback}\n"
    check(tried + "t['z'] = t[name]\nreturn t", {"z": sources})


@pytest.mark.parametrize(
    "body",
    [
        "v = t['a']\nv += t['b']",
        "v = t.loc[:, 'a']\nv *= t.b",
        "v = t.iloc[:3]\nv.loc[:, 'a'] = t.a + t.b",
        "v = t.head()\nv['a'] += v.b",
        "v = t.copy(deep=False)\nv.fillna({'a': t.b}, inplace=True)",
        "v = pd.DataFrame(t)\nv.update(t[['b']].rename(columns={'b': 'a'}))",
        "v = t['a'].to_numpy()\nnp.add(v, t.b.to_numpy(), out=v)",
        "v = np.asarray(t['a'])\nv[:] = t.b",
    ],
)
def test_a_write_to_a_view_is_a_gap_in_its_frame_since_pandas_versions_differ(body):
    check(f"{body}\nreturn t", {"a": "?, t.a T, t.b T", "k": "t.k", None: ""})


@pytest.mark.parametrize("write", ["t.loc[:, 'a'] = t.a + t.b", "t['a'] += t.b", "t.a.update(t.b)"])
def test_a_write_to_a_frame_is_a_gap_in_a_column_that_was_taken_before(write):
    body = f"v, kept = t['a'], t['a'].copy()\n{write}\nreturn pd.DataFrame(dict(v=v, kept=kept))"
    check(body, {"v": "?, t.a T, t.b T", "kept": "t.a"})


def test_views_of_a_frame_with_no_schema():
    code = "def asset(t):\n    v = t['a']\n    t.fillna(0, inplace=True)\n    return v.to_frame()"
    found = cases.analyzed(cases.Case("", "pandas", TABLES, HEADER, code, {}, unknown=["t"]))
    assert cases.described(found, 1)["a"] == {"t.a T", "?opaque_code@3"}


@pytest.mark.parametrize(
    "body",
    [
        "next(iter([t])).dropna(inplace=True)",
        "for _, d in sorted({'t': t}.items()):\n    d['a'] = 0",
        "{'t': t}.get(os.getenv('X'))['a'] = 0",
        "max([t, u], key=len).insert(0, 'z', 1)",
    ],
)
def test_a_change_to_a_frame_that_python_handed_on_is_a_gap(body):
    assert "?" in lineage(f"{body}\nreturn t")["a"]


def test_a_look_at_a_frame_that_python_handed_on_changes_nothing():
    check("d = next(iter([t])).copy()\nd['a'] = 0\nreturn t", {"a": "t.a", None: ""})


def test_a_frame_that_is_changed_after_it_was_yielded():
    steps = "def steps():\n    for c in 'ab':\n        t['v'] = t[c]\n        yield t\n"
    check(f"{steps}return [d.copy() for d in steps()][0]", {"v": "?, t.b", "k": "t.k", None: ""})
