/* Generated kernels and their cache, as far as they go without a GPU. */
#include <stdio.h>
#include <unistd.h>

#include "filters/expr/compile.h"
#include "tests/support/files.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

static const char *const ENTRIES = "cache/gpufilter/kernel-*";

static int use_scratch_cache(void **state)
{
    char directory[1024], path[1100];
    if (enter_scratch_directory(state) != 0 || !getcwd(directory, sizeof directory))
        return -1;
    snprintf(path, sizeof path, "%s/cache", directory);
    return setenv("XDG_CACHE_HOME", path, 1) || unsetenv("GPUFILTER_NVRTC");
}

static gf_buffer bytes_of(const char *text)
{
    return (gf_buffer){(uint8_t *)text, strlen(text), 0};
}

static bool cached_as(const gf_buffer *key, const gf_buffer *value)
{
    gf_buffer found = {0};
    const bool hit = gf_cache_fetch(key, &found);
    if (hit)
        assert_true(found.size == value->size && memcmp(found.data, value->data, found.size) == 0);
    gf_buffer_free(&found);
    return hit;
}

static void damaged_entries_are_misses(void **state)
{
    (void)state;
    const gf_buffer key = bytes_of("the key"), value = bytes_of("some machine code");
    assert_false(cached_as(&key, &value));
    gf_cache_store(&key, &value);
    assert_true(cached_as(&key, &value));

    glob_t files;
    assert_true(glob(ENTRIES, 0, NULL, &files) == 0 && files.gl_pathc == 1);
    gf_buffer entry = load_bytes(files.gl_pathv[0]);
    for (size_t i = 0; i < entry.size; i++) {
        save_bytes(files.gl_pathv[0], entry.data, i);
        assert_false(cached_as(&key, &value));
        entry.data[i] ^= 4;
        save_bytes(files.gl_pathv[0], entry.data, entry.size);
        assert_false(cached_as(&key, &value));
        entry.data[i] ^= 4;
    }
    gf_cache_store(&key, &value);
    assert_true(cached_as(&key, &value));
    gf_buffer_free(&entry);
    globfree(&files);
}

static void the_cache_is_bounded_and_never_confuses_keys(void **state)
{
    (void)state;
    int hits = 0;
    for (int i = 0; i < 2000; i++) {
        char text[16];
        snprintf(text, sizeof text, "key %d", i % 1000);
        const gf_buffer key = bytes_of(text);
        if (i < 1000)
            gf_cache_store(&key, &key);
        else
            hits += cached_as(&key, &key);
    }
    assert_in_range(hits, 128, 256);
}

static trial planned(const char *text, gf_shape shape)
{
    trial t;
    assert_true(trial_plan(&t, &(rng){1}, text, shape));
    return t;
}

static gf_buffer source_of(const char *text)
{
    gf_error err;
    gf_buffer source = {0};
    trial t = planned(text, (gf_shape){9, 9, GF_RGB, GF_U8});
    assert_ok(gf_kernel_source(t.plan.steps, &source, &err));
    trial_free(&t);
    return source;
}

static void source_comes_from_the_tree(void **state)
{
    (void)state;
    gf_buffer a = source_of("expr --formula 'v * 12345.678'");
    gf_buffer b = source_of("expr --formula '((+v))*(1.2345678e4 + 0)'");
    assert_string_equal(a.data, b.data);
    assert_null(strstr((char *)a.data, "12345.678"));
    gf_buffer_free(&a);
    gf_buffer_free(&b);
}

static bool gets_code(const char *text, int side, gf_gpu_target target)
{
    gf_buffer code = {0};
    trial t = planned(text, (gf_shape){side, side, GF_RGB, GF_U8});
    const bool ok = gf_machine_code(t.plan.steps, target, &code);
    assert_true(!ok || memcmp(code.data, "\177ELF", 4) == 0);
    gf_buffer_free(&code);
    trial_free(&t);
    return ok;
}

static const char *const CHAIN = "expr --formula 'sin(v) % g + noise(x, y)^b'";

static void a_missing_compiler_is_no_error(void **state)
{
    (void)state;
    assert_false(gets_code(CHAIN, 30000, (gf_gpu_target){90, 20, 999}));
}

static int installed_nvrtc(void)
{
    gf_error err;
    gf_buffer code = {0};
    int major = 20;
    while (major >= 12 &&
           !gf_nvrtc_compile(major, "", (const char *[]){"-arch=sm_90", NULL}, &code, &err))
        major--;
    gf_buffer_free(&code);
    if (major < 12)
        skip();
    return major;
}

static void jobs_are_compiled_when_it_pays(void **state)
{
    (void)state;
    const gf_gpu_target gpu = {90, 20, installed_nvrtc()}, other = {80, 20, gpu.cuda_major};
    assert_false(gets_code(CHAIN, 8000, gpu));
    assert_true(gets_code(CHAIN, 30000, gpu));
    assert_true(gets_code(CHAIN, 8000, gpu)); /* from the cache */
    assert_false(gets_code(CHAIN, 8000, other));
    assert_false(gets_code(CHAIN, 100, gpu));
    setenv("GPUFILTER_NVRTC", "never", 1);
    assert_false(gets_code(CHAIN, 30000, gpu));
    setenv("GPUFILTER_NVRTC", "always", 1);
    assert_true(gets_code("field x --size 1x1", 1, gpu));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_entries_are_misses),
        cmocka_unit_test(the_cache_is_bounded_and_never_confuses_keys),
        cmocka_unit_test(source_comes_from_the_tree),
        cmocka_unit_test(a_missing_compiler_is_no_error),
        cmocka_unit_test(jobs_are_compiled_when_it_pays),
    };
    return cmocka_run_group_tests(tests, use_scratch_cache, leave_scratch_directory);
}
