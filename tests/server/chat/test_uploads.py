import gzip
import io
import json
import multiprocessing
import stat
import sys
import tarfile
import zipfile

import pytest

from lineage_assets.model.errors import LineageError
from lineage_assets.server.chat import archives, deadline
from lineage_assets.store.graph import open_graph
from tests.server.chat.library import Talk, chat_in, items_in, manifest, problem_in, stored_bytes

SQL = "create view marts.outreach as select lower(email) as address from staging.stg_members"
MAPPING = "source_table,source_column,target_table,target_column\nraw.members,email,marts.outreach,address"
LOGGED = "2026-03-01 10:00:00.000 UTC [7] LOG:  statement: "
REDEFINED = "Redefined, in this conversation only; once the upload is kept, both count"
_seen = None


def _listen(event, arguments):
    if _seen is not None and event in ("open", "socket.connect", "socket.getaddrinfo", "subprocess.Popen"):
        _seen.append(f"{event} {arguments[0]}")


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(files, link=None):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
        if link:
            entry = tarfile.TarInfo("link.sql")
            entry.type, entry.linkname = tarfile.SYMTYPE, str(link)
            archive.addfile(entry)
    return out.getvalue()


def shared_names(folder):
    with open_graph(folder / "lineage.db") as graph:
        return {ref.name for ref in graph.names()}


def test_an_upload_is_the_conversations_own_until_it_is_kept(talk, folder):
    upload = talk.upload({"outreach.sql": SQL})
    assert "`raw.members.email`" in talk.say("where does the outreach address come from").text
    assert "marts.outreach" in [item.label for item in items_in(talk.say("drop email"), "Will fail")]
    assert problem_in(Talk(talk.chat).say("trace marts.outreach")) == "not_found"
    talk.say("keep it")
    assert "marts.outreach" not in shared_names(folder)
    assert talk.chat.keep(talk.id, upload.id).state == "kept"
    assert "marts.outreach" in shared_names(folder)
    talk.chat.discard(talk.id, upload.id)
    assert "marts.outreach" not in shared_names(folder)


def test_a_file_sent_again_replaces_itself(talk):
    talk.upload({"outreach.sql": SQL})
    talk.upload({"outreach.sql": SQL.replace("email", "status")})
    assert talk.say("trace outreach.address").text.endswith("comes from `raw.members.status`.")


def test_a_table_that_an_upload_redefines_has_only_the_newest_definition(talk):
    view = "create or replace view marts.reminder_list as select {} as mobile from staging.stg_members"
    for name, column in (("first.sql", "status"), ("second.sql", "email")):
        talk.upload({name: view.format(column)})
        assert talk.say("trace reminder_list.mobile").text.endswith(f"comes from `raw.members.{column}`.")
    told = talk.chat.open(talk.id).messages[0]
    assert [i.detail for i in items_in(told, REDEFINED)] == ["in place of models/all.sql"]
    failing = [item.label for item in items_in(talk.say("drop raw.members.phone_number"), "Will fail")]
    assert failing and not any("reminder_list" in label for label in failing)
    assert Talk(talk.chat).say("trace reminder_list.mobile").text.endswith("`raw.members.phone_number`.")


@pytest.mark.parametrize(
    "files",
    [
        {"a.sql": "create table marts.finance_summary (branch text, net_revenue int)"},
        {"a.sql": "insert into marts.finance_summary (branch) select status from raw.members"},
        {"pg.log": f"{LOGGED}create table marts.finance_summary as select status branch from raw.members\n"},
    ],
    ids=("DDL", "insert", "log"),
)
def test_what_is_no_redefinition_takes_nothing_away(talk, files):
    talk.upload(files)
    assert "`raw.loans.branch`" in talk.say("trace finance_summary.branch").text


@pytest.mark.integration
def test_a_large_upload_is_read_apart_and_stopped_when_its_time_is_up(talk, monkeypatch):
    large = {"o.sql": f"create view marts.copy as select * from raw.members;\n-- {'x' * 100_000}"}
    with monkeypatch.context() as patch:
        patch.setattr(deadline, "MAX_SECONDS", 0.01)
        with pytest.raises(archives.TooLargeError, match="seconds to read"):
            talk.upload(large)
    assert (talk.chat.open(talk.id).uploads, multiprocessing.active_children()) == ([], [])
    upload = talk.upload(large | {"bad.json": "{"})
    assert (upload.edges, upload.gaps, [file.kind for file in upload.files]) == (4, 0, ["sql", None])


def test_advice_on_an_upload_names_no_flag_of_another_command(talk):
    with pytest.raises(LineageError, match="dbt compile") as refused:
        talk.upload({"manifest.json": manifest(compiled_code=None, raw_code="select {{ x() }}")})
    assert "--" not in str(refused.value)
    unknown = talk.upload({"manifest.json": manifest().replace('"duckdb"', '"homemade"')})
    assert [warning.endswith("Give a dialect to choose.") for warning in unknown.warnings] == [True]


@pytest.mark.parametrize(
    "files",
    [
        {"o.sql": SQL.encode("utf-16")},
        {"O.SQL.GZ": gzip.compress(SQL.encode())},
        {"all.zip": zipped({"sql/o.sql": SQL, "__MACOSX/._o.sql": "x", "logo.png": "x"})},
        {"all.tgz": tarred({"./sql/o.sql": SQL})},
        {"o.sql": SQL, "bad.zip": zipped({"a.sql": SQL})[:60], "bad.json": "{"},
        {"map.csv": MAPPING},
        {"pg.log": f"{LOGGED}{SQL}\n"},
    ],
    ids=lambda files: "+".join(files),
)
def test_each_form_gives_the_same_lineage(talk, files):
    talk.upload(files)
    assert "comes from `raw.members.email`." in talk.say("trace outreach.address").text


