#include "workflows/batch/checksum.h"

#include <errno.h>
#include <unistd.h>

#include "io/isal.h"

bool gf_read_content(int fd, gf_content *content)
{
    *content = (gf_content){0};
    uint8_t block[128 << 10]; /* stays in one core's cache */
    for (off_t offset = 0;;) {
        const ssize_t size = pread(fd, block, sizeof block, offset);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0)
            return size == 0;
        if (offset == 0)
            content->format = gf_format_of_content(block, GF_MIN(size, GF_SIGNATURE_BYTES));
        content->checksum = gf_crc64(content->checksum, block, size);
        offset += size;
    }
}
