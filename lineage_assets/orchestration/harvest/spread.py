"""The harvest as steps for several workers: plan, parse in shares, and record once.

No step hands a value to another, since the default I/O manager would need a disk that they share.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from lineage_assets.orchestration.harvest.names import HARVEST

_LOCAL = (dg.in_process_executor, dg.multiprocess_executor, dg.multi_or_in_process_executor)


def has_workers(defs: dg.Definitions) -> bool:
    """On one machine a scan starts its own processes, which cost far less than steps."""
    executor = defs.executor
    return isinstance(executor, dg.ExecutorDefinition) and all(executor.name != one.name for one in _LOCAL)


def spread_assets(
    specs: Sequence[dg.AssetSpec], file: Path, store: str | None, keys: Mapping[str, dg.AssetKey]
) -> dg.AssetsDefinition:
    outputs = {f"source_{spec.key.path[-1]}": spec for spec in specs}

    @dg.op(name=f"{HARVEST}_plan", out=dg.DynamicOut(dg.Nothing))
    def plan(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput[None]]:
        from lineage_assets.orchestration.harvest.run import run_plan

        count = run_plan(context, file, store, keys)
        for number in range(count):
            yield dg.DynamicOutput(None, f"{number + 1}_of_{count}")

    @dg.op(name=f"{HARVEST}_parse", ins={"share": dg.In(dg.Nothing)}, out=dg.Out(dg.Nothing))
    def parse(context: dg.OpExecutionContext) -> Iterator[dg.Output[None]]:
        from lineage_assets.orchestration.harvest.run import run_share

        number, count = map(int, str(context.get_mapping_key()).split("_of_"))
        yield dg.Output(None, metadata={"parsed": run_share(context, file, store, keys, number - 1, count)})

    @dg.op(
        name=f"{HARVEST}_record",
        ins={"shares": dg.In(dg.Nothing)},
        out={name: dg.Out(dg.Nothing, is_required=False) for name in outputs},
    )
    def record(context: dg.OpExecutionContext) -> Iterator[Any]:
        from lineage_assets.orchestration.harvest.run import run_harvest

        yield from run_harvest(context, file, store, keys, spread=True)

    @dg.graph(name=HARVEST, out={name: dg.GraphOut() for name in outputs})
    def harvest() -> Any:
        made = record(shares=plan().map(lambda share: parse(share=share)).collect())
        return made if len(outputs) == 1 else made._asdict()

    return dg.AssetsDefinition.from_graph(
        harvest,
        keys_by_output_name={name: spec.key for name, spec in outputs.items()},
        descriptions_by_output_name={name: spec.description or "" for name, spec in outputs.items()},
        group_name=HARVEST,
        can_subset=True,
    )
