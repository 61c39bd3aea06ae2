# Prints the rows of the table for any of the owners given.
function __gpufilter_rows
    for owner in $argv
        string match -- $owner\t'*' $__gpufilter_table
    end
end

function __gpufilter_offer -a values prefix
    set -l word (commandline -ct | string sub -s (math (string length -- "$prefix") + 1))
    switch "$values"
        case :files
            printf '%s\n' $prefix(__fish_complete_path "$word")
        case :directories
            printf '%s\n' $prefix(__fish_complete_directories "$word")
        case ':*' ''
        case '*'
            printf '%s\n' $prefix(string split -n ' ' -- $values)
    end
end

function __gpufilter_complete
    set -l flags (string match -- '*'\t:flag\t'*' $__gpufilter_table | string split -f2 \t)
    set -l arguments
    set -l option
    set -l ended
    for word in (commandline -opc)[2..-1]
        test "$word" = -o; and not set -q ended[1]; and set word --output
        if set -q option[1]
            set option
        else if set -q ended[1]; or not string match -qr -- '^(--|-[vh0]$)' $word
            set -a arguments $word
        else if test $word = --
            set ended yes
        else if string match -qr -- '^--[^=]+$' $word; and not contains -- $word $flags
            set option $word
        end
    end

    set -l name $arguments[1] @
    set -l rows (__gpufilter_rows $name[1])
    set -l includes (string match -- '*'\tincludes\t'*' $rows | string split -f3 \t)
    set -a rows (__gpufilter_rows (string split -n ' ' -- "$includes"))

    set -l current (commandline -ct)
    set -l prefix ''
    if not set -q option[1]; and not set -q ended[1]; and string match -q -- '--*=*' "$current"
        set option (string split -f1 = -- $current)
        set prefix $option=
    end
    if set -q option[1]
        set -l values (string match -- '*'\t$option\t'*' $rows | string split -f3 \t)
        __gpufilter_offer "$values[1]" $prefix
    else if not set -q ended[1]; and string match -q -- '-*' "$current"
        string replace -fr -- '^[^\t]*\t(--[^\t]*)\t[^\t]*' '$1' $rows
    else if not set -q arguments[1]
        string replace -fr -- '\tname\t[^\t]*' '' $__gpufilter_table
    else if not set -q arguments[2]
        set -l values (string match -- '*'\tfirst\t'*' $rows | string split -f3 \t)
        __gpufilter_offer "$values" ''
    else
        __gpufilter_offer :files ''
    end
end

complete -c gpufilter -f -a '(__gpufilter_complete)'
