/* Only `diff`, `regress` and `help` are here. The other commands keep their names, for the list. */
#include "tools/command.h"

#define ABSENT(id)                                                                                 \
    const command id##_command = {                                                                 \
        .name = #id, .arguments = "", .summary = "Needs the native program"}

ABSENT(batch);
ABSENT(completions);
ABSENT(devices);
ABSENT(info);
ABSENT(join);
ABSENT(manual);
ABSENT(montage);
ABSENT(operation);
ABSENT(run);
ABSENT(split);
ABSENT(stats);
ABSENT(tee);
ABSENT(verify);

bool __real_find_command(invocation *call, const char *name, gf_error *err);

bool __wrap_find_command(invocation *call, const char *name, gf_error *err)
{
    return (__real_find_command(call, name, err) && call->command->run) ||
           gf_fail(err, "%.100s: the WebAssembly build runs only diff or regress", name);
}
