"""Makes the patches of fixes. It reads the user's source with Python's own parser, runs none of it and writes nothing.

An edit that cannot be made without doubt about what it does is declined, and its answer is null. One that is for a
trial may leave a doubt that running it removes.
"""

from __future__ import annotations

import json

from . import arguments, blocks, branches, options, rates, settings, source, variables

EDITS = {
    edit.__name__: edit
    for edit in (
        arguments.mark_arguments,
        arguments.make_contiguous,
        arguments.pass_as_tensor,
        blocks.compile_blocks,
        blocks.compile_whole,
        blocks.mark_region,
        branches.trace_branch,
        options.drop_autotuning,
        options.drop_cuda_graphs,
        options.make_dynamic,
        rates.make_learning_rate_tensor,
        settings.add_setting,
        settings.identify_passes,
        variables.keep_in_tensor,
        variables.mark_static,
    )
}


def answer_to(request: source.Request, root: str) -> dict[str, object] | None:
    try:
        return EDITS[request["edit"]](request).answer(root)
    except (source.DeclinedError, SyntaxError, ValueError, OSError, RecursionError):
        return None


def main(question_file: str, root: str) -> list[dict[str, object] | None]:
    with open(question_file, encoding="utf-8") as file:
        question = json.load(file)
    source.rewrites.update(question["rewrites"])
    return [answer_to(request, root) for request in question["requests"]]
