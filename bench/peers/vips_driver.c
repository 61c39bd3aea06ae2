/* The two commands of the `vips` program that bench/files.py uses, for a libvips without it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* That libvips comes without headers too. */
typedef struct VipsImage VipsImage;
int vips_init(const char *program);
const char *vips_version_string(void);
const char *vips_error_buffer(void);
VipsImage *vips_image_new_from_file(const char *name, ...);
int vips_image_write_to_file(VipsImage *image, const char *name, ...);
int vips_sobel(VipsImage *in, VipsImage **out, ...);
int vips_thumbnail(const char *name, VipsImage **out, int width, ...);

static int sobel(const char *name, VipsImage **out)
{
    VipsImage *in = vips_image_new_from_file(name, NULL);
    return !in || vips_sobel(in, out, NULL);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return printf("vips-%s\n", vips_version_string()) < 0;
    if (argc < 2 || argc != (strcmp(argv[1], "sobel") == 0 ? 4 : 5)) {
        fprintf(stderr, "usage: vips sobel IN OUT | thumbnail IN OUT SIZE | --version\n");
        return 2;
    }
    VipsImage *out = NULL;
    if (vips_init(argv[0]) ||
        (argc == 4 ? sobel(argv[2], &out) : vips_thumbnail(argv[2], &out, atoi(argv[4]), NULL)) ||
        vips_image_write_to_file(out, argv[3], NULL)) {
        fputs(vips_error_buffer(), stderr);
        return 1;
    }
    return 0;
}
