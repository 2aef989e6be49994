from importlib import import_module

from gateway.features.registry import BUILT_INS


def test_the_catalogue_lists_exactly_the_tools_that_its_packages_have():
    packages = {each.package for each in BUILT_INS}
    defined = [(name, tool.name) for name in packages for tool in import_module(f"{name}.tools").TOOLS]
    assert sorted(defined) == sorted((each.package, each.tool.name) for each in BUILT_INS)
