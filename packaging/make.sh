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
  tar --create --gzip --owner=0 --group=0 --file "$stage.tar.gz" -C "$out" "${stage##*/}"
}
archive kcache --component server
archive kcache-ui

KCACHE_VERSION=$version KCACHE_STAGE=$stage rattler-build build --quiet --channel conda-forge \
  --recipe "$(dirname "$0")/recipe.yaml" --output-dir "$out/conda" >&2
mv "$out"/conda/linux-64/*.conda "$out"
rm -r "$out"/*/
ls "$out"/*
