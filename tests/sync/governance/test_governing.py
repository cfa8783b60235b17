"""The policy's files, from a scan to the commands, REST and the tools."""

import json
import shutil
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from lineage_assets import LineageError
from lineage_assets.analysis.tools import TOOLS
from lineage_assets.api import ask
from lineage_assets.cli.main import app
from lineage_assets.sync.governance.policy_file import load_policy
from lineage_assets.sync.project import find_project
from tests.server.serving import READER, TOKENS, WRITER, bearer, client_of, got
from tests.sync.current.shop import NOTIFY, SOURCES, TOTALS

POLICY = """\
rules:
  - name: clean-marts
    datasets: [mart.*]
    forbid: [pii]
    require: [lineage, owner]
"""
SIGNED = "  - {name: approved, datasets: mart.totals, require: sign-off}\n"
TAGS = "tags:\n  pii: [raw.orders.note]\n"
LEAK = TOTALS.replace("id,", "id, note,")
DYNAMIC = "CREATE VIEW mart.unread AS SELEC ("


@pytest.fixture
def run(shop, monkeypatch):
    shop.write({"lineage.yaml": SOURCES + NOTIFY + TAGS, "lineage-policy.yaml": POLICY})
    monkeypatch.chdir(shop.folder)
    monkeypatch.setenv("LINEAGE_STORE", shop.store)

    def invoke(*arguments, form="json"):
        done = CliRunner().invoke(app, [*arguments, "--format", form], catch_exceptions=False)
        return done.exit_code, json.loads(done.stdout) if form == "json" else done.stdout

    return invoke


def now():
    return datetime.now(UTC).isoformat()


def test_the_past_is_judged_by_the_policy_and_the_graph_of_its_time(shop, run):
    shop.refresh()
    clean = now()
    shop.write({"marts/totals.sql": LEAK}).refresh()
    leaking = now()
    shop.write({"lineage-policy.yaml": POLICY + "masking: {columns: [totals.note]}"})

    assert run("policy")[0] == 0
    assert run("policy", "--at", clean)[0] == 0
    code, found = run("policy", "--at", leaking)
    assert (code, [ref["column"] for ref in found["results"][0]["route"]]) == (1, ["note", "note"])
    assert "it holds pii from raw.orders.note" in run("policy", "--at", leaking, form="text")[1]
    assert run("policy", "--at", leaking, "--policy", "lineage-policy.yaml")[0] == 0
    assert "mart.totals.note" in run("tags", "pii", "--at", leaking, form="text")[1]
    assert "mart.totals" not in run("tags", "pii", "--at", clean, form="csv")[1]
    assert shop.due().names == ("tables", "marts")


def test_a_command_warns_while_the_files_are_not_what_was_recorded(shop, run):
    def warnings(*arguments):
        return CliRunner().invoke(app, ["policy", *arguments], catch_exceptions=False).stderr

    shop.refresh()
    run("signoff", "mart.totals", "--by", "ann")
    assert warnings() == ""
    shop.write({"lineage-policy.yaml": POLICY + SIGNED})
    assert "will differ until `lineage scan` records them" in warnings()
    assert warnings("--at", now()) == warnings("--policy", "lineage-policy.yaml") == ""
    shop.refresh()
    assert warnings() == ""
    for name in ("lineage-policy.yaml", "lineage-signoffs.yaml"):
        (shop.folder / name).unlink()
    shop.write({"lineage.yaml": SOURCES})
    assert "those of its last scan are used" in warnings()


