/* The chain parser and every operation's planning, and the CPU against the reference. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/formulas.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    gf_error err;
    bool accepted;
    require(!text || try_chain(text, &accepted, &err), &err);
    free(text);
    return 0;
}
