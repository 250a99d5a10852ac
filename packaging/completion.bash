# shellcheck shell=bash
# Completion for bash. It reads commands, options and their values from --help, so it cannot fall behind.

_kcache() {
  local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local commands earlier help choices command=()
  commands=$("$program" --help | sed -n '/^Examples/q; s/^  \([a-z][a-z]*\)  .*/\1/p')
  for earlier in "${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}"; do
    [[ $earlier == -- ]] && return
    [[ ${#command[@]} == 0 && $'\n'$commands$'\n' == *$'\n'$earlier$'\n'* ]] && command=("$earlier")
  done
  help=$("$program" "${command[@]}" --help | sed '/^Examples/,/^$/d' | tr -s ' \n' ' ')

  if [[ $word == -* ]]; then
    choices=$(grep -oE -- '--[a-z-]+' <<<"$help" | awk '!seen[$0]++')
  elif [[ $previous == --* && $help =~ "$previous NAME"S?\ [^:]*:\ (([a-z-]+,\ )+[a-z-]+) ]]; then
    choices=${BASH_REMATCH[1]//,/}
  elif [[ ${#command[@]} == 0 && ! $help =~ "$previous "[A-Z]{2} ]]; then
    choices=$commands
  fi
  # shellcheck disable=SC2207 # zsh reads this file too, and has no mapfile.
  COMPREPLY=($(compgen -W "${choices:-}" -- "$word"))
}

complete -o default -F _kcache kcache kcache-ui
