/* The table of file formats: how each is recognised, what it stores and which code handles it. */
#ifndef GF_IO_FORMAT_H
#define GF_IO_FORMAT_H

#include "io/writer.h"

typedef struct gf_decoder gf_decoder;
typedef struct gf_encoder gf_encoder;

enum {
    GF_STORES_U8 = 1 << GF_U8,
    GF_STORES_U16 = 1 << GF_U16,
    GF_STORES_F32 = 1 << GF_F32,
    GF_STORES_GRAY = 1 << 3,
    GF_STORES_COLOR = 1 << 4,
    GF_STORES_ALPHA = 1 << 5,
};

struct gf_format {
    const char *name;
    const char *title;         /* for messages */
    const char *extensions[4]; /* besides the name */
    const gf_decoder *decoder; /* NULL if we only know its name */
    const gf_encoder *encoder;
    unsigned stores;
    int max_side;      /* 0 for no limit of its own */
    bool direct_only;  /* OpenCV lacks it, or confuses its channels */
    bool holds_frames; /* images that follow one another make a valid file */
    bool rounds;       /* to fewer bits than the rows have */
    bool lossy;        /* it takes a quality */
    bool holds_hdr;    /* it can say that its samples are PQ or HLG */
    bool plain_values; /* programs take its samples as numbers, whatever their colour space */
    bool linear;       /* it holds linear light */
    bool content_only; /* its extension does not promise an image, so batches pass over it */
};

/* A format is known by this many of a file's first bytes, or by all of a shorter file. */
enum { GF_SIGNATURE_BYTES = 16 };

/* From 0; NULL after the last. */
const gf_format *gf_format_at(int index);

const gf_format *gf_format_of_content(const uint8_t *head, size_t size);
const gf_format *gf_format_of_extension(const char *path);
const gf_format *gf_raw_format(void);

const gf_decoder *gf_format_decoder(const gf_format *format, bool prefer_opencv);
const gf_encoder *gf_format_encoder(const gf_format *format, bool prefer_opencv);

#endif
