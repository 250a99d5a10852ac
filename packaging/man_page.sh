#!/bin/bash
# Writes the man page from what the program says of itself. Usage: man_page.sh KCACHE OUT
set -euo pipefail
program=$1

verbatim() {
  echo .nf
  sed -e 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/' | cat -s
  echo .fi
}

{
  echo ".TH KCACHE 1 \"\" \"$("$program" --version)\""
  echo .SH NAME
  echo "kcache, kcache\\-ui \\- the inspector and doctor for PyTorch's torch.compile cache"
  echo .SH SYNOPSIS
  "$program" --help | tail -n +4 | verbatim
  echo .SH COMMANDS
  for command in $("$program" --help | sed -n '/^Examples/q; s/^  \([a-z][a-z]*\)  .*/\1/p'); do
    echo ".SS $command"
    "$program" "$command" --help | verbatim
  done
  echo .SH EXIT STATUS
  echo "0 when done; 1 when what was built, probed, checked or verified is at fault; 2 for a wrong call or unreadable input."
  echo .SH SEE ALSO
  echo "The manual, in share/doc/kcache beside this page's share/man."
} >"$2"
