# Bash completion for monitor_cnode. It reads --help, so it fits whichever version is installed.
_monitor_cnode() {
  local program=$1 word=$2 previous=$3 help commands value
  help=$("$program" --help 2>/dev/null)
  commands=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p' <<<"$help")
  if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
  fi
  ((COMP_CWORD == 1)) || commands=
  value=$(awk -v option="$previous" '/^  -/ && $1 == option && /^  [^ ]+ [A-Z:]/ { print $2 }' <<<"$help")
  case $value in
    FILE* | DIR*) COMPREPLY=() ;;
    *'{'*) mapfile -t COMPREPLY < <(compgen -W "$(tr ',}' '  ' <<<"${value#*\{}")" -- "$word") ;;
    *)
      if [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(sed -n 's/^  \(-.,\)\?\(--[a-z-]*\).*/\2/p' <<<"$help")" -- "$word")
      elif [[ -z $value ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word"; compgen -d -- "$word"; compgen -f -X '!*.hml' -- "$word")
      fi
      ;;
  esac
}
complete -o default -o filenames -F _monitor_cnode monitor_cnode
