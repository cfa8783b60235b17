"""Wrapping changes nothing about how assets are defined, called or run."""

import asyncio
from collections.abc import Iterator

import dagster as dg
import pytest

from lineage_assets import LineageError, with_lineage
from lineage_assets.orchestration import markdown, python_assets, wrapper
from lineage_assets.orchestration.internals import CacheableAssetsDefinition
from lineage_assets.orchestration.payload import PAYLOAD_KEY, read_payload
from tests.orchestration.runs import edges_of, gaps_of, lineage_of, metadata_of, run

OURS = {PAYLOAD_KEY, "Column lineage", "Column sources", "dagster/column_lineage"}


class Settings(dg.Config):
    factor: int = 3


class Doubler(dg.ConfigurableResource):
    def apply(self, number):
        return 2 * number


@dg.asset
def value():
    return 1


@dg.asset
def nothing(value) -> None:
    pass


@dg.asset
def explicit(value) -> dg.Output[int]:
    return dg.Output(value + 1, metadata={"a": 1}, data_version=dg.DataVersion("v"), tags={"t": "1"})


@dg.asset(check_specs=[dg.AssetCheckSpec("fine", asset="checked")])
def checked() -> dg.MaterializeResult:
    return dg.MaterializeResult(metadata={"a": 1}, check_results=[dg.AssetCheckResult(passed=True)])


@dg.asset
def result_with_value():
    return dg.MaterializeResult(value=5)


@dg.asset
def generator(context: dg.AssetExecutionContext):
    context.add_output_metadata({"a": 1})
    context.add_asset_metadata({"b": 2})
    yield dg.AssetObservation("value", metadata={"seen": True})
    yield dg.Output(3)


@dg.asset
def returns_generator():
    return (event for event in [dg.Output(4)])


@dg.asset
async def coroutine(value):
    await asyncio.sleep(0)
    return value + 5


@dg.asset
async def async_generator():
    await asyncio.sleep(0)
    yield dg.Output(7)


@dg.asset(output_required=False)
def skipped():
    yield from ()


@dg.asset
def configured(context: dg.OpExecutionContext, config: Settings, doubler: Doubler, **inputs):
    return doubler.apply(config.factor)


@dg.multi_asset(outs={"left": dg.AssetOut(), "right": dg.AssetOut()})
def pair(value) -> tuple[int, int]:
    return 1, 2


@dg.multi_asset(specs=[dg.AssetSpec("first"), dg.AssetSpec("second", deps=["first"])], can_subset=True)
def results(context) -> Iterator[dg.MaterializeResult]:
    for key in sorted(context.selected_asset_keys):
        yield dg.MaterializeResult(asset_key=key)


@dg.multi_asset(specs=[dg.AssetSpec("quiet_a"), dg.AssetSpec("quiet_b")])
def silent():
    pass


@dg.multi_asset(outs={name: dg.AssetOut(dagster_type=dg.Nothing) for name in ("told", "implied")})
def partly_silent():
    yield dg.Output(None, "told")


@dg.op
def increment(number):
    return number + 1


@dg.graph
def twice(number):
    return increment(increment(number))


@dg.graph_asset
def nested_graph(value):
    return twice(value)


@dg.graph_multi_asset(outs={"near": dg.AssetOut(), "far": dg.AssetOut()})
def graph_pair(value):
    near = increment(value)
    return {"near": near, "far": increment(near)}


@dg.observable_source_asset
def observed():
    return dg.DataVersion("1")


def _bare(context, inputs):
    yield dg.Output(9)


bare = dg.AssetsDefinition.from_op(dg.OpDefinition(_bare, "bare", outs={"result": dg.Out()}))

STYLES = [
    *(value, nothing, explicit, checked, result_with_value, generator, returns_generator, coroutine),
    *(async_generator, skipped, configured, pair, results, silent, partly_silent, nested_graph),
    *(graph_pair, observed, bare),
]


def _story(result):
    """Everything that happened, apart from our metadata and what differs from run to run."""
    story = []
    for event in result.all_events:
        told = [event.step_key or "", event.event_type_value]
        if event.is_step_materialization:
            made = event.materialization
            kept = {k: v for k, v in made.metadata.items() if k not in OURS and k != "path"}
            told += [made.asset_key.to_user_string(), repr(kept), made.tags.get("t", "")]
        if event.is_successful_output:
            name = event.step_output_data.output_name
            told += [name, repr(result.output_for_node(event.step_key, name))]
        story.append(told)
    return sorted(story)


def test_every_style_runs_as_it_did_and_gains_lineage():
    resources = {"doubler": Doubler()}
    plain = dg.Definitions(assets=STYLES, resources=resources)
    before = plain.resolve_implicit_global_asset_job_def().execute_in_process()
    after = run(*STYLES, resources=resources)

    assert _story(after) == _story(before)
    made = [event.materialization for event in after.get_asset_materialization_events()]
    assert len(made) == 22
    for event in made:
        assert set(event.metadata) >= OURS
        assert read_payload(event.metadata).definitions[0].job == event.asset_key.to_user_string()
        assert gaps_of(after, event.asset_key.to_user_string()) == [("opaque_code", None)]
    assert edges_of(after, "nested_graph") == {("value", None, "TRANSFORMATION")}
    assert edges_of(after, "second") == {("first", None, "TRANSFORMATION")}


