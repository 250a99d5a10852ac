# Completion for fish. It reads commands and options from --help, so it cannot fall behind.

function __kcache_commands
    kcache --help | string replace -rf '^  ([a-z]+)  +(.*)' '$1\t$2'
end

function __kcache_options
    set -l known (__kcache_commands | string split -f1 \t)
    set -l command
    for word in (commandline -opc)
        contains -- $word $known; and set command $word; and break
    end
    begin; kcache $command --help; kcache --help; end | string replace -rf '^  (?:-\w,)? +(--[a-z-]+)(?: [A-Z]\S*)* *(.*)' '$1\t$2'
end

for program in kcache kcache-ui
    complete -c $program -n 'not __fish_seen_subcommand_from (__kcache_commands | string split -f1 \t)' -a '(__kcache_commands)'
    complete -c $program -n 'string match -q -- "-*" (commandline -ct)' -a '(__kcache_options)'
end
