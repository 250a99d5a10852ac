import gzip
import logging
import os
import pathlib
import subprocess

import kcache
import nbclient
import nbformat
import pytest
import torch


def hooks():
    handlers = [handler for handler in logging.getLogger("torch.__trace").handlers if not hasattr(handler, "root_dir")]
    return subprocess.run, logging.Logger.callHandlers, handlers, os.environ.get("TORCH_TRACE")


def test_a_stretch_of_a_process_is_recorded():
    fast = torch.compile(lambda x: x.cos() * 3, backend="aot_eager")
    fast(torch.ones(2, 5))
    with kcache.record(name="later") as run:
        fast(torch.ones(2, 9))
    fast(torch.ones(4, 9))

    assert (run.recompiles, len(run.compiles)) == (1, 1)
    assert run.compile_seconds > 0
    finding = run.findings[0]
    assert (finding.cause, finding.model_file) == ("shape-changed", __file__)
    assert "5 to 9" in finding.message


def test_recording_changes_no_key():
    def wave(x):
        return x.sin() + 2

    expected = torch.compile(wave)(torch.ones(7))
    graphs = {entry.id for entry in kcache.entries(kind="graph")}
    torch._dynamo.reset()
    with kcache.record() as run:
        assert torch.equal(torch.compile(wave)(torch.ones(7)), expected)
    assert [each.outcome for each in run.compiles] == ["hit"]
    assert {entry.id for entry in kcache.entries(kind="graph")} == graphs


def test_an_exception_is_diagnosed_and_leaves_no_hook():
    before = hooks()
    with pytest.raises(torch._dynamo.exc.TorchDynamoException) as raised, kcache.record() as run:
        torch.compile(lambda x: x + 1 if x.sum() > 0 else x, fullgraph=True)(torch.ones(3))
    assert hooks() == before
    assert run.findings[0].severity == "error"
    assert kcache.explain(str(raised.getrepr(style="native")))[0].cause == run.findings[0].cause


def test_recordings_do_not_nest():
    with kcache.record() as run:
        with pytest.raises(kcache.KcacheError, match="do not nest"), kcache.record():
            pass
        with pytest.raises(kcache.KcacheError, match="has ended"):
            _ = run.findings


def test_the_magic_names_the_cells_line():
    cells = [
        "%load_ext kcache\nimport torch\nfast = torch.compile(lambda x: x.tanh(), backend='eager')",
        "%%kcache\nfast(torch.ones(4))\nlast = fast(torch.ones(6))",
        "assert last.shape == (6,)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.NotebookClient(notebook).execute()
    shown = notebook.cells[1].outputs[-1]["data"]
    assert "4 to 6 at In[2]:3" in shown["text/plain"]
    assert "last = fast(torch.ones(6))" in shown["text/html"]


BUDGETS = """
import pytest, torch

def branching(x):
    return x + 1 if x.sum() > 0 else x

@pytest.mark.max_recompiles(1)
@pytest.mark.max_graph_breaks(1)
def test_within():
    torch.compile(branching, backend="eager")(torch.ones(3))

@pytest.mark.max_graph_breaks(0)
def test_breaks():
    torch.compile(branching, backend="eager")(torch.ones(3))
"""


def test_a_budget_fails_a_test_whatever_ran_before(pytester):
    pytester.makepyfile(test_model=BUDGETS)
    result = pytester.runpytest_subprocess("--kcache")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*_ test_breaks _*", "test_model.py:4 return x + 1*", "*= kcache =*", "graph-break*"])
    result.stdout.fnmatch_lines(["FAILED *test_breaks - *branching*"])


def test_the_plugin_imports_no_torch_unasked(pytester):
    pytester.makepyfile("import sys\ndef test_it():\n    assert 'kcache' in sys.modules and 'torch' not in sys.modules")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


WARMED = """
import pytest, torch

@pytest.fixture(scope="module")
def fast():
    compiled = torch.compile(lambda x: x + 1, backend="eager")
    compiled(torch.ones(3))
    return compiled

@pytest.mark.max_recompiles(0)
def test_same_shape(fast):
    fast(torch.ones(3))

@pytest.mark.max_recompiles(0)
def test_other_shape(fast):
    fast(torch.ones(5))
"""


def test_a_model_that_a_shared_fixture_warmed_stays_warm(pytester):
    pytester.makepyfile(test_model=WARMED)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*_ test_other_shape _*"])


def test_a_guard_does_not_keep_a_secret(monkeypatch):
    token = "hf_" + "Zq81" * 4
    monkeypatch.setenv("SERVICE_TOKEN", token)
    fast = torch.compile(lambda x, word: x + len(word), backend="eager")
    with kcache.record() as run:
        fast(torch.ones(2), token)
        fast(torch.ones(2), "other")

    assert run.recompiles == 1
    logs = pathlib.Path(os.environ["TORCHINDUCTOR_CACHE_DIR"]).glob("kcache/*/*.log.gz")
    traces = "".join(gzip.decompress(log.read_bytes()).decode() for log in logs)
    assert f"== '{'*' * len(token)}'" in traces
    assert token not in traces
