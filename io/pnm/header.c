#include "io/pnm/header.h"

#include <inttypes.h>
#include <string.h>

enum { WORD_SIZE = 64, MAX_DIGITS = 18 };

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Stops before the line's end. */
static bool skip_line(gf_input *in, gf_error *err)
{
    for (; gf_input_need(in, 1, err); gf_input_skip(in, 1))
        if (*in->next == '\n' || *in->next == '\r')
            return true;
    return false;
}

bool gf_pnm_skip_blanks(gf_input *in, gf_error *err)
{
    for (; gf_input_need(in, 1, err); gf_input_skip(in, 1)) {
        if (*in->next == '#' && !skip_line(in, err))
            return false;
        if (!is_space(*in->next))
            return true;
    }
    return false;
}

static bool read_word(gf_input *in, char word[static WORD_SIZE], gf_error *err)
{
    if (!gf_pnm_skip_blanks(in, err))
        return false;
    for (int length = 0; length < WORD_SIZE; length++) {
        if (!gf_input_fill(in, 1, err))
            return false;
        if (!in->available || is_space(*in->next) || *in->next == '#') {
            word[length] = '\0';
            return true;
        }
        word[length] = *in->next ? (char)*in->next : '?';
        gf_input_skip(in, 1);
    }
    return gf_fail(err, "damaged PNM: a word is too long");
}

bool gf_pnm_read_number(gf_input *in, int64_t *number, gf_error *err)
{
    char word[WORD_SIZE];
    if (!read_word(in, word, err))
        return false;
    const size_t digits = strspn(word, "0123456789");
    if (word[digits] || digits > MAX_DIGITS)
        return gf_fail(err, "damaged PNM: a number was expected");
    *number = strtoll(word, NULL, 10);
    return true;
}

static bool read_pam_fields(gf_input *in, gf_pnm_header *header, gf_error *err)
{
    for (char key[WORD_SIZE], type[WORD_SIZE]; read_word(in, key, err);) {
        int64_t *field = strcmp(key, "WIDTH") == 0    ? &header->width
                         : strcmp(key, "HEIGHT") == 0 ? &header->height
                         : strcmp(key, "DEPTH") == 0  ? &header->channels
                         : strcmp(key, "MAXVAL") == 0 ? &header->maxval
                                                      : NULL;
        if (field) {
            if (!gf_pnm_read_number(in, field, err))
                return false;
        } else if (strcmp(key, "TUPLTYPE") == 0) {
            if (!read_word(in, type, err) || !skip_line(in, err))
                return false;
            if (strncmp(type, "CMY", 3) == 0)
                return gf_fail(err, "CMYK PAM files cannot be read");
        } else if (strcmp(key, "ENDHDR") == 0) {
            return skip_line(in, err);
        } else {
            return gf_fail(err, "damaged PAM: unknown header line");
        }
    }
    return false;
}

/* Only the sign of PFM's scale matters: it gives the byte order. */
static bool read_scale(gf_input *in, gf_pnm_header *header, gf_error *err)
{
    char word[WORD_SIZE];
    if (!read_word(in, word, err))
        return false;
    header->big_endian = word[0] != '-';
    return (strpbrk(word, "123456789") && !word[strspn(word, "0123456789+-.eE")]) ||
           gf_fail(err, "damaged PFM: the scale must be a number other than 0");
}

static bool read_fields(gf_input *in, char kind, gf_pnm_header *header, gf_error *err)
{
    if (kind == '7')
        return read_pam_fields(in, header, err);
    header->channels = strchr("36F", kind) ? 3 : 1;
    header->maxval = 1;
    if (!gf_pnm_read_number(in, &header->width, err) ||
        !gf_pnm_read_number(in, &header->height, err))
        return false;
    if (header->coding == GF_PNM_FLOAT)
        return read_scale(in, header, err);
    return strchr("14", kind) || gf_pnm_read_number(in, &header->maxval, err);
}

bool gf_pnm_read_header(gf_input *in, gf_pnm_header *header, gf_error *err)
{
    char magic[2];
    if (!gf_input_read(in, magic, sizeof magic, err) || !gf_input_fill(in, 2, err))
        return false;
    const char kind = magic[1];
    const bool crlf = in->available >= 2 && memcmp(in->next, "\r\n", 2) == 0;
    *header = (gf_pnm_header){.big_endian = true};
    header->coding = kind == '1'   ? GF_PNM_TEXT_BITS
                     : kind <= '3' ? GF_PNM_TEXT
                     : kind == '4' ? GF_PNM_BITS
                     : kind <= '7' ? GF_PNM_BINARY
                                   : GF_PNM_FLOAT;
    if (!read_fields(in, kind, header, err))
        return false;
    if (header->maxval < 1 || header->maxval > UINT16_MAX)
        return gf_fail(err, "damaged PNM: maxval %" PRId64 " is not 1 to 65535", header->maxval);
    if (header->channels < 1 || header->channels > 4)
        return gf_fail(err, "PAM files of %" PRId64 " channels cannot be read", header->channels);

    /* Exactly one blank ends the header, since the first sample may look like another. */
    if (!gf_input_need(in, 1, err) || (*in->next == '#' && !skip_line(in, err)))
        return false;
    header->crlf = crlf && *in->next == '\r';
    gf_input_skip(in, 1);
    return true;
}
