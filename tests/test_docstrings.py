"""Every public name documents its parameters, and every example in the source runs."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest
from docstring_parser import DocstringStyle, parse

ROOT = Path(__file__).parents[1]
PACKAGES = ["fgws_detect", "attacks/fgws_attacks", "pipelines/fgws_pipelines", "benchmarks/fgws_bench"]
WITH_EXAMPLES = [
    ".".join(path.relative_to((ROOT / package).parent).with_suffix("").parts).removesuffix(".__init__")
    for package in PACKAGES
    for path in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
PUBLIC = [
    (module, name)
    for module in [*(Path(package).name for package in PACKAGES), "fgws_detect.rivals"]
    for name in getattr(importlib.import_module(module), "__all__", ())
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(name)
    # A public name gives its package as its module, for pickles, and doctest would take it for an import.
    for defined in re.findall(r"^(?:class|def) (\w+)", inspect.getsource(module), re.M):
        if getattr(module, defined).__module__ != name:
            monkeypatch.setattr(getattr(module, defined), "__module__", name)
    failed, tried = doctest.testmod(module, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert tried
    assert not failed


@pytest.mark.parametrize(("module", "name"), PUBLIC)
def test_each_parameter_is_documented_with_an_example(module, name):
    public = getattr(importlib.import_module(module), name)
    if inspect.isclass(public) and issubclass(public, Exception):
        assert public.__doc__
        return
    found = parse(inspect.getdoc(public), DocstringStyle.NUMPYDOC)
    # Shared parameters may be described by a base class that the docstring names.
    bases = [base for base in getattr(public, "__mro__", ())[1:] if f"{base.__name__}`" in public.__doc__]
    entries = [
        *found.params,
        *(one for base in bases for one in parse(base.__doc__, DocstringStyle.NUMPYDOC).params),
    ]
    documented = {one.strip("* ") for entry in entries for one in entry.arg_name.split(",")}
    assert set(inspect.signature(public).parameters) - {"label"} <= documented  # Beam's own, of any transform
    assert found.examples
    assert found.returns or inspect.isclass(public)
