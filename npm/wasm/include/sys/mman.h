/* Memory has one size of page. */
enum { MADV_HUGEPAGE, MADV_NOHUGEPAGE };

#define madvise(block, size, advice) ((void)(block), (void)(size), (void)(advice))
