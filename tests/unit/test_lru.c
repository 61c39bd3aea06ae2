/* The bounded cache: what it keeps, and that no thread waits for longer than it must. */
#include <stdatomic.h>
#include <unistd.h>

#include "core/gate.h"
#include "core/lru.h"
#include "core/pool.h"
#include "tests/support/test.h"

static gf_lru lru;
static atomic_int made, live;
static bool (*while_making)(int key, gf_error *err);

static bool make(gf_lru_request *request, void *value, gf_error *err)
{
    made++;
    live++;
    *(int *)value = *(const int *)request->key;
    return !while_making || while_making(*(int *)value, err);
}

static void destroy(void *value)
{
    (void)value;
    live--;
}

static int *acquire(int key, size_t bytes, gf_error *err)
{
    gf_lru_request request = {&key,           .key_size = sizeof key, .value_size = sizeof key,
                              .bytes = bytes, .make = make,           .destroy = destroy};
    return gf_lru_acquire(&lru, &request, err);
}

static bool use(int key, size_t bytes, gf_error *err)
{
    int *value = acquire(key, bytes, err);
    const bool right = value && *value == key;
    gf_lru_release(value);
    return right;
}

static int set_up(void **state)
{
    (void)state;
    gf_lru_init(&lru, 100);
    made = 0;
    while_making = NULL;
    alarm(20); /* a deadlock ends the program */
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    gf_lru_destroy(&lru);
    return live;
}

static void the_least_recently_used_go_first(void **state)
{
    (void)state;
    gf_error err;
    int *held = acquire(-1, 10, &err);
    for (int key = 1; key < 500; key++) {
        assert_ok(use(0, 30, &err) && use(key, 30, &err));
        assert_in_range(live, 3, 4);
    }
    assert_int_equal(made, 501);
    assert_int_equal(*held, -1);
    gf_lru_release(held);

    assert_ok(use(7, 1000, &err) && use(7, 1000, &err)); /* the newest stays, however large */
    assert_int_equal(made, 502);
    assert_int_equal(live, 1);
    for (int key = 0; key < 500; key++)
        assert_ok(use(key, 0, &err));
    assert_in_range(live, 2, 64);
}

static bool refuse(int key, gf_error *err)
{
    return gf_fail(err, "not %d", key);
}

static void a_failure_is_not_kept(void **state)
{
    (void)state;
    gf_error err;
    while_making = refuse;
    assert_fails_with(use(1, 1, &err), "not 1");
    assert_int_equal(live, 0);
    while_making = NULL;
    assert_ok(use(1, 1, &err));
}

static gf_gate other_key_done;

static bool wait_for_other_key(int key, gf_error *err)
{
    (void)err;
    return key != 1 || gf_gate_wait(&other_key_done, 1);
}

/* All items but the last ask for key 1, which is not made until the last has got key 2. */
static bool ask(void *arg, int item, int worker, gf_error *err)
{
    (void)arg, (void)worker;
    if (item < 3)
        return use(1, 1, err);
    while (made == 0)
        usleep(100);
    const bool ok = use(2, 1, err);
    gf_gate_advance(&other_key_done, 1);
    return ok;
}

static void a_value_is_made_once_and_without_the_lock(void **state)
{
    (void)state;
    gf_error err;
    gf_pool *pool = gf_pool_create(4, &err);
    gf_gate_init(&other_key_done);
    while_making = wait_for_other_key;
    assert_ok(pool && gf_pool_run(pool, 4, 4, ask, NULL, &err));
    assert_int_equal(made, 2);
    gf_gate_destroy(&other_key_done);
    gf_pool_destroy(pool);
}

static bool ask_again(int key, gf_error *err)
{
    return made > 1 || use(key, 1, err);
}

/* As when its pool gives it another job's work meanwhile. */
static void a_thread_never_waits_for_itself(void **state)
{
    (void)state;
    gf_error err;
    while_making = ask_again;
    assert_ok(use(1, 1, &err));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_least_recently_used_go_first),
        TEST(a_failure_is_not_kept),
        TEST(a_value_is_made_once_and_without_the_lock),
        TEST(a_thread_never_waits_for_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
