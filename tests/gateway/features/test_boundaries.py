import ast
from pathlib import Path

from gateway import features


def test_no_feature_reaches_past_its_services():
    reaching = [
        f"{path}:{node.lineno}"
        for path in Path(features.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if (isinstance(node, ast.Attribute) and node.attr == "runtime")
        or (isinstance(node, ast.alias) and node.name == "Runtime")
    ]
    assert not reaching
