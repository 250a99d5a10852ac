# The conda package holds what `./dev install` does. Its libraries are private, so it asks nothing of an environment's.
package:
  name: kcache
  version: ${{ env.get("KCACHE_VERSION") }}

build:
  script: cp -a "${{ env.get("KCACHE_STAGE") }}"/. "$PREFIX"
  dynamic_linking:
    binary_relocation: false
    missing_dso_allowlist: ["**"]

requirements:
  run:
    - __glibc >=2.28

about:
  summary: The inspector and doctor for PyTorch's torch.compile cache
  license: MIT
