#include "tests/support/guarded.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/test.h"

guarded guarded_alloc(size_t size, bool guard_front)
{
    const size_t page = sysconf(_SC_PAGESIZE), usable = GF_ROUND_UP(size, page);
    guarded block = {.mapped = usable + 2 * page};
    block.mapping = mmap(NULL, block.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(block.mapping, MAP_FAILED);

    uint8_t *first = (uint8_t *)block.mapping + page;
    if (usable > 0) /* qemu refuses an empty range */
        assert_int_equal(mprotect(first, usable, PROT_READ | PROT_WRITE), 0);
    memset(first, CANARY, usable);
    block.data = guard_front ? first : first + usable - size;
    return block;
}

void guarded_free(guarded *block)
{
    if (block->mapping)
        munmap(block->mapping, block->mapped);
    *block = (guarded){0};
}

gf_view guarded_view(guarded *block, gf_shape shape, gf_rows rows, size_t padding, bool guard_front)
{
    const size_t stride = gf_row_bytes(shape) + padding;
    const int count = rows.bottom - rows.top;
    *block = guarded_alloc(count > 0 ? stride * count - padding : 0, guard_front);
    return (gf_view){shape, rows.top, rows.bottom, block->data, stride};
}

bool padding_intact(const gf_view *view, size_t first)
{
    for (int y = view->top; y < view->bottom - 1; y++)
        for (size_t i = first; i < (size_t)view->stride; i++)
            if (gf_row(view, y)[i] != CANARY)
                return false;
    return true;
}
