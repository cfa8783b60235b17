import pytest

from lineage_assets.model.aliases import join_names, mentions
from lineage_assets.model.report import Alias
from tests.store.samples import job, ref, table


def groups(*said):
    """Each dataset that has several names, canonical name first."""
    found = [mention for statement in said for mention in mentions(statement, "source")]
    names = join_names(found)
    assert names == join_names(reversed(found))
    spelled = {name: f"{name.name}@{name.namespace}" if name.namespace else name.name for name in names}
    others = {home: sorted(spelled[n] for n in names if names[n] == home != n) for home in names.values()}
    return sorted(" ".join([spelled[home], *rest]) for home, rest in others.items() if rest)


def reads(*names):
    return job(None, {"x": " ".join(f"{name}:x" for name in names)})


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ([table("s.t@pg"), reads("S.T")], ["s.t@pg S.T"]),
        ([table("S.T@sf", "x"), reads("s.t@sf")], ["S.T@sf s.t@sf"]),
        ([table("s.t@pg"), table("S.T@sf"), reads("s.t")], []),
        ([table("s.t@pg"), reads("t")], []),
        ([table("T@pg", "x"), table("t@pg", "x"), reads("t", "T")], ["T@pg T", "t@pg t"]),
        ([table("Ab@pg", "x"), table("aB@pg", "x"), reads("ab")], []),
        ([table("t@dagster"), table("t@kafka://broker"), table("t@file"), reads("t", "T@file")], []),
        (
            [table("s.t@pg", aliases=["k@dagster"]), table("k@dagster", aliases=["m@dbt"])],
            ["s.t@pg k@dagster m@dbt"],
        ),
        ([table("s.t@a", "x", aliases=["m@dbt"]), table("s.t@b", aliases=["m@dbt"])], ["s.t@a m@dbt s.t@b"]),
        ([table("dev.t", aliases=["m@dbt"]), table("prod.t", aliases=["m@dbt"])], []),
        ([table("old", aliases=["k@dagster"]), table("new", "x", aliases=["k@dagster"])], ["new k@dagster"]),
        ([table("t@pg"), reads("t"), Alias(ref("t"), ref("t"))], []),
        ([table("t@pg"), table("u@pg"), reads("t"), Alias(ref("t"), ref("u@pg"))], ["u@pg t"]),
        ([table("t", aliases=["k@dagster"]), Alias(ref("k@dagster"), ref("k@dagster"))], []),
    ],
    ids=[
        "no namespace joins the only one",
        "case is ignored",
        "two namespaces are ambiguous",
        "a suffix is a guess",
        "tables that differ in case stay apart",
        "a third spelling of those joins neither",
        "assets, topics and files are no tables",
        "labels follow their table",
        "one id and one name outweigh namespaces",
        "one id does not join two schemas",
        "a moved asset follows the better description",
        "a person keeps a name apart",
        "a person moves a name",
        "a person detaches a label",
    ],
)
def test_which_names_are_one_dataset(said, expected):
    assert groups(*said) == expected
