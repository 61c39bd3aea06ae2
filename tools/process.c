#include "tools/process.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/compiler.h"

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};
static atomic_int caught;

void prepare_streams(void)
{
    /* A file that took a closed stream's number would get what is printed. These still fail. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    /* A closed pipe or a file size limit becomes a failed write, with a message and status 2. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Whole lines, so that the programs of a pipeline do not mix their messages. */
    setvbuf(stderr, NULL, _IOLBF, 0);
}

bool flush_output(void)
{
    static int cause; /* a later flush has nothing left to fail on */
    if ((fflush(stdout) != 0 || ferror(stdout)) && !cause)
        cause = errno ? errno : EIO;
    errno = cause;
    return !cause;
}

static void die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

/* A second Ctrl-C does not wait. */
static void on_signal(int number)
{
    if (atomic_exchange(&caught, number) == SIGINT)
        die_of(number);
}

bool interrupted(void)
{
    return caught != 0;
}

void catch_signals(void)
{
    for (int i = 0; i < GF_COUNT(stopping_signals); i++)
        if (signal(stopping_signals[i], on_signal) == SIG_IGN) /* as under nohup */
            signal(stopping_signals[i], SIG_IGN);
}

void die_if_interrupted(void)
{
    if (caught) {
        flush_output();
        die_of(caught);
    }
}

void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

void allow_many_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    /* Once there are threads, each doubling of the kernel's table stalls them all. */
    const int high = fcntl(STDERR_FILENO, F_DUPFD, 4000);
    if (high >= 0)
        close(high);
}

void ask_for_queues(int count)
{
    char text[16];
    snprintf(text, sizeof text, "%d", count);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", text, 0);
}

void ask_for_few_queues(void)
{
    ask_for_queues(2);
}
