/* The thread pool, and the gate that keeps its items in order. */
#include <stdatomic.h>
#include <unistd.h>

#include "core/gate.h"
#include "core/pool.h"
#include "tests/support/test.h"

enum { ITEMS = 500, THREADS = 6, WORKERS = 4 };

typedef struct tally {
    gf_pool *pool;
    gf_gate gate;
    atomic_int done[ITEMS], in_worker[WORKERS], clashes, inner;
    int order[ITEMS], passed;
    int failing_item;
} tally;

static int set_up(void **state)
{
    gf_error err;
    tally *t = *state = calloc(1, sizeof *t);
    t->pool = gf_pool_create(THREADS, &err);
    t->failing_item = -1;
    gf_gate_init(&t->gate);
    return 0;
}

static int tear_down(void **state)
{
    tally *t = *state;
    gf_gate_destroy(&t->gate);
    gf_pool_destroy(t->pool);
    free(t);
    return 0;
}

static bool pass_in_order(void *arg, int item, int worker, gf_error *err)
{
    tally *t = arg;
    if (worker >= WORKERS || t->in_worker[worker]++ != 0)
        t->clashes++;
    if (item == t->failing_item) {
        gf_gate_cancel(&t->gate);
        return gf_fail(err, "item %d broke", item);
    }
    if (!gf_gate_wait(&t->gate, item))
        return false;
    t->order[t->passed++] = item;
    gf_gate_advance(&t->gate, item + 1);
    t->done[item]++;
    t->in_worker[worker]--;
    return true;
}

static void items_run_once_each_in_private_workers(void **state)
{
    tally *t = *state;
    gf_error err;
    assert_ok(gf_pool_run(t->pool, ITEMS, WORKERS, pass_in_order, t, &err));
    assert_int_equal(t->clashes, 0);
    for (int i = 0; i < ITEMS; i++) {
        assert_int_equal(t->done[i], 1);
        assert_int_equal(t->order[i], i);
    }
}

static void the_cause_is_reported_rather_than_the_cancellations(void **state)
{
    tally *t = *state;
    gf_error err;
    t->failing_item = 100;
    assert_fails_with(gf_pool_run(t->pool, ITEMS, WORKERS, pass_in_order, t, &err),
                      "item 100 broke");
    assert_in_range(t->passed, 0, 100);
}

static bool count_inner(void *arg, int item, int worker, gf_error *err)
{
    (void)item, (void)worker, (void)err;
    ((tally *)arg)->inner++;
    return true;
}

static bool start_inner(void *arg, int item, int worker, gf_error *err)
{
    (void)item, (void)worker;
    return gf_pool_run(((tally *)arg)->pool, 10, THREADS, count_inner, arg, err);
}

static void items_can_start_jobs(void **state)
{
    tally *t = *state;
    gf_error err;
    assert_ok(gf_pool_run(t->pool, ITEMS, THREADS, start_inner, t, &err));
    assert_int_equal(t->inner, 10 * ITEMS);
}

/* Returns only once two threads are in it. */
static bool meet(void *arg, int item, int worker, gf_error *err)
{
    (void)item, (void)worker, (void)err;
    pthread_barrier_wait(arg);
    return true;
}

typedef struct pair {
    gf_pool *pool;
    pthread_barrier_t barrier;
} pair;

static bool helper_posts_a_job(void *arg, int item, int worker, gf_error *err)
{
    pair *p = arg;
    meet(&p->barrier, item, worker, err);
    return worker == 0 || gf_pool_run(p->pool, 2, 2, meet, &p->barrier, err);
}

static void the_caller_helps_with_the_last_items_jobs(void **state)
{
    (void)state;
    gf_error err;
    pair p = {.pool = gf_pool_create(2, &err)};
    pthread_barrier_init(&p.barrier, NULL, 2);
    alarm(60);
    assert_ok(gf_pool_run(p.pool, 2, 2, helper_posts_a_job, &p, &err));
    alarm(0);
    pthread_barrier_destroy(&p.barrier);
    gf_pool_destroy(p.pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(items_run_once_each_in_private_workers, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_cause_is_reported_rather_than_the_cancellations, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(items_can_start_jobs, set_up, tear_down),
        cmocka_unit_test(the_caller_helps_with_the_last_items_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
