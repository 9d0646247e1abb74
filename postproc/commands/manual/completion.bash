# Bash completion for headroom. It reads the command's own --help, so it knows what that knows.

# _headroom_listed HEADING: the first word of each line below a heading of the help on stdin.
_headroom_listed() { sed -n "/^$1:/,/^\$/s/^  \([a-z][a-z_-]*\).*/\1/p"; }

# The names in the help of --format, each of which stands before a comma or the default.
_headroom_formats() { grep -e --format= | grep -oP '\w+(?=, | \(default)(?=.*default)'; }

# Where the command to be profiled starts among COMP_WORDS, if the cursor has reached it.
_headroom_command_start() {
    local i
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} != -- ]] || { echo $((i + 1)) && return; }
    done
}

_headroom() {
    local program=${1/#\~/$HOME} word=$2 option=$3 help choices start
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        choices="$("$program" --help 2>/dev/null | _headroom_listed Commands) --help --version"
        mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
        return
    fi
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    start=$(_headroom_command_start)
    if [[ -n $start ]]; then
        if [[ $help == *"[--] COMMAND"* && $word != */* ]] && ((COMP_CWORD == start)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return
    fi

    # Bash splits --view=loops into three words.
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=
    case $option in
    --view) choices=$(_headroom_listed Views <<<"$help") ;;
    -f | --format) choices=$(_headroom_formats <<<"$help") ;;
    --sort) choices="hits name" ;;
    --try) choices="all $(sed -n 's/^\([[:alnum:]][^ ]*\) .*/\1/p' \
        "$(dirname "$(realpath "$(command -v "$program")")")/../share/headroom/candidates.txt")" ;;
    --launcher) choices="srun mpirun none" ;;
    *)
        # With no reply, bash offers files.
        [[ $word == -* ]] || return 0
        choices=$(sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -o default -F _headroom headroom