def test_a_schema_opens_a_star(talk):
    talk.upload({"schema.json": '{"crm.leads": {"lead_id": "INT"}}'})
    assert talk.upload({"q.sql": "create table crm.copy as select * from crm.leads"}).gaps == 0
    assert "comes from `crm.leads.lead_id`." in talk.say("trace crm.copy.lead_id").text


def test_archives_cannot_escape(talk, tmp_path):
    outside = tmp_path / "outside.sql"
    outside.write_text("create table private.payroll (salary int)")
    link = zipfile.ZipInfo("link.sql")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    climbing = "../" * 12 + str(tmp_path / "written.sql")
    inner = {
        "o.sql": SQL,
        climbing: SQL,
        "..\\up.sql": SQL,
        link: str(outside),
        "in.zip": zipped({"a.sql": SQL}),
    }
    upload = talk.upload(
        {"a.zip": zipped(inner), "b.tar.gz": tarred({climbing: SQL}, outside), climbing: SQL}
    )
    assert [file.name for file in upload.files if file.kind] == ["a.zip/o.sql"]
    assert len([file for file in upload.files if file.problem]) == 7
    assert not (tmp_path / "written.sql").exists()
    assert problem_in(talk.say("describe private.payroll")) == "not_found"


@pytest.mark.parametrize(
    "files",
    [
        {"a.zip": zipped({"a.sql": " " * 2**21})},
        {"a.sql.gz": gzip.compress(b" " * 2**21)},
        {"a.zip": zipped({"manifest.json": gzip.compress(b" " * 2**21)})},
        {"a.tgz": tarred({"a.sql": " " * 2**21})},
        {"a.xlsx": zipped({"sheet.xml": " " * 2**21})},
        {"a.zip": zipped({f"{n}.sql": "" for n in range(51)})},
    ],
    ids=range(6),
)
def test_archives_cannot_balloon(talk, monkeypatch, files):
    monkeypatch.setattr(archives, "MAX_UNPACKED", 2**20)
    monkeypatch.setattr(archives, "MAX_FILES", 50)
    with pytest.raises(archives.TooLargeError):
        talk.upload(files)
    assert talk.chat.open(talk.id).uploads == []


def test_no_file_can_have_another_read_an_address_fetched_or_code_run(talk, tmp_path):
    global _seen
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "x.sql").write_text("select 1")
    path, climbing = str(outside / "x.sql"), "../" * 12 + str(outside / "x.sql")
    references = {
        name: {"$ref": ref} for name, ref in (("a", path), ("b", climbing), ("c", f"file://{path}"))
    }
    answer = {"200": {"content": {"application/json": {"schema": {"properties": references}}}}}
    files = {
        "p/dbt_project.yml": f"name: shop\nprofile: shop\ntarget-path: {outside}",
        "p/target/manifest.json": manifest(original_file_path=path, compiled_path=climbing),
        "p/models/calls.sql": "{{ ref('x') }}",
        "api.json": json.dumps({"openapi": "3.0.0", "paths": {"/a": {"get": {"responses": answer}}}}),
        "lineage.yaml": f"sources: [{{name: x, kind: sql, path: {outside}}}]",
        "dags/d.py": f"from airflow import DAG\nopen({path!r})",
        "read.sql": f"create table t as select a from read_csv('{path}');\n\\i {path}\n",
    }
    sys.addaudithook(_listen)
    _seen = []
    try:
        upload = talk.upload({"all.zip": zipped(files)})
    finally:
        seen, _seen = _seen, None
    assert {file.kind for file in upload.files} == {"dbt", "openapi", "sql", None}
    assert any("manifest.json" in event for event in seen)
    assert [e for e in seen if str(outside) in e or "profiles.yml" in e or not e.startswith("open ")] == []
    assert "`raw.members.phone_number`" in talk.say("trace calls.phone_number").text


def test_secrets_and_server_paths_never_reach_the_store(talk, folder):
    token = "ghp_" + "hunter" * 6
    sql = (
        f"-- password: hunter1\n{SQL} where status <> '{token}'; copy t from 's3://b/k' credentials 'hunter2'"
    )
    described = manifest(description="The password is hunter3. See postgres://app:hunter4@db/x")
    upload = talk.upload({"o.sql": sql, "manifest.json": described, "token=hunter5": "x"})
    talk.chat.keep(talk.id, upload.id)
    for said in (
        "scan postgres://a:hunter6@db/x",
        "my password is hunterseven",
        f"use {token}",
        "api key: hunter8",
    ):
        talk.say(said, {"dataset": "password=hunter9"})
    talk.chat.retitle(talk.id, "token hunter10")
    stored = stored_bytes(folder)
    assert b"marts.outreach" in stored
    assert b"hunter" not in stored
    assert b"lineage-upload-" not in stored


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.png": b"\x89PNG\0\0"}, "not of a kind"),
        ({"a.sql": ""}, "No lineage"),
        ({"p.zip": zipped({"dbt_project.yml": "name: p", "models/a.sql": "{{ x }}"})}, "dbt compile"),
    ],
    ids=range(3),
)
def test_an_upload_with_no_lineage_says_why(talk, files, cause):
    with pytest.raises(LineageError, match=cause):
        talk.upload(files)


@pytest.mark.integration
def test_in_postgresql(folder, postgres):
    with chat_in(folder, location=postgres.new_database()) as chat:
        talk = Talk(chat)
        upload = talk.upload({"o.sql": SQL})
        assert "`staging.stg_members.email`" in talk.say("trace address\0").text
        chat.keep(talk.id, upload.id)
        chat.delete(talk.id)
        assert "`staging.stg_members.email`" in Talk(chat).say("trace address").text
