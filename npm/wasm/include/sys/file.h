/* Node has no file locks. */
#define flock(fd, operation) ((void)0)
