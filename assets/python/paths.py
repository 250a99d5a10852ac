"""Where this Python and its packages are, as NAME=VALUE pairs that each end in a null. Usage: paths.py ANSWER_FILE

Every miss of `kcache run` waits for this, so it imports next to nothing: json and runpy would triple its time.
"""

import importlib.util
import os
import sys
import sysconfig


def main(answer_file: str) -> None:
    facts = {
        "version": sys.version.split()[0],
        "include": sysconfig.get_path("include"),
        "libdir": sysconfig.get_config_var("LIBDIR"),
        "extension_suffix": sysconfig.get_config_var("EXT_SUFFIX"),
    }
    for name in ("torch", "triton", "torch_npu", "catlass_cppgen", "cutlass_library"):
        spec = importlib.util.find_spec(name)
        if spec and spec.origin:
            facts[f"package {name}"] = os.path.dirname(spec.origin)
    with open(answer_file, "wb") as file:
        file.writelines(os.fsencode(f"{name}={value or ''}\0") for name, value in facts.items())


if __name__ == "__main__":
    main(sys.argv[1])
