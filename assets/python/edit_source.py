"""Makes the patches of fixes. It reads the user's source with Python's own parser, runs none of it and writes nothing.

An edit that cannot be made without doubt about what it does is declined, and its answer is null.
"""

from __future__ import annotations

import ast
import builtins
import codecs
import difflib
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

Request = dict[str, Any]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.For, ast.comprehension)
AS_DOUBLE = ("torch.tensor(", ", dtype=torch.float64)")
PLAIN_STATEMENTS = (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return)
# What stands within these may be evaluated never, or many times.
CONDITIONAL = (ast.Lambda, ast.IfExp, ast.BoolOp, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class DeclinedError(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise DeclinedError


class Source:
    """A file, and the changes that are to be made to it."""

    def __init__(self, place: Request) -> None:
        self.path: str = place["path"]
        self.recorded: str = place["recorded"]
        with open(self.path, "rb") as file:
            whole = file.read()
        self.mark = codecs.BOM_UTF8 if whole.startswith(codecs.BOM_UTF8) else b""
        self.data = whole[len(self.mark) :]
        self.tree = ast.parse(self.data.decode())
        self.lines = self.data.splitlines(keepends=True)
        self.newline = "\r\n" if b"\r\n" in self.data else "\n"
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self.changes: list[tuple[int, int, str]] = []

    def start_of_line(self, number: int) -> int:
        return sum(map(len, self.lines[: number - 1]))

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        end = self.start_of_line(node.end_lineno or 0) + (node.end_col_offset or 0)
        return self.start_of_line(node.lineno) + node.col_offset, end

    def text(self, node: ast.expr | ast.stmt) -> str:
        start, end = self.span(node)
        return self.data[start:end].decode()

    def line(self, number: int) -> str:
        return self.lines[number - 1].decode().strip()

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in self.ancestors(node) if isinstance(each, ast.stmt))

    def calls(self) -> list[ast.Call]:
        return sorted((node for node in ast.walk(self.tree) if isinstance(node, ast.Call)), key=position)

    def unused_name(self, wanted: str) -> str:
        taken = self.data.decode() + " ".join(text for _, _, text in self.changes)
        while re.search(rf"\b{wanted}\b(?!=)", taken):
            wanted += "_"
        return wanted

    def replace(self, node: ast.expr | ast.stmt, text: str) -> None:
        self.changes.append((*self.span(node), text))

    def wrap(self, node: ast.expr, before: str, after: str) -> None:
        """Wraps may nest, if the outer one comes first."""
        start, end = self.span(node)
        self.changes.append((start, start, before))
        self.changes.insert(0, (end, end, after))

    def insert_at(self, number: int, lines: list[str], indent: str = "") -> None:
        start = self.start_of_line(number)
        require(start == 0 or self.data[start - 1 : start] == b"\n")
        self.changes.append((start, start, "".join((indent + line).rstrip() + self.newline for line in lines)))

    def insert_before(self, statement: ast.stmt, lines: list[str]) -> None:
        indent = self.lines[statement.lineno - 1][: statement.col_offset].decode()
        require(not indent.strip())
        self.insert_at(statement.lineno, lines, indent)

    def line_after_imports(self) -> int:
        """After the imports among which PyTorch's stands, since a program may set variables before those."""
        body = self.tree.body
        first = next((index for index, node in enumerate(body) if imported_roots(node) & {"torch"}), None)
        if first is None:
            require(b"environ" not in self.data)
            first = next((index for index, node in enumerate(body) if imported_roots(node)), None)
        if first is None:
            raise DeclinedError
        while first + 1 < len(body) and imported_roots(body[first + 1]):
            first += 1
        return (body[first].end_lineno or 0) + 1

    def add_imports(self, modules: list[str]) -> None:
        limit = self.line_after_imports()
        imports = [node for node in self.tree.body if isinstance(node, ast.Import) and node.lineno < limit]
        known = [alias.name + "." for node in imports for alias in node.names if not alias.asname]
        missing = [module for module in modules if not any(name.startswith(module + ".") for name in known)]
        if missing:
            self.insert_at(limit, [f"import {module}" for module in missing])

    def patch(self, root: str) -> str | None:
        name = os.path.relpath(os.path.realpath(self.path), os.path.realpath(root))
        if name.startswith(".."):
            return None
        changed = self.data
        for start, end, text in reversed(sorted(self.changes, key=lambda change: change[:2])):
            changed = changed[:start] + text.encode() + changed[end:]
        ast.parse(changed)
        before, after = (re.findall(r".*\n|.+", (self.mark + data).decode()) for data in (self.data, changed))
        lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", n=2)
        return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


class Edited:
    """What an edit gives: the file, its new code for people to read, and the line that it is about, if not the call."""

    def __init__(self, source: Source, code: list[str], line: int = 0) -> None:
        self.source = source
        self.code = code
        self.line = line

    def answer(self, root: str) -> dict[str, object]:
        source = self.source
        place = {"file": source.recorded, "line": self.line, "code": source.line(self.line)} if self.line else None
        return {"code": "\n".join(self.code), "patch": source.patch(root) if source.changes else None, "place": place}


def position(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def imported_roots(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import):
        return {alias.name.split(".")[0] for alias in node.names}
    return {(node.module or ".").split(".")[0]} if isinstance(node, ast.ImportFrom) else set()


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((each.value for each in call.keywords if each.arg == name), None)


def last_name(node: ast.expr) -> str:
    return ast.unparse(node).split(".")[-1]


def is_plain(node: ast.expr) -> bool:
    """Whether to evaluate it twice does nothing and gives the same object."""
    if isinstance(node, ast.Subscript):
        has_text_key = isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
        return has_text_key and is_plain(node.value)
    return is_plain(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


# ---- Finding the call, and the line that compiles ----


def is_torch_compile(node: ast.expr) -> bool:
    return ast.unparse(node.func if isinstance(node, ast.Call) else node) == "torch.compile"


def is_module_compile(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr == "compile" and not call.args


def compile_calls(source: Source) -> list[ast.Call]:
    return [call for call in source.calls() if is_torch_compile(call) or is_module_compile(call)]


def names_compiled_by(source: Source, call: ast.Call) -> list[str]:
    parent = source.parents[call]
    if isinstance(parent, FUNCTIONS):
        return [parent.name]
    if isinstance(parent, ast.Assign):
        return [ast.unparse(target).removesuffix(".forward") for target in parent.targets]
    return [ast.unparse(call.func.value)] if isinstance(call.func, ast.Attribute) and is_module_compile(call) else []


def calls_on_line(source: Source, line: int) -> list[ast.Call]:
    calls = [call for call in source.calls() if call.lineno <= line <= (call.end_lineno or 0)]
    return [call for call in calls if not is_torch_compile(call)]


def compiled_names(source: Source) -> set[str]:
    functions = [node for node in ast.walk(source.tree) if isinstance(node, FUNCTIONS)]
    decorated = {node.name for node in functions if any(map(is_torch_compile, node.decorator_list))}
    return decorated | {name for call in compile_calls(source) for name in names_compiled_by(source, call)}


def calls_of_function(source: Source, function: str) -> list[ast.Call]:
    """Those that go into a function of that name through torch.compile, and are in no compiled function themselves."""
    sites = [site for site in compile_calls(source) if site.args and last_name(site.args[0]) == function]
    names = {name for site in sites for name in names_compiled_by(source, site)} | (compiled_names(source) & {function})
    compiled = compiled_names(source) | {last_name(site.args[0]) for site in compile_calls(source) if site.args}
    calls = [call for call in source.calls() if call.func in sites or ast.unparse(call.func) in names]
    require(not any(getattr(outer, "name", "") in compiled for call in calls for outer in source.ancestors(call)))
    return calls


def compiled_calls(request: Request) -> tuple[Source, list[ast.Call]]:
    """The call that went into the compiled function; or, where the trace has lost its line, all that could."""
    source = Source(request["callers"][0])
    on_line = calls_on_line(source, request["callers"][0]["line"])
    if not request["knows_caller"]:
        require(request["callee"])
        calls = calls_of_function(source, request["callee"]["function"])
        require(calls)
        return source, [call for call in calls if call in on_line] or calls

    names = compiled_names(source)

    def is_known(call: ast.Call) -> bool:
        return is_torch_compile(call.func) or ast.unparse(call.func) in names

    def could_be_it(call: ast.Call) -> bool:
        root = re.split(r"\W", ast.unparse(call.func))[0]
        return root != "torch" and not hasattr(builtins, root) and bool(call.args or call.keywords)

    found = list(filter(is_known, on_line)) or list(filter(could_be_it, on_line))
    require(len(found) == 1)
    return source, found


def compile_site(request: Request) -> tuple[Source, ast.Call]:
    """The call of torch.compile that made the compiled function."""
    everywhere: dict[tuple[str, int], tuple[Source, ast.Call]] = {}
    for caller in request["callers"]:
        source = Source(caller)
        calls = calls_on_line(source, caller["line"])
        called = {ast.unparse(call.func).removesuffix(".generate") for call in calls}
        sites = compile_calls(source)
        on_line = [site for site in sites if site.lineno <= caller["line"] <= (site.end_lineno or 0)]
        called |= {request["callee"]["function"]} if request["callee"] else set()
        found = on_line or [site for site in sites if called & set(names_compiled_by(source, site))]
        if len(found) == 1:
            return source, found[0]
        everywhere |= {(source.path, site.lineno): (source, site) for site in sites}
    require(len(everywhere) == 1)
    return next(iter(everywhere.values()))


def definition_of(request: Request) -> ast.FunctionDef | ast.AsyncFunctionDef:
    callee = request["callee"]
    require(callee)
    functions = [node for node in ast.walk(Source(callee).tree) if isinstance(node, FUNCTIONS)]
    namesakes = [node for node in functions if node.name == callee["function"]]
    for node in namesakes:
        first_line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        if len(namesakes) == 1 or first_line <= callee["line"] <= node.lineno:
            return node
    raise DeclinedError


# ---- Arguments ----


def position_of(argument: Request, request: Request) -> int | None:
    if argument["position"] is not None or not request["callee"]:
        return int(argument["position"]) if argument["position"] is not None else None
    parameters = definition_of(request).args
    names = [each.arg for each in parameters.posonlyargs + parameters.args]
    names = names[1:] if names[:1] in (["self"], ["cls"]) else names
    return names.index(argument["keyword"]) if argument["keyword"] in names else None


def passed_as(call: ast.Call, argument: Request, request: Request) -> tuple[ast.expr, str]:
    """The caller's expression that holds an argument, and what leads from it to the value."""
    name, rest = argument["keyword"], argument["rest"]
    if name and (value := keyword(call, name)):
        return value, rest
    index = position_of(argument, request) if call.args else None
    starred = next((at for at, each in enumerate(call.args) if isinstance(each, ast.Starred)), len(call.args))
    if index is not None and index < starred:
        return call.args[index], rest
    spread = [each.value for each in call.keywords if each.arg is None]
    last = call.args[-1] if call.args else None
    if index is not None and isinstance(last, ast.Starred) and starred == len(call.args) - 1 and not spread:
        return last.value, f"[{index - starred}]{rest}"
    require(name and len(spread) == 1 and starred == len(call.args))
    return spread[0], f'["{name}"]{rest}'


def into_literal(node: ast.expr, rest: str) -> tuple[ast.expr, str]:
    while step := re.match(r'\[(\d+|"[^"]*")\]', rest):
        key = json.loads(step[1])
        items: dict[object, ast.expr] = {}
        if isinstance(node, ast.Dict):
            items = {k.value: value for k, value in zip(node.keys, node.values) if isinstance(k, ast.Constant)}
        elif isinstance(node, (ast.List, ast.Tuple)) and not any(isinstance(e, ast.Starred) for e in node.elts):
            items = dict(enumerate(node.elts))
        if key not in items:
            break
        node, rest = items[key], rest[step.end() :]
    return node, rest


def give_names(source: Source, call: ast.Call, wanted: dict[ast.expr, str]) -> tuple[dict[ast.expr, str], list[str]]:
    """Moves expressions into variables before the statement, with all that is evaluated before them."""
    statement = source.statement_of(call)
    last = max(map(position, wanted))
    moved = dict(wanted)
    for other in source.calls():
        lineage = {other, *source.ancestors(other)}
        is_earlier = statement in lineage and position(other) < last and not lineage & set(moved)
        is_around = any(other in set(source.ancestors(node)) for node in wanted)
        if is_earlier and not is_around and not is_torch_compile(other):
            require(source.parents[other] is call or source.parents[source.parents[other]] is call)
            moved[other] = "argument"
    names: dict[ast.expr, str] = {}
    lines = []
    for node in sorted(moved, key=position):
        require("\n" not in source.text(node))
        names[node] = source.unused_name(moved[node])
        lines.append(f"{names[node]} = {source.text(node)}")
        source.replace(node, names[node])
    return names, lines


def mark_at_call(source: Source, call: ast.Call, request: Request) -> list[str]:
    statement = source.statement_of(call)
    require(isinstance(statement, PLAIN_STATEMENTS))
    require(not any(isinstance(node, CONDITIONAL) for node in source.ancestors(call)))
    marks = [(*into_literal(*passed_as(call, mark["argument"], request)), mark) for mark in request["marks"]]

    fleeting = {node: mark["argument"]["keyword"] or "argument" for node, _, mark in marks if not is_plain(node)}
    # A tensor that is made anew in each call has no fixed address.
    require(not fleeting or all(mark["dimension"] is not None for _, _, mark in marks))
    names, lines = give_names(source, call, fleeting) if fleeting else ({}, [])
    for node, rest, mark in marks:
        dimension = "" if mark["dimension"] is None else f", {mark['dimension']}"
        line = f"{request['function']}({names.get(node) or source.text(node)}{rest}{dimension})"
        if line not in lines:
            lines.append(line)
    source.insert_before(statement, lines)
    return lines


def mark_arguments(request: Request) -> Edited:
    source, calls = compiled_calls(request)
    source.add_imports(["torch"])
    lines = [line for call in calls for line in mark_at_call(source, call, request)]
    return Edited(source, lines)


def wrap_argument(request: Request, wrap: Callable[[str, bool], str]) -> Edited:
    source, calls = compiled_calls(request)
    require(len(calls) == 1)
    node, rest = passed_as(calls[0], request["argument"], request)
    require(not rest)
    is_atom = isinstance(node, (ast.Name, ast.Attribute, ast.Subscript, ast.Call))
    wrapped = wrap(source.text(node), is_atom)
    source.replace(node, wrapped)
    return Edited(source, [wrapped])


def make_contiguous(request: Request) -> Edited:
    return wrap_argument(request, lambda text, is_atom: f"{text}.contiguous()" if is_atom else f"({text}).contiguous()")


def as_double(text: str) -> str:
    return text.join(AS_DOUBLE)


def pass_as_tensor(request: Request) -> Edited:
    function = definition_of(request)
    parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}
    name = request["argument"]["keyword"]
    # Beside a tensor of no dimensions, the result would become a double.
    assigned = {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
    tensors = set(request["tensors"]) - assigned
    for use in ast.walk(function):
        if not (isinstance(use, ast.Name) and use.id == name):
            continue
        # It must meet a tensor in arithmetic. As a mere number, it might go on into what takes no tensor.
        sum_of_it: ast.AST = use
        while isinstance(parents[sum_of_it], (ast.BinOp, ast.UnaryOp)):
            sum_of_it = parents[sum_of_it]
        others = {node.id for node in ast.walk(sum_of_it) if isinstance(node, ast.Name)} - {name}
        require(bool(others) and others <= tensors)
        require(not any(isinstance(node, (ast.Call, ast.Subscript, ast.Attribute)) for node in ast.walk(sum_of_it)))
        require(not isinstance(parents[sum_of_it], (ast.keyword, ast.Compare)))
    edited = wrap_argument(request, lambda text, _: as_double(text))
    edited.source.add_imports(["torch"])
    return edited


# ---- Settings, optimizers and the compile itself ----


def add_setting(request: Request) -> Edited:
    source = Source(request["callers"][-1])
    lines = request["code"].split("\n")
    new_lines = []
    for line in lines:
        setters = setters_of(source, line)
        for setter in setters:
            source.replace(setter, line)
        if not setters:
            new_lines.append(line)
    source.add_imports(request["imports"])
    if new_lines:
        source.insert_at(source.line_after_imports(), ["", *new_lines])
    return Edited(source, lines)


def setters_of(source: Source, line: str) -> list[ast.stmt]:
    """The program's own statements that would undo this line."""
    wanted = ast.parse(line).body[0]
    statements = [node for node in ast.walk(source.tree) if isinstance(node, (ast.Assign, ast.Expr))]
    if isinstance(wanted, ast.Assign):
        name = "config." + ast.unparse(wanted.targets[0]).split(".config.")[-1]
        return [s for s in statements if isinstance(s, ast.Assign) and ast.unparse(s.targets[0]).endswith(name)]
    function = line.split("(")[0]
    return [s for s in statements if ".set_" in function and ast.unparse(s).startswith(function + "(")]


def make_learning_rate_tensor(request: Request) -> Edited:
    for caller in request["callers"]:
        source = Source(caller)
        optimizers = [call for call in source.calls() if keyword(call, "lr") and is_optimizer(call)]
        if len(optimizers) == 1:
            break
    else:
        raise DeclinedError
    [optimizer] = optimizers
    # These kernels take no rate that is a tensor of doubles on the CPU.
    require(all(keyword(optimizer, name) is None for name in ("foreach", "fused", "capturable")))
    rate = keyword(optimizer, "lr")
    assert rate
    # Groups would share the one tensor, so what changes it in place would change the rate of all.
    changes_in_place = re.search(rb"(?i)schedul|\[.lr.\] *[-+*/]=", source.data)
    require(has_one_group(optimizer) or not changes_in_place)
    source.wrap(rate, *AS_DOUBLE)
    keep_rates_floats_outside(source)
    source.add_imports(["torch"])
    return Edited(source, [f"lr={as_double(source.text(rate))}"], rate.lineno)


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
        elif isinstance(node, ast.Subscript) and type(node.ctx) is ast.Load and is_rate_of_group(source, node):
            source.wrap(node, "float(", ")")
        elif isinstance(node, ast.Call) and last_name(node.func) == "get_last_lr":
            source.wrap(node, "list(map(float, ", "))")


def is_optimizer(call: ast.Call) -> bool:
    names = ["Adam", "AdamW", "Adamax", "Adadelta", "Adagrad", "ASGD", "NAdam", "RAdam", "RMSprop", "SGD"]
    return last_name(call.func) in names


def compile_blocks(request: Request) -> Edited:
    source, site = compile_site(request)
    unpatched = Edited(source, [], site.lineno)
    statement = source.statement_of(site)
    options = [f"{each.arg}={source.text(each.value)}" for each in site.keywords if each.arg]
    # CUDA graphs of single blocks overwrite each other's outputs, and a block may not be traceable as a whole.
    uses_cuda_graphs = re.search(r"""reduce-overhead|max-autotune['"]|cudagraphs['"]: True""", source.text(site))
    has_plain_options = len(options) == len(site.keywords) and len(site.args) <= 1
    if uses_cuda_graphs or not has_plain_options or isinstance(statement, FUNCTIONS) or b"_orig_mod" in source.data:
        return unpatched

    assert isinstance(site.func, ast.Attribute)
    model = site.args[0] if site.args else site.func.value
    replaced: ast.expr | ast.stmt = site
    if isinstance(model, ast.Attribute) and model.attr == "forward":
        if not (isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == ast.unparse(model)):
            return unpatched
        model, replaced = model.value, statement

    helper = source.unused_name("compile_blocks")
    definition = [
        f"def {helper}(model, **options):",
        "    for module in model.modules():",
        f'        if type(module).__name__ == "{request["class_name"]}":',
        "            module.compile(**options)",
        "    return model",
    ]
    setting = [request["setting"]] if request["setting"] else []
    call = f"{helper}({', '.join([source.text(model), *options])})"
    source.insert_at(source.line_after_imports(), [*([""] + setting if setting else []), "", "", *definition, ""])
    source.replace(replaced, call)
    return Edited(source, [*setting, *definition, "", call], site.lineno)


def drop_autotuning(request: Request) -> Edited:
    source, site = compile_site(request)
    mode = keyword(site, "mode")
    cheaper = {"max-autotune": '"reduce-overhead"', "max-autotune-no-cudagraphs": '"default"'}
    if not (isinstance(mode, ast.Constant) and isinstance(mode.value, str) and mode.value in cheaper):
        return Edited(source, [], site.lineno)
    source.replace(mode, cheaper[mode.value])
    return Edited(source, [f"mode={cheaper[mode.value]}"], site.lineno)


EDITS = {
    edit.__name__: edit
    for edit in (
        add_setting,
        mark_arguments,
        make_contiguous,
        pass_as_tensor,
        make_learning_rate_tensor,
        compile_blocks,
        drop_autotuning,
    )
}


def answer_to(request: Request, root: str) -> dict[str, object] | None:
    try:
        return EDITS[request["edit"]](request).answer(root)
    except (DeclinedError, SyntaxError, ValueError, OSError, RecursionError):
        return None


def main(requests_file: str, root: str) -> list[dict[str, object] | None]:
    with open(requests_file, encoding="utf-8") as file:
        return [answer_to(request, root) for request in json.load(file)]
