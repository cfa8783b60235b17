"""When a release of Dagster moves a private name that we use, the failing test is called by that name."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "lineage_assets"
INTERNALS = PACKAGE / "orchestration" / "internals.py"
STEP = "dagster._core.execution.context.system:StepExecutionContext"
MEMBERS = {
    "dagster:AssetsDefinition": (
        "get_attributes_dict node_keys_by_input_name node_keys_by_output_name specs_by_key is_executable "
        "is_materializable is_auto_created_stub get_output_name_for_asset_key"
    ),
    "dagster:OpDefinition": "compute_fn is_from_decorator iterate_op_defs resolve_output_to_origin_op_def",
    "dagster:JobDefinition": "all_node_defs asset_layer",
    "dagster:OpExecutionContext": "get_step_execution_context",
    "dagster:ScheduleDefinition": "target",
    "dagster:SensorDefinition": "targets",
    "dagster:ComponentTree": "find_root_decl",
    "dagster.components.core.decl:ComponentDecl": (
        "iterate_child_component_decls iterate_loc_component_decl_pairs"
    ),
    "dagster._core.definitions.assets.job.asset_layer:AssetLayer": "get_asset_key_for_node_output",
    STEP: (
        "add_asset_metadata add_output_metadata get_asset_metadata get_output_metadata has_seen_output "
        "assets_def event_loop op_def node_handle"
    ),
}


def _imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("dagster"):
            yield from (f"{node.module}:{alias.name}" for alias in node.names)


USED = [
    *_imports(INTERNALS),
    *(f"{owner}.{name}" for owner, names in MEMBERS.items() for name in names.split()),
]


@pytest.mark.parametrize("name", USED)
def test_dagster_still_has(name):
    module, path = name.split(":")
    found = import_module(module)
    for part in path.split("."):
        assert hasattr(found, part), f"Dagster has moved {name}"
        found = getattr(found, part)


def test_private_imports_live_in_one_module():
    files = (file for file in PACKAGE.rglob("*.py") if file != INTERNALS)
    private = re.compile(r"[.:]_|^dagster_shared")
    assert [(file.name, name) for file in files for name in _imports(file) if private.search(name)] == []
