# Bash completion for culprit. The commands and flags come from --help, so they are never out of date.
# shellcheck shell=bash

_culprit() {
  local program=$1 word=$2 previous=$3 command='' commands help i
  commands=$("$program" --help 2>/dev/null | sed -n '/^Subcommands:/I,$s/^  \([a-z]\+\) .*/\1/p')
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    [ "${COMP_WORDS[i]}" != -- ] || return 0 # another program's command line
    if [ -z "$command" ] && grep -qxF -- "${COMP_WORDS[i]}" <<<"$commands"; then
      command=${COMP_WORDS[i]}
    fi
  done
  help=$("$program" ${command:+"$command"} --help 2>/dev/null)
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$(grep -oE -- '--[a-z][a-z-]*' <<<"$help" | sort -u)" -- "$word")
  elif [ -z "$command" ] && [[ $previous != --* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
  fi
}

complete -o default -F _culprit culprit
