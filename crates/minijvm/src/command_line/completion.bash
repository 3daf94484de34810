# shellcheck shell=bash
_minijvm() {
    local line=${COMP_LINE:0:COMP_POINT}
    local word=${line##* }
    [[ $word == -* ]] || return 0
    mapfile -t COMPREPLY < <(compgen -W '@FLAGS@' -- "$word")
    # Bash replaces only what follows the last ':' or '='.
    local kept=${word%"${word##*[:=]}"}
    COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}
complete -o default -F _minijvm minijvm
