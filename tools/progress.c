#include "tools/progress.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/clock.h"
#include "tools/text.h"

typedef struct duration {
    char text[32];
} duration;

static duration describe_duration(double seconds)
{
    duration d;
    const int whole = (int)fmin(seconds + 0.5, 1e9);
    if (whole < 60)
        snprintf(d.text, sizeof d.text, "%.*f s", seconds < 10, seconds);
    else if (whole < 3600)
        snprintf(d.text, sizeof d.text, "%d min %d s", whole / 60, whole % 60);
    else
        snprintf(d.text, sizeof d.text, "%d h %d min", whole / 3600, whole / 60 % 60);
    return d;
}

static int terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

progress progress_start(void)
{
    const char *kind = getenv("TERM");
    return (progress){.terminal = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0)};
}

static void draw(const gf_batch_totals *totals, int finished, double seconds)
{
    static const char full[] = "########################", empty[] = "------------------------";
    const double share = fmin(totals->progress, 1);
    const int length = (int)strlen(full), filled = (int)(share * length);
    char line[160];
    snprintf(line, sizeof line, "[%.*s%.*s] %d/%d, %.1f files/s, %s left", filled, full,
             length - filled, empty, finished, finished + totals->files[GF_PLANNED],
             finished / seconds, describe_duration(seconds * (1 - share) / share).text);
    /* A line that wrapped could not be erased. */
    fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, line);
    fflush(stderr);
}

void progress_update(progress *bar, const gf_batch_totals *totals)
{
    static const double INTERVAL = 0.1;
    const int settled =
        totals->files[GF_DONE] + totals->files[GF_SKIPPED] + totals->files[GF_FAILED];
    if (totals->started == 0) {
        bar->behind = settled;
        return;
    }
    const double now = gf_now();
    if (!bar->terminal || (bar->visible && now - bar->drawn < INTERVAL))
        return;
    draw(totals, settled - bar->behind, now - totals->started);
    bar->visible = true;
    bar->drawn = now;
}

void progress_clear(progress *bar)
{
    if (bar->visible) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    bar->visible = false;
}

void print_summary(const gf_batch_totals *totals, bool dry_run, double seconds)
{
    const int *files = totals->files;
    char rest[48] = "";
    if (!dry_run && files[GF_PLANNED] > 0)
        snprintf(rest, sizeof rest, "; stopped with %d to do", files[GF_PLANNED]);
    say("%d %s, %d skipped, %d ignored, %d failed in %s%s", files[dry_run ? GF_PLANNED : GF_DONE],
        dry_run ? "planned" : "done", files[GF_SKIPPED], files[GF_IGNORED], files[GF_FAILED],
        describe_duration(seconds).text, rest);
}
