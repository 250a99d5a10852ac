#!/bin/bash
# Make the manual's pictures again. Needs a build, Xvfb, xdotool, xterm, the DejaVu fonts and ImageMagick.
set -euo pipefail
cd "$(dirname "$0")"
[[ ${1:-} == --inside ]] || exec xvfb-run -a -s '-screen 0 1500x900x24' ./make.sh --inside

XDG_CONFIG_HOME=$(mktemp -d)
export XDG_CONFIG_HOME LC_ALL=C.UTF-8
trap 'rm -rf "$XDG_CONFIG_HOME"' EXIT

window=(../../build/bin/kcache-ui --demo)
kernel=triton_per_fused_add_mean_mul_pow_rsqrt_0
"${window[@]}" --screenshot overview.png
"${window[@]}" --select $kernel --screenshot entries.png
"${window[@]}" --select $kernel --view source --theme light --screenshot source.png
"${window[@]}" --view compiles --screenshot compiles.png
for view in problems timeline autotune; do
  "${window[@]}" --view $view --size 1500x640 --screenshot $view.png
done

# A dialog opens only by a key, and stays until the window is closed.
"${window[@]}" --view entries &
xdotool sleep 2 mousemove 700 860 key p sleep 1 mousemove 393 461 sleep 0.3 click 1 sleep 1 mousemove 700 885 sleep 0.5
import -window root prune.png
kill $!

xterm -geometry 150x38+0+0 -fa 'DejaVu Sans Mono' -fs 11 -bg '#15181d' -fg '#d5dae2' -e ../../build/bin/kcache --demo &
sleep 3
import -window "$(xdotool search --onlyvisible --class xterm)" terminal.png
kill $!