def test_direct_calls_work_as_before():
    defs = with_lineage(dg.Definitions(assets=STYLES))

    async def collect(events):
        return [event.value async for event in events]

    assert defs.get_assets_def("value")() == 1
    assert defs.get_assets_def("explicit")(1).metadata == {"a": dg.MetadataValue.int(1)}
    assert defs.get_assets_def("left")(value=1) == (1, 2)
    assert defs.get_assets_def("configured")(dg.build_op_context(), Settings(factor=4), Doubler()) == 8
    assert asyncio.run(defs.get_assets_def("coroutine")(1)) == 6
    assert asyncio.run(collect(defs.get_assets_def("async_generator")())) == [7]
    assert [r.metadata for r in defs.get_assets_def("first")(dg.build_asset_context())] == [None, None]
    assert increment(1) == 2


def test_a_direct_call_inside_a_run_returns_the_value():
    inner = with_lineage(dg.Definitions(assets=[value])).get_assets_def("value")

    @dg.asset
    def outer():
        return inner() + 1

    assert run(outer).output_for_node("outer") == 2


def test_the_callers_assets_are_left_alone():
    with_lineage(dg.Definitions(assets=[value]))
    assert not OURS & set(metadata_of(dg.materialize([value]), "value"))


def test_wrapping_twice_changes_nothing():
    once = with_lineage(dg.Definitions(assets=[value, nested_graph, explicit]), check="warn")
    again = with_lineage(once, check="warn")
    selection = {"asset_selection": [value.key, nested_graph.key, explicit.key]}

    assert [sensor.name for sensor in again.sensors] == ["openlineage_sensor"]
    assert len(again.asset_checks) == len(once.asset_checks) == 3
    first, second = (
        dg.materialize(defs.assets, selection=selection["asset_selection"]) for defs in (once, again)
    )
    assert _story(first) == _story(second)
    assert lineage_of(first, "explicit") == lineage_of(second, "explicit")


def test_everything_else_is_kept():
    calls = []

    @dg.success_hook
    def hook(context):
        calls.append(context.op.name)

    @dg.asset(
        pool="warehouse",
        retry_policy=dg.RetryPolicy(max_retries=1),
        hooks={hook},
        op_tags={"a": "b"},
        code_version="7",
        owners=["team:x"],
        metadata={"m": 1},
        partitions_def=dg.StaticPartitionsDefinition(["a", "b"]),
        backfill_policy=dg.BackfillPolicy.single_run(),
        automation_condition=dg.AutomationCondition.eager(),
    )
    def rich(context):
        if context.retry_number == 0:
            raise ValueError("first try")

    @dg.asset_check(asset=rich)
    def check():
        return dg.AssetCheckResult(passed=True)

    job = dg.define_asset_job("job", [rich])
    defs = dg.Definitions(
        assets=[rich, dg.AssetSpec("spec"), dg.SourceAsset("source"), observed],
        asset_checks=[check],
        jobs=[job],
        schedules=[dg.ScheduleDefinition(job=job, cron_schedule="0 0 * * *")],
        sensors=[dg.sensor(name="mine", job=job)(lambda: None)],
        resources={"doubler": Doubler()},
        executor=dg.in_process_executor,
        loggers={"json": dg.json_console_logger},
        metadata={"team": "x"},
    )
    wrapped = with_lineage(defs)

    for name in ("asset_checks", "jobs", "schedules", "resources", "executor", "loggers", "metadata"):
        assert getattr(wrapped, name) == getattr(defs, name)
    assert [sensor.name for sensor in wrapped.sensors] == ["mine", "openlineage_sensor"]
    assert wrapped.assets[1:] == defs.assets[1:]
    copy = wrapped.assets[0]
    assert (list(copy.specs), copy.backfill_policy) == (list(rich.specs), rich.backfill_policy)
    assert (copy.op.name, copy.op.pool, copy.op.tags) == ("rich", "warehouse", {"a": "b"})
    assert PAYLOAD_KEY in metadata_of(
        wrapped.resolve_job_def("job").execute_in_process(partition_key="a"), "rich"
    )
    assert calls == ["rich"]


