/* Settings of the whole process. */
#ifndef GF_TOOLS_PROCESS_H
#define GF_TOOLS_PROCESS_H

#include <stdbool.h>

/* Before any file is opened or anything is printed. */
void prepare_streams(void);

/* False, with the first cause in errno, if any write to standard output has failed. */
bool flush_output(void);

/* From now on, a signal that would stop the process is only noted. */
void catch_signals(void);
bool interrupted(void);

/* Flushes, and dies of the noted signal, so that a shell stops the script that we are in. */
void die_if_interrupted(void);

/* Otherwise each file's buffers go back to the system, and the next pays to fault them in. */
void keep_freed_memory(void);

/* Each of a batch's threads holds three files open, and the usual limit is 1024. */
void allow_many_open_files(void);

/* Before the GPU's driver starts. A number that the user has set stays. */
void ask_for_queues(int count);

/* The driver makes eight by default, which takes longer than one image's work does. */
void ask_for_few_queues(void);

#endif
