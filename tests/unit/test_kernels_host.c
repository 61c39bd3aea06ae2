/* Every tuned CPU kernel equals the reference, at every instruction level that this CPU has. */
#include <stdio.h>

#include "tests/support/harness.h"

int main(void)
{
    gf_error err;
    gf_device *devices[GF_ISA_COUNT];
    const int levels = (int)gf_cpu_isa() + 1;
    for (int isa = levels; isa < GF_ISA_COUNT; isa++)
        printf("skipped: this CPU lacks %s\n", gf_isa_names[isa]);
    for (int isa = 0; isa < levels; isa++)
        if (!(devices[isa] = gf_host_open(GF_TIER_CPU, isa, &err)))
            return 1;
    const int failed = check_kernels(devices, levels);
    for (int isa = 0; isa < levels; isa++)
        gf_device_close(devices[isa]);
    return failed;
}
