# Sets `action` to what _arguments should do for some values of the table.
_gpufilter_action() {
    case $1 in
    :files) action=_files ;;
    :directories) action='_files -/' ;;
    :*) action=' ' ;;
    *) action="(${1//:/\\:})" ;;
    esac
}

_gpufilter() {
    local row word name skip action first
    local -a columns flags names owners specs
    for row in ${(M)_gpufilter_table:#*$'\t:flag\t'*}; do flags+=(${${(ps:\t:)row}[2]}); done
    for word in ${words[2,CURRENT-1]}; do
        if [[ -n $skip ]]; then
            skip=
        elif [[ $word == (--?*|-o) ]]; then
            [[ $word == *=* || -n ${flags[(re)$word]} ]] || skip=yes
        elif [[ $word != -* ]]; then
            name=$word
            break
        fi
    done

    owners=(${name:-@})
    for row in $_gpufilter_table; do
        columns=("${(@ps:\t:)row}")
        [[ $columns[2] != name ]] || names+=("$columns[1]:$columns[4]")
        [[ -n ${owners[(re)$columns[1]]} ]] || continue
        _gpufilter_action $columns[3]
        case $columns[2] in
        includes) owners+=(${=columns[3]}) ;;
        first) first=$action ;;
        --*)
            word="[${columns[4]//]/\\]}]"
            [[ $columns[3] == :flag ]] || word="=$word:value:$action"
            specs+=("*$columns[2]$word")
            ;;
        esac
    done
    _arguments -S $specs '!-v' '!-h' '!-0' '!-o:output:_files' \
        '1:command:{_describe command names}' "2:argument:${first:- }" '*:file:_files'
}

# The file is either autoloaded from fpath, or sourced.
if [[ $funcstack[1] == _gpufilter ]]; then
    _gpufilter "$@"
else
    compdef _gpufilter gpufilter
fi