def test_ops_that_jobs_and_schedules_hold_still_load_and_gain_lineage():
    @dg.op
    def seed():
        return 1

    @dg.job
    def plain():
        increment(seed())

    @dg.asset
    def listed():
        return 1

    @dg.asset
    def only_targeted():
        return 1

    schedule = dg.ScheduleDefinition(name="daily", target=[listed, only_targeted], cron_schedule="0 0 * * *")
    assets = [value, nested_graph, dg.AssetsDefinition.from_op(seed), listed]
    defs = with_lineage(dg.Definitions(assets=assets, jobs=[plain], schedules=[schedule]))

    dg.Definitions.validate_loadable(defs)
    assert len(defs.resolve_all_job_defs()) == 3
    assert defs.resolve_job_def("plain").execute_in_process().output_for_node("increment") == 2
    made = defs.resolve_implicit_global_asset_job_def().execute_in_process()
    for key in ("seed", "listed", "only_targeted", "nested_graph"):
        assert PAYLOAD_KEY in metadata_of(made, key)


def test_specs_can_still_be_changed_after_wrapping():
    defs = with_lineage(dg.Definitions(assets=[results])).map_asset_specs(
        func=lambda spec: spec.merge_attributes(deps=["later"], owners=["team:late"])
    )
    made = defs.resolve_implicit_global_asset_job_def().execute_in_process(
        asset_selection=[dg.AssetKey("first")]
    )
    assert lineage_of(made, "first").datasets[0].owners == ("team:late",)
    assert edges_of(made, "first") == {("later", None, "TRANSFORMATION")}


def test_cacheable_assets_gain_lineage():
    class Cached(CacheableAssetsDefinition):
        def compute_cacheable_data(self):
            return []

        def build_definitions(self, data):
            return [dg.asset(name="cached", deps=["value"])(lambda: None)]

    assert edges_of(run(value, Cached("id")), "cached") == {("value", None, "TRANSFORMATION")}


def test_each_partition_of_a_single_run_backfill_gets_lineage():
    @dg.asset(
        partitions_def=dg.StaticPartitionsDefinition(["a", "b"]),
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def ranged() -> None:
        pass

    tags = {"dagster/asset_partition_range_start": "a", "dagster/asset_partition_range_end": "b"}
    made = run(ranged, tags=tags).asset_materializations_for_node("ranged")
    assert {event.partition: PAYLOAD_KEY in event.metadata for event in made} == {"a": True, "b": True}


def test_the_assets_own_error_is_the_one_reported():
    @dg.asset
    def broken():
        raise dg.Failure("no rows", metadata={"rows": 0})

    failure = run(broken, raise_on_error=False).failure_data_for_node("broken")
    assert failure.user_failure_data.description == "no rows"


@pytest.mark.parametrize(
    ("owner", "name"),
    [(python_assets.PythonTracer, "trace"), (python_assets.PythonTracer, "__init__"), (wrapper, "complete")],
)
def test_a_fault_in_lineage_becomes_a_gap(monkeypatch, owner, name):
    def fail(*args):
        raise RuntimeError("cannot reach postgresql://me:hunter2@db/x")

    monkeypatch.setattr(owner, name, fail)
    made = run(value, explicit)

    assert made.output_for_node("explicit") == 2
    [gap] = lineage_of(made, "explicit").gaps
    assert "RuntimeError" in gap.message
    assert "hunter2" not in repr(made.all_events)
    assert edges_of(made, "explicit") == {("value", None, "TRANSFORMATION")}
    assert "Gap" in metadata_of(made, "explicit")["Column lineage"].value


def test_a_fault_in_drawing_is_still_told(monkeypatch):
    monkeypatch.setattr(markdown, "draw", lambda *args: 1 / 0)
    assert "ZeroDivisionError" in metadata_of(run(value, explicit), "explicit")["Column lineage"].value


@pytest.mark.parametrize("options", [{"check": "yes"}, {"catch_up": 3}, {"namespaces": "postgres://db:5432"}])
def test_bad_options_are_named(options):
    with pytest.raises(LineageError, match=next(iter(options))):
        with_lineage(dg.Definitions(), **options)


def test_loading_never_touches_the_store(tmp_path):
    defs = with_lineage(dg.Definitions(assets=[value]), store=tmp_path / "new" / "lineage.db", check="fail")
    dg.Definitions.validate_loadable(defs)
    assert list(tmp_path.iterdir()) == []


def test_the_multiprocess_executor_records_lineage(tmp_path):
    module = tmp_path / "location.py"
    module.write_text(
        "import dagster as dg\n"
        "from lineage_assets import declare_lineage, with_lineage\n"
        "@dg.asset(metadata=declare_lineage({'a': 'db.t.a'}))\n"
        "def made(): return 1\n"
        "defs = with_lineage(dg.Definitions([made], jobs=[dg.define_asset_job('all')]))\n"
        "def job(): return defs.resolve_job_def('all')\n"
    )
    job = dg.build_reconstructable_job("location", "job", reconstructor_working_directory=str(tmp_path))
    with dg.instance_for_test() as instance, dg.execute_job(job, instance) as made:
        assert any("multiprocess" in (event.message or "") for event in made.all_events)
        assert edges_of(made, "made") == {("db.t.a", "a", "TRANSFORMATION")}