def test_a_damaged_policy_leaves_the_last_one_in_force(shop, run):
    shop.write({"marts/totals.sql": LEAK}).refresh()
    results, _ = shop.write({"lineage-policy.yaml": POLICY.replace("forbid", "forbids")}).refresh()

    assert "lineage-policy.yaml:4: unknown key `forbids`; did you mean `forbid`?" in results[-1].warnings[0]
    assert ask(shop.store, None).policy(None).verdict == "fail"
    with pytest.raises(LineageError, match="forbids"):
        run("policy")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# to do", ":1: it is empty"),
        ("- a", ":1: it must hold keys"),
        ("rules:", ":1: `rules` has no value"),
        ("rules:\n- name: a\n  datasets: b\n  forbid: pii\n  may_read:", ":5: `may_read` has no value"),
        ("rules:\n- {name: a, datasets: b, forbid: pii, naming: ''}", ":2: `naming` has no value"),
        ("rules:\n- {name: a, require: owner}", ":2: .*needs `datasets`"),
        ("rules:\n- {name: a, datasets: b}", ":2: .*needs `require`"),
        ("rules:\n- {name: a, kinds: dashbord, forbid: pii}", "did you mean `dashboard`"),
        ("rules:\n- {name: a, datasets: b, require: owners}", "did you mean `owner`"),
        ("rules:\n- {name: a, datasets: b, naming: '('}", "not a regular expression"),
        ("rules:\n" + "- {name: a, datasets: b, forbid: pii}\n" * 2, ":3: two rules"),
    ],
)
def test_a_mistake_in_the_policy_is_named(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(LineageError, match=message):
        load_policy(tmp_path / "p.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_as_windows_saves_it(tmp_path, encoding):
    (file := tmp_path / "p.yaml").write_text(POLICY)
    clean = load_policy(file)
    file.write_text(POLICY.replace("lineage", "Lineage"), encoding=encoding, newline="\r\n")
    assert load_policy(file) == clean


def test_a_sign_off_lapses_when_anything_upstream_changes(shop, run):
    def state(*more):
        [found] = run("signoff", *more)[1]["signoffs"]
        return found["state"], found["changed"]

    shop.write({"lineage-policy.yaml": POLICY + SIGNED}).refresh()
    assert (state(), run("policy")[0]) == (("none", []), 1)
    run("signoff", "totals", "--by", "controller@example.com", "--note", "Q4:\n  no")
    signed = now()
    assert (state(), run("policy")[0]) == (("valid", []), 0)
    shop.write({"tables/other.sql": "CREATE TABLE raw.other (x INT)", "marts/totals.sql": f"\n{TOTALS} -- x"})
    shop.refresh()
    assert state() == ("valid", [])

    reviewed = run("signoff")[1]["signoffs"][0]["hash"]
    orders = "CREATE TABLE raw.orders (id INT, amount FLOAT, tax INT, note TEXT)"
    shop.write({"tables/orders.sql": orders}).refresh()
    assert (state(), state("--at", signed)) == (("lapsed", ["raw.orders"]), ("valid", []))
    assert "has lapsed: raw.orders changed" in run("policy", form="text")[1]
    with pytest.raises(LineageError, match="not the one that was reviewed"):
        run("signoff", "totals", "--by", "controller@example.com", "--hash", reviewed)
    text = run("signoff", "totals", "--by", "audit@example.com", "--withdraw", form="text")[1]
    assert state() == ("none", [])
    assert "withdrawn" in text and "Q4: no" in text


def test_a_suggestion_is_tagged_or_dismissed_in_review(shop, run):
    people = "CREATE TABLE raw.people (email TEXT, phone TEXT)"
    view = "CREATE VIEW mart.p AS SELECT email AS e FROM raw.people"
    shop.write({"tables/other.sql": people, "marts/p.sql": view}).refresh()
    ids = {one["column"]: one["id"] for one in run("tags")[1]["suggestions"]}
    assert (set(ids), run("policy")[0]) == ({"email", "phone"}, 0)
    assert ids["email"] in run("tags", form="text")[1]

    run("review", "accept", ids["email"])
    run("review", "reject", ids["phone"])
    assert (run("tags")[1]["suggestions"], run("policy")[0]) == ([], 1)
    run("review", "undo", ids["email"])
    assert ask(shop.store, None).policy(None).verdict == "pass"


def test_a_check_fails_on_what_the_change_breaks(shop, run, tmp_path_factory):
    def check(base, head):
        sides = [tmp_path_factory.mktemp("side") for _ in range(2)]
        for folder, files in zip(sides, (base, head), strict=True):
            shutil.copytree(shop.folder, folder, dirs_exist_ok=True)
            for name, text in files.items():
                (folder / name).unlink() if text is None else (folder / name).write_text(text)
        code, found = run("check", "--base", str(sides[0]), "--head", str(sides[1]))
        return code, found["policy"]

    leak = {"marts/totals.sql": LEAK}
    code, found = check({}, leak)
    assert (code, [(one["rule"], one["column"]) for one in found["results"]]) == (
        1,
        [("clean-marts", "note")],
    )
    assert check(leak, leak) == (0, found | {"verdict": "pass", "results": [], "earlier": 1})
    code, found = check({}, {**leak, "lineage-policy.yaml": None})
    assert (code, found["edited"]) == (1, True)

    new = {"marts/new.sql": TOTALS.replace("totals", "new")}
    assert check({}, new)[0] == 0
    unowned = {"lineage.yaml": SOURCES.replace(', owners: ["team:Finance"]', "") + TAGS}
    code, found = check(unowned, unowned | new)
    [result] = found["results"]
    assert (code, result["dataset"], result["requirement"]) == (1, "mart.new", "owner")

    shop.refresh()
    run("signoff", "totals", "--by", "controller@example.com")
    code, found = check({}, {"marts/totals.sql": TOTALS.replace("+", "-")})
    lapse = {"dataset": "mart.totals", "by": "controller@example.com", "changed": ["mart.totals"]}
    assert (code, found["lapses"]) == (0, [lapse])


def test_a_new_pipeline_without_lineage_tells_its_owner_once(shop):
    shop.write({"marts/old.sql": DYNAMIC.replace("unread", "old")}).refresh()
    shop.write({"marts/new.sql": DYNAMIC, "marts/fine.sql": TOTALS.replace("totals", "fine")}).refresh()
    shop.refresh()

    assert shop.told == ["finance"]
    assert "New pipeline without lineage" in shop.texts[0] and "new.sql" in shop.texts[0]
    assert "old" not in shop.texts[0] and "fine" not in shop.texts[0]


def test_a_new_file_that_cannot_be_read_is_told_of_and_a_damaged_one_is_not(shop):
    shop.refresh()
    shop.write({"marts/new.sql": "CREATE VEIW a AS SELECT (", "tables/other.sql": "CREATE TABEL o (id INT)"})
    shop.refresh()
    assert shop.told == ["finance"] and "new.sql" in shop.texts[0]


def test_coverage_over_time(shop, run):
    shop.refresh()
    start = now()
    shop.write({"marts/new.sql": "CREATE VIEW mart.x AS SELECT * FROM nowhere"}).refresh()
    found = run("gaps", "--since", start)[1]

    first, last = found["points"][0], found["points"][-1]
    assert (first["traced"], first["columns"], last["traced"], last["columns"]) == (2, 2, 2, 3)
    assert "Fix" in run("gaps", form="text")[1]


def test_rest_and_the_tools_give_what_the_commands_do(shop, run, tmp_path):
    shop.write({"marts/totals.sql": LEAK, "tables/other.sql": "CREATE TABLE o (email TEXT)"}).refresh()
    with client_of(tmp_path / "store.db", find_project(), **TOKENS) as client:
        client.headers.update(bearer(READER))
        body = {"name": "totals", "by": "controller@example.com"}
        reviewed = got(client, "/signoffs", name="totals")["signoffs"][0]["hash"]
        assert client.post("/signoffs", json=body | {"hash": reviewed}).status_code == 403
        client.headers.update(bearer(WRITER))
        assert client.post("/signoffs", json=body | {"hash": "0" * 64}).status_code == 400
        assert client.post("/signoffs", json=body | {"hash": reviewed}).is_success

        for path, tool, command, key in (
            ("/tags", "tags", ["tags"], "suggestions"),
            ("/tags/reach", "tag_reach", ["tags", "pii"], "places"),
            ("/policy", "policy", ["policy"], "results"),
            ("/signoffs", "signoffs", ["signoff"], "signoffs"),
            ("/gaps", "gaps", ["gaps"], "spots"),
        ):
            assert got(client, path)[key] == run(*command)[1][key] != []
            assert len(TOOLS[tool].call(client.service.graphs, {})[key]) == len(got(client, path)[key])
        assert got(client, "/coverage")["points"][-1]["share"] == 1
        assert client.post("/signoffs/withdraw", json=body).json()["signoffs"][0]["state"] == "none"


def test_a_pack_reads_the_policy_as_the_files_are(shop, run):
    shop.refresh()
    shop.write({"lineage-policy.yaml": POLICY + SIGNED})
    assert run("audit", "mart.totals")[1]["policy"]["verdict"] == run("policy")[1]["verdict"] == "fail"
