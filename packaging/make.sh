#!/bin/bash
# Run by `./dev package`, inside the pkg environment: make.sh CMAKE BUILD
set -euo pipefail
cmake=$1 build=$2 out=$2/package
version=$("$build/bin/kcache" --version | cut -d' ' -f2)
rm -rf "$out"

# archive NAME [INSTALL-OPTION...]
archive() {
  stage=$out/$1-$version-linux-x86_64
  "$cmake" --install "$build" --strip --prefix "$stage" "${@:2}" >&2
  # For a program that has only lib on its RPATH. An archive's prefix is its own, so these get in nothing's way.
  [[ -z ${links_runtime:-} ]] || ln -s kcache/libstdc++.so.6 kcache/libgcc_s.so.1 "$stage/lib"
  tar --create --gzip --owner=0 --group=0 --file "$stage.tar.gz" -C "$out" "${stage##*/}"
}
links_runtime=1 archive kcache --component server
archive kcache-ui

# A conda package has no empty folders, and in the demo one is what a failed compile left.
find "$stage/share/kcache" -type d -empty -name '*_CxxBuild' -exec touch {}/kept \;
KCACHE_VERSION=$version KCACHE_STAGE=$stage rattler-build build --quiet --channel conda-forge \
  --recipe "$(dirname "$0")/recipe.yaml" --output-dir "$out/conda" >&2
install -m 644 "$out"/conda/linux-64/*.conda "$out"
rm -r "${out:?}"/*/
