"""Makes an optimizer's learning rate a tensor."""

from __future__ import annotations

import ast
import re

from .project import other_sources
from .source import DeclinedError, Edited, Request, Source, keyword, last_name, require, sources_of

LOOPS = (ast.For, ast.comprehension)
AS_DOUBLE = ("torch.tensor(", ", dtype=torch.float64)")


def rate_of(optimizer: ast.Call) -> ast.expr | None:
    return optimizer.args[1] if len(optimizer.args) > 1 else keyword(optimizer, "lr")


def make_learning_rate_tensor(request: Request) -> Edited:
    for caller in request["callers"]:
        source = Source(caller)
        optimizers = [call for call in source.calls() if is_optimizer(call) and rate_of(call)]
        if len(optimizers) == 1:
            break
    else:
        raise DeclinedError
    [optimizer] = optimizers
    # Whether these kernels take a rate that is a tensor on the CPU, only a trial can tell.
    is_plain = all(keyword(optimizer, name) is None for name in ("foreach", "fused", "capturable"))
    require(is_plain or request["is_for_trial"])
    rate = rate_of(optimizer)
    assert rate
    # Groups would share the one tensor, so what changes it in place would change the rate of all.
    changes_in_place = re.search(rb"(?i)schedul|\[.lr.\] *[-+*/]=", source.data)
    if has_one_group(optimizer) or not changes_in_place:
        source.wrap(rate, *AS_DOUBLE)
        code = [f"lr={source.text(rate).join(AS_DOUBLE)}"]
    else:
        require(request["is_for_trial"])
        code = give_each_group_its_tensor(source, optimizer)
    keep_rates_floats_outside(source)
    source.add_imports(["torch"])
    named = sources_of(request)
    others = [each for each in named + other_sources(named, "lr") if each.path != source.path]
    for other in others:
        keep_rates_floats_outside(other)
    return Edited(source, code, rate.lineno, others)


def give_each_group_its_tensor(source: Source, optimizer: ast.Call) -> list[str]:
    statement = source.parents[optimizer]
    if not isinstance(statement, ast.Assign):
        raise DeclinedError
    group = source.unused_name("group")
    rate = f'{group}["lr"]'
    lines = [
        f"for {group} in {source.text(statement.targets[0])}.param_groups:",
        f"    {rate} = {rate.join(AS_DOUBLE)}",
    ]
    source.insert_after(statement, lines)
    return lines


def has_one_group(optimizer: ast.Call) -> bool:
    parameters = optimizer.args[0] if optimizer.args else keyword(optimizer, "params")
    if parameters is None or re.search(r"\{|\bdict\(", ast.unparse(parameters)):
        return False
    return isinstance(parameters, ast.List) or ".parameters()" in ast.unparse(parameters)


def is_rate_of_group(source: Source, node: ast.AST) -> bool:
    if not (isinstance(node, ast.Subscript) and ast.unparse(node.slice) == "'lr'"):
        return False
    holder = ast.unparse(node.value)
    bindings = [(each.target, each.iter) for each in ast.walk(source.tree) if isinstance(each, LOOPS)]
    bindings += [(each.targets[0], each.value) for each in ast.walk(source.tree) if isinstance(each, ast.Assign)]
    groups = [target for target, value in bindings if "param_groups" in ast.unparse(value)]
    return "param_groups" in holder or any(holder in re.findall(r"\w+", ast.unparse(group)) for group in groups)


def keep_rates_floats_outside(source: Source) -> None:
    """What the program gives a group becomes a tensor, and what it reads stays a float of its own."""
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Assign) and is_rate_of_group(source, node.targets[0]):
            require(len(node.targets) == 1)
            source.wrap(node.value, *AS_DOUBLE)
            source.add_imports(["torch"])
        elif isinstance(node, ast.Subscript) and type(node.ctx) is ast.Load and is_rate_of_group(source, node):
            source.wrap(node, "float(", ")")
        elif isinstance(node, ast.Call) and last_name(node.func) == "get_last_lr":
            source.wrap(node, "list(map(float, ", "))")


def is_optimizer(call: ast.Call) -> bool:
    names = ["Adam", "AdamW", "Adamax", "Adadelta", "Adagrad", "ASGD", "NAdam", "RAdam", "RMSprop", "SGD"]
    return last_name(call.func) in names
