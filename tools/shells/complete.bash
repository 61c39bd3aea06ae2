# shellcheck shell=bash disable=SC2154 # the table comes first

# _gpufilter_find WHO WHAT sets `values` from the table. WHO is a pattern.
_gpufilter_find() {
    local row
    values=
    for row in "${_gpufilter_table[@]}"; do
        if [[ $row == $1$'\t'"$2"$'\t'* ]]; then
            values=${row#*$'\t'*$'\t'} && values=${values%$'\t'*}
            return
        fi
    done
}

# Sets `values` to what an option takes: the command's own, or else a shared one.
_gpufilter_option() {
    _gpufilter_find "${name:-@}" "$1"
    [[ $values ]] || _gpufilter_find '@*' "$1"
}

# _gpufilter_list PATTERN COLUMN adds a column of the matching rows to `offers`.
_gpufilter_list() {
    local row columns
    for row in "${_gpufilter_table[@]}"; do
        [[ $row == $1* ]] || continue
        IFS=$'\t' read -ra columns <<<"$row"
        offers+=" ${columns[$2]}"
    done
}

_gpufilter() {
    # bash cuts words at = and :, which belong to --subsampling=4:2:0.
    local words=() word glued='' i
    for ((i = 1; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == [=:] && $i -gt 1 || $glued ]]; then words[-1]+=$word; else words+=("$word"); fi
        [[ $word == [=:] ]] && glued=yes || glued=
    done

    local name='' option='' ended='' count=0 values offers='' current=${words[-1]}
    for word in "${words[@]:0:${#words[@]}-1}"; do
        [[ $ended || $word != -o ]] || word=--output
        if [[ $option ]]; then
            option=
        elif [[ ! $ended && $word == -- ]]; then
            ended=yes
        elif [[ ! $ended && ($word == --* || $word == -[vh0]) ]]; then
            _gpufilter_option "$word"
            [[ $word == *=* || $word == -? || $values == :flag ]] || option=$word
        elif [[ $name ]]; then
            count=$((count + 1))
        else
            name=${word//[^a-z0-9-]/}
        fi
    done

    if [[ ! $option && ! $ended && $current == --*=* ]]; then
        option=${current%%=*} current=${current#*=}
    fi
    if [[ $option ]]; then
        _gpufilter_option "$option"
    elif [[ ! $ended && $current == -* ]]; then
        _gpufilter_find "${name:-@}" includes
        for word in $name $values; do _gpufilter_list "$word"$'\t--' 1; done
        values=$offers
    elif [[ ! $name ]]; then
        _gpufilter_list $'*\tname\t' 0
        values=$offers
    elif ((count == 0)); then
        _gpufilter_find "$name" first
    else
        values=:files
    fi

    COMPREPLY=()
    case $values in
    :files) compopt -o default 2>/dev/null ;;
    :directories) compopt -o dirnames 2>/dev/null ;;
    :*) ;;
    *)
        local typed=${current%"${current##*:}"}
        for word in $values; do
            [[ $word != "$current"* ]] || COMPREPLY+=("${word#"$typed"}")
        done
        ;;
    esac
    return 0
}

complete -F _gpufilter gpufilter
