/*
 * libheif leaves dav1d at its defaults: a thread for each core, and complaints on standard error.
 * Where libheif is linked to dav1d, the module stands between the two and changes those.
 */
#ifndef GF_IO_HEIF_DAV1D_H
#define GF_IO_HEIF_DAV1D_H

/* For the images that the calling thread decodes from now on. */
void gf_set_dav1d_threads(int threads);

#endif
