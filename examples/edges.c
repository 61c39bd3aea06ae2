/* Loads a picture, finds its edges and saves them: edges IN OUT */
#include <stdio.h>

#include <gpufilter.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: edges IN OUT\n", stderr);
        return 2;
    }
    gf_failure why;
    gf_image picture = {.size = sizeof picture}, edges = {.size = sizeof edges};
    gf_context *context = gf_context_create(NULL, &why);
    gf_chain *chain = context ? gf_chain_create(context, "gray | sobel", &why) : NULL;

    const bool ok = chain && gf_image_load(context, argv[1], &picture, NULL, &why) &&
                    gf_chain_run(chain, &picture, &edges, &why) &&
                    gf_image_save(context, argv[2], &edges, NULL, &why);
    if (!ok)
        fprintf(stderr, "edges: %s\n", why.message);

    gf_image_release(&edges);
    gf_image_release(&picture);
    gf_chain_destroy(chain);
    gf_context_destroy(context);
    return ok ? 0 : 2;
}
