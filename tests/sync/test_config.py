from textwrap import dedent

import pytest
from pydantic import SecretStr

from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Options
from lineage_assets.model.yaml_text import parse_yaml
from lineage_assets.sync.config import find_config, load_config
from lineage_assets.sync.config.section import Section

SOURCE = "sources:\n  - name: etl\n    kind: sql\n    path: etl\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text):
        data = text if isinstance(text, bytes) else dedent(text).encode()
        (tmp_path / "lineage.yaml").write_bytes(data)
        return load_config(tmp_path / "lineage.yaml")

    return run


class Login(Options):
    user: str = ""
    pin: SecretStr | None = None


class Server(Options):
    url: str = ""
    port: int = 0
    logins: dict[str, Login] | None = None
    settings: dict[str, str] | None = None


def section(text):
    document = parse_yaml(text, "f")
    return Section(document, (), Server, document.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SOURCE + "    dialet: tsql\n", "lineage.yaml:5: unknown key `dialet`; did you mean `dialect`?"),
        (SOURCE + "    Schema: dbo\n", ":5: unknown key `Schema`; did you mean `schema`?"),
        (SOURCE + "    branch: main\n", ":5: unknown key `branch`; did you mean `revision`?"),
        (SOURCE + "    colour: red\n", ":5: unknown key `colour`; the keys here are database, dialect,"),
        (SOURCE + "    dialect: snowflak\n", ":5: unknown dialect `snowflak`; did you mean `snowflake`?"),
        (SOURCE + "    revision: main\n", ":5: `revision` needs `git`"),
        (SOURCE + "    schema: [a, b]\n", ":5: `schema` must be one value"),
        (SOURCE + "    name: other\n", ":5: `name` is also on line 2; is a `-` missing?"),
        (SOURCE + "  - {name: ETL, kind: dbt, path: x}\n", ":5: the source at lineage.yaml:2 is also named"),
        (
            SOURCE + "  - {name: d, kind: dbt, path: x, compile: maybe}\n",
            ":5: `compile` must be true or false",
        ),
        (SOURCE + "  - {name: d, kind: dbt, path: x, schema: a}\n", ":5: `schema`: a dbt project's manifest"),
        (SOURCE + "alias: {}\n", ":5: unknown key `alias`; did you mean `aliases`?"),
        (SOURCE + "aliases: [a, b]\n", ":5: `aliases` must be a mapping"),
        (SOURCE + "---\nsources: []\n", ":6: a second YAML document"),
        (SOURCE + "\tschema: x\n", ":5: this line is not valid YAML: it holds a tab"),
        (SOURCE + '    schema: "x\n', ":5: this line is not valid YAML: a quote or bracket"),
        (SOURCE + "    owners: @acme/data\n", ":5: this line is not valid YAML: a value that starts with"),
        (SOURCE + "<<<<<<< HEAD\na: b\n=======\n", ":5: this line is not valid YAML: a merge conflict"),
        (SOURCE + "    schema: $SCHEMA\n", ":5: `schema` names a variable in a way that is not read"),
        (SOURCE + "    schema: \"{{ env_var('S') }}\"\n", ":5: `schema` names a variable"),
        (SOURCE.replace("sql", "sqll"), ":3: unknown kind `sqll`; did you mean `sql`?"),
        (SOURCE.replace("kind", "type"), ":3: this source has no `kind`; did you mean `kind` for `type`?"),
        (SOURCE.replace("    path: etl\n", ""), ":2: a source of kind sql needs a `path`"),
        (SOURCE.replace("sources", "source"), ":1: unknown key `source`; did you mean `sources`?"),
        ("sources:\n  etl:\n    kind: sql\n", ":1: `sources` must be a list"),
        ("", ":1: it must hold `sources:`"),
        ("sources: &a [*a]", "nested more than 50 levels"),
        ("sources: " + "[" * 5000, "lineage.yaml"),
        (b"\x00\x01\x02binary\x00" * 9, "it is not text"),
        (b"#" * (2**20 + 1), "larger than 1 MB"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_fault_is_told_with_its_line_and_advice(load, text, message):
    with pytest.raises(LineageError) as raised:
        load(text)
    assert message in str(raised.value)
    assert len(str(raised.value).splitlines()) == 1


def test_all_faults_are_told_at_once_in_order(load):
    with pytest.raises(LineageError) as raised:
        load(SOURCE + "    shema: a\n  - {name: b, kind: dbt, pth: x}\nprojet: x\n")
    assert [line.split(":")[1] for line in str(raised.value).splitlines()] == ["5", "6", "7"]


def test_a_file_that_expands_without_end_is_refused(load):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(LineageError, match="more than 200,000 values"):
        load("\n".join(("a0: &a0 [x]", *levels)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_it_is_read_however_it_was_saved(load, encoding):
    text = "---\n" + SOURCE.replace("  - ", "\xa0\xa0- ") + "    owners: équipe\n---\n"
    (entry,) = load(text.replace("\n", "\r\n").encode(encoding)).sources
    assert (entry.id, entry.section.read().owners) == ("sql:etl", ("équipe",))


def test_a_markdown_fence_is_ignored_and_moves_no_line(load):
    assert load(f"```yaml\n{SOURCE}```\n").sources[0].place == "lineage.yaml:3"


def test_scalars_stay_as_typed_and_anchors_share_keys(load):
    config = load("""
        project: shop
        sources:
          - &common {name: 2024, kind: SQL, git: ., revision: 123e456, schema: no, database: 007}
          - {<<: *common, name: b, database: }
    """)
    first, second = (entry.section.read() for entry in config.sources)
    assert [entry.id for entry in config.sources] == ["sql:shop/2024", "sql:shop/b"]
    assert (first.revision, first.search_path, second.search_path) == ("123e456", ("007", "no"), ("no",))


@pytest.mark.parametrize(
    "text",
    [
        "url: postgresql://me:hunter2@db/shop",
        "url: postgresql://me:hun/ter2@db/shop",
        "url: postgresql://me:${PW:-hunter2}@db/shop",
        "url: postgresql://db/shop?password=hunter2",
        "url: Server=db;PWD=hunter2",
        "url: https://ghp_hunter2@git.example.com/a.git",
        "url: https://hooks.slack.com/services/hunter2",
        "logins: {a: {pin: hunter2}}",
        "settings: {sasl.password: hunter2}",
        "settings: {Authorization: Bearer hunter2}",
        "settings: {api_key: 'hunter2${REST}'}",
        "password: hunter2",
    ],
)
def test_a_literal_secret_is_refused_and_not_repeated(text):
    messages = " ".join(message for _, message in section(text).problems())
    assert "holds a secret" in messages
    assert "${" in messages
    assert "ter2" not in messages


@pytest.mark.parametrize(
    "text",
    [
        "url: postgresql://me:${PW}@db:5432/shop",
        "url: postgresql://${USER}:${PW}@${HOST}:${PORT:-5432}/shop?password=${PW}",
        "url: postgresql://me@db:5432/shop?application_name=a@b",
        "url: ssh://git@host:22/a.git",
        "port: ${PORT}",
        "logins: {a: {pin: '${PIN}'}}",
        "settings: {Authorization: 'Bearer ${TOKEN}', ssl.key.location: /etc/key.pem}",
    ],
)
def test_what_holds_no_secret_passes_with_no_variable_set(text):
    assert list(section(text).problems()) == []


def test_variables_are_filled_in_and_a_password_in_a_url_is_encoded(monkeypatch):
    monkeypatch.setenv("PW", "p@ss/w:rd\n")
    found = section("url: pg://me:${PW}@db:${NO_PORT:-5432}/$${x}\nlogins: {a: {pin: '${PW}'}}")
    assert found.read().url == "pg://me:p%40ss%2Fw%3Ard@db:5432/${x}"
    assert found.read().logins["a"].pin.get_secret_value() == "p@ss/w:rd"
    assert found.scrubbed("refused p@ss/w:rd and p%40ss%2Fw%3Ard") == "refused *** and ***"


def test_a_variable_that_is_missing_or_does_not_fit_is_named_by_its_line(monkeypatch):
    with pytest.raises(LineageError, match="f:2: the environment variable NO_PORT is not set"):
        section("url: x\nport: ${NO_PORT}").read()
    monkeypatch.setenv("NO_PORT", "many")
    with pytest.raises(LineageError, match="f:2: `port` must be a whole number"):
        section("url: x\nport: ${NO_PORT}").read()


def test_a_nested_key_gets_a_suggestion():
    assert list(section("logins: {a: {usr: me}}").problems()) == [
        (("logins", "a", "usr"), "unknown key `usr`; did you mean `user`?")
    ]


def test_the_file_is_found_above_but_not_outside_the_repository(tmp_path, monkeypatch):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "lineage.yml").write_text(SOURCE)
    monkeypatch.chdir(tmp_path / "a" / "b")
    assert find_config() == tmp_path / "lineage.yml"
    (tmp_path / "a" / ".git").mkdir()
    assert find_config() is None
    monkeypatch.setenv("LINEAGE_CONFIG", str(tmp_path))
    assert find_config() == tmp_path / "lineage.yml"
