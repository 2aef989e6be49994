import ast
import re
from importlib import import_module
from pathlib import Path

from gateway import features
from gateway.features.registry import FEATURES
from gateway.pipeline.turns.middleware import MIDDLEWARE


def test_no_feature_reaches_past_its_services():
    reaching = [
        f"{path}:{node.lineno}"
        for path in Path(features.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if (isinstance(node, ast.Attribute) and node.attr == "runtime")
        or (isinstance(node, ast.alias) and node.name == "Runtime")
    ]
    assert not reaching


def test_every_package_is_listed_and_every_reference_leads_to_code():
    root = Path(features.__file__).parent
    declaring = {path for path in root.rglob("__init__.py") if "FEATURE = Feature(" in path.read_text()}
    assert declaring == {Path(import_module(feature.package).__file__) for feature in FEATURES}
    for feature in FEATURES:
        for reference in re.findall(r"'(\w+:\w+)'", repr(feature)):
            assert callable(feature.load(reference))


def test_middleware_keeps_its_order():
    assert len({order for order, _, _ in MIDDLEWARE}) == len(MIDDLEWARE)
    names = [name for _, name, _ in MIDDLEWARE]
    assert names[:4] == ["MCP servers", "tools", "discovery", "instructions"]
    assert names[-4:] == ["situation", "messaging", "forge", "files"]
