"""Parts of FX graphs."""

from __future__ import annotations

import operator
from collections.abc import Collection

from torch import fx


def is_operation(node: fx.Node) -> bool:
    return str(node.op).startswith("call_")


class Part:
    """Some operations of a graph, as a graph of their own that returns all that they give to the rest."""

    def __init__(self, whole: fx.GraphModule, chosen: Collection[fx.Node]) -> None:
        # An operation with several results stays together with those that pick them.
        picks = {node for node in whole.graph.nodes if node.target is operator.getitem and is_pick(node)}
        sources = {node.args[0] if node in picks else node for node in chosen}
        self.nodes = [node for node in whole.graph.nodes if (node.args[0] if node in picks else node) in sources]
        inside = set(self.nodes)
        given = (source for node in self.nodes for source in node.all_input_nodes if source not in inside)
        self.inputs = list(dict.fromkeys(given))
        self.outputs = [node for node in self.nodes if node.users.keys() - inside]

        graph = fx.Graph()
        copies = {node: graph.placeholder(node.name) for node in self.inputs}
        for node in self.nodes:
            copies[node] = graph.node_copy(node, copies.__getitem__)
            copies[node].meta = {"stack_trace": node.meta.get("stack_trace")}
        graph.output(tuple(copies[node] for node in self.outputs))
        self.module = fx.GraphModule(whole, graph)


def is_pick(node: fx.Node) -> bool:
    source = node.args[0]
    return isinstance(source, fx.Node) and is_operation(source) and is_several(source)


def is_several(node: fx.Node) -> bool:
    return isinstance(node.meta.get("val", node.meta.get("example_value")), (tuple, list))


def neighbourhood(node: fx.Node, reach: int) -> set[fx.Node]:
    near = {node}
    for _ in range(reach):
        near |= {other for each in near for other in (*each.all_input_nodes, *each.users) if is_operation(other)}
    return near
