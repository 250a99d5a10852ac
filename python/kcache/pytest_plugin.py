"""The markers max_recompiles and max_graph_breaks, and --kcache. Without them, nothing here imports torch."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Generator

import pytest

from ._program import KcacheError, flags
from ._record import recording
from ._run import Run

BUDGETS = {
    "max_recompiles": "fail if torch.compile recompiles more than n times",
    "max_graph_breaks": "fail if torch.compile breaks its graphs at more than n lines",
}
TEST_RECORDING = pytest.StashKey[tuple[contextlib.ExitStack, Run]]()
SESSION_RUN = pytest.StashKey[Run]()
WARM_FIXTURES = pytest.StashKey[set[object]]()  # Those that outlive a test, have compiled, and are still there.


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--kcache", action="store_true", help="end with a diagnosis of what torch.compile did")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[WARM_FIXTURES] = set()
    for name, meaning in BUDGETS.items():
        config.addinivalue_line("markers", f"{name}(n): {meaning}")


def budget_of(item: pytest.Item) -> list[str]:
    """As flags of `kcache check`."""
    limits = {}
    for name in BUDGETS:
        if marker := item.get_closest_marker(name):
            values = [*marker.args, *marker.kwargs.values()]
            if len(values) != 1 or not isinstance(values[0], int) or values[0] < 0:
                pytest.fail(f"{name} takes one number, as in @pytest.mark.{name}(0)", pytrace=False)
            limits[name] = values[0]
    return flags(**limits)


def frames_compiled() -> int:
    utilities = sys.modules.get("torch._dynamo.utils")
    return int(utilities.counters["frames"]["total"]) if utilities else 0


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(
    fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
) -> Generator[None, object, object]:
    before = frames_compiled()
    value = yield
    if fixturedef.scope != "function" and frames_compiled() != before:
        request.config.stash[WARM_FIXTURES].add(fixturedef)
    return value


def pytest_fixture_post_finalizer(fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest) -> None:
    request.config.stash[WARM_FIXTURES].discard(fixturedef)


@pytest.fixture(autouse=True)
def _kcache_budget(request: pytest.FixtureRequest) -> Generator[None, None, None]:
    """It comes before the test's other fixtures, so what they compile counts too."""
    with contextlib.ExitStack() as stack:
        if budget_of(request.node):
            import torch._dynamo

            # Or the verdict would depend on the tests before. A model that a shared fixture warmed must stay warm.
            if not request.config.stash[WARM_FIXTURES]:
                torch._dynamo.reset()
            request.node.stash[TEST_RECORDING] = (stack, stack.enter_context(recording(request.node.nodeid)))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if TEST_RECORDING not in item.stash:
        return
    stack, run = item.stash[TEST_RECORDING]
    stack.close()
    if item.config.stash[WARM_FIXTURES] and not run.compiles:
        return
    has_passed, verdict = run._say("check", *budget_of(item))
    if has_passed:
        return
    # pytest's short summary shows only the first line.
    causes = run._ask("check", *budget_of(item))["causes"]
    headline = causes[0]["message"] + "\n\n" if causes else ""
    pytest.fail(headline + verdict, pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    if not session.config.getoption("kcache"):
        return (yield)
    with contextlib.ExitStack() as stack:
        session.config.stash[SESSION_RUN] = stack.enter_context(recording("pytest"))
        try:
            return (yield)
        finally:
            stack.close()  # pytest ends early by raising, and that is no failure of the job.


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if SESSION_RUN not in config.stash:
        return
    terminalreporter.section("kcache")
    if config.pluginmanager.has_plugin("dsession"):
        terminalreporter.write_line("The tests ran in xdist's workers, and each has a recording: see `kcache runs`.")
        return
    try:
        terminalreporter.write(str(config.stash[SESSION_RUN]))
    except KcacheError as error:
        terminalreporter.write_line(f"There is no diagnosis: {error}")
