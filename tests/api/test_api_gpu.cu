// libgpufilter.so on a real GPU, called by a program with a CUDA runtime and streams of its own.
#include <atomic>
#include <stdio.h>
#include <unistd.h>

#include <cuda_runtime.h>

#include "device/device.h"
#include "tests/api/tensors.h"
extern "C" {
#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/test.h"
}

namespace
{

gf_context *context;
cudaStream_t stream;

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

// The contents arrive late, so a library that did not follow the stream would read zeros.
void *lend(const void *bytes, size_t size)
{
    void *block, *waiting;
    assert_cuda(cudaMalloc(&block, size));
    assert_cuda(cudaMallocAsync(&waiting, size, stream));
    assert_cuda(cudaMemsetAsync(block, 0, size, stream));
    assert_cuda(cudaMemcpyAsync(waiting, bytes, size, cudaMemcpyDefault, stream));
    assert_cuda(cudaLaunchHostFunc(
        stream, [](void *) { usleep(2000); }, nullptr));
    assert_cuda(cudaMemcpyAsync(block, waiting, size, cudaMemcpyDefault, stream));
    assert_cuda(cudaFreeAsync(waiting, stream));
    return block;
}

void reclaim(void *block, void *bytes, size_t size)
{
    assert_cuda(cudaMemcpy(bytes, block, size, cudaMemcpyDefault));
    assert_cuda(cudaFree(block));
}

void finish()
{
    assert_cuda(cudaStreamSynchronize(stream));
}

void check_on_stream(cudaStream_t chosen, int rounds, int scale = 1)
{
    stream = chosen;
    const foreign_memory foreign = {lend, reclaim, stream, finish};
    check_chains(context, &foreign, rounds, scale);
    check_queued_operations(context, &foreign, GF_DIV_UP(rounds, 4));
    check_files_and_comparisons(context, &foreign, 4 * rounds);
}

void device_memory_follows_the_callers_stream(void **)
{
    cudaStream_t own;
    assert_cuda(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
    check_on_stream(own, test_rounds(12));
    check_on_stream(own, 1, 2 * test_rounds(12)); // several bands, if there are several rounds
    assert_cuda(cudaStreamDestroy(own));
}

void the_default_streams_serve_too(void **)
{
    check_on_stream(nullptr, 1);
    check_on_stream(cudaStreamPerThread, 1);
}

// The stream is held up until the call has returned, or else for ten seconds.
void queued_calls_return_before_their_stream_runs(void **)
{
    static std::atomic<bool> returned, gave_up;
    const auto hold = [](void *) {
        for (int i = 0; i < 10000 && !returned; i++)
            usleep(1000);
        gave_up = !returned;
    };
    gf_failure why;
    gf_chain *chain = gf_chain_create(context, "gaussian --sigma 3 | invert", &why);
    gf_image image = {sizeof image, nullptr, 0, 640, 480, GF_LAYOUT_RGB, 8, GF_MEMORY_CUDA, 0, 0};
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    assert_cuda(cudaMalloc(&image.data, 640 * 480 * 3));
    assert_cuda(cudaMemsetAsync(image.data, 55, 640 * 480 * 3, stream));
    image.stream = stream;
    assert_true(gf_chain_enqueue(chain, &image, &image, &why)); // loading a kernel may wait
    assert_cuda(cudaLaunchHostFunc(stream, hold, nullptr));
    assert_true(gf_chain_enqueue(chain, &image, &image, &why));
    returned = true;
    finish();
    uint8_t first;
    reclaim(image.data, &first, 1);
    assert_true(!gave_up && first == 55);
    assert_cuda(cudaStreamDestroy(stream));
    gf_chain_destroy(chain);
}

// Only the GPU's PNG encoder has other bytes than the CPU's, which shows that it did the work.
void files_are_coded_on_the_gpu(void **)
{
    gf_failure why;
    gf_error err;
    rng r = {test_seed()};
    gf_view picture = random_image(&r, {1280, 1024, GF_RGB, GF_U8}, TEXTURE_SMOOTH), expected;
    assert_ok(write_image("in.jpg", &picture, default_writing, 1000, &err) &&
              read_image("in.jpg", {}, &expected, &err) &&
              write_image("cpu.png", &expected, default_writing, 1000, &err) &&
              write_image("cpu.jpg", &expected, default_writing, 1000, &err));
    gf_image image = {sizeof image, nullptr, 0, 1280, 1024, GF_LAYOUT_RGB, 8, GF_MEMORY_CUDA, 0, 0};
    assert_cuda(cudaMalloc(&image.data, 1280 * 1024 * 3));
    assert_true(gf_image_load(context, "in.jpg", &image, nullptr, &why) &&
                gf_image_save(context, "gpu.png", &image, nullptr, &why) &&
                gf_image_save(context, "gpu.jpg", &image, nullptr, &why));
    assert_reads_as("gpu.png", {}, &expected);
    assert_false(same_bytes("cpu.png", "gpu.png"));
    assert_true(same_bytes("cpu.jpg", "gpu.jpg"));
    assert_cuda(cudaFree(image.data));
    gf_image_free(&expected);
    gf_image_free(&picture);
}

void managed_memory_is_taken_and_host_memory_refused(void **)
{
    gf_failure why;
    gf_chain *chain = gf_chain_create(context, "invert", &why);
    uint8_t host = 55, *managed;
    gf_image image = {sizeof image, &host, 0, 1, 1, GF_LAYOUT_GRAY, 8, GF_MEMORY_CUDA, 0, 0};
    assert_false(gf_chain_run(chain, &image, &image, &why));
    assert_string_equal(why.message, "the input: its data is not in the memory of cuda:0");

    assert_cuda(cudaMallocManaged(&managed, 1));
    *managed = 55;
    image.data = managed;
    assert_true(gf_chain_run(chain, &image, &image, &why));
    assert_int_equal(*managed, 200);
    assert_cuda(cudaFree(managed));
    gf_chain_destroy(chain);
}

void tensors_equal_the_reference(void **)
{
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const foreign_memory foreign = {lend, reclaim, stream, finish};
    const auto fetch = [](void *bytes, const void *block, size_t size) {
        assert_cuda(cudaMemcpy(bytes, block, size, cudaMemcpyDefault));
    };
    check_tensors(context, &foreign, fetch, 6 * test_rounds(12));
    assert_cuda(cudaStreamDestroy(stream));
}

// The driver would grow it for every thread that the GPU can hold, outside the memory budget.
void no_kernel_has_outgrown_the_default_stack(void **)
{
    size_t bytes;
    assert_cuda(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
    assert_in_range(bytes, 0, 1024);
}

} // namespace

int main()
{
    gf_failure why;
    const gf_context_options options = {sizeof options, "cuda", 0, 0};
    if (!(context = gf_context_create(&options, &why))) {
        printf("%s: %s\n", gf_cuda_present() || gpu_is_required() ? "failed" : "skipped",
               why.message);
        return gf_cuda_present() || gpu_is_required() ? EXIT_FAILURE : EXIT_SKIPPED;
    }
    const CMUnitTest tests[] = {
        cmocka_unit_test(device_memory_follows_the_callers_stream),
        cmocka_unit_test(the_default_streams_serve_too),
        cmocka_unit_test(queued_calls_return_before_their_stream_runs),
        cmocka_unit_test(files_are_coded_on_the_gpu),
        cmocka_unit_test(managed_memory_is_taken_and_host_memory_refused),
        cmocka_unit_test(tensors_equal_the_reference),
        cmocka_unit_test(no_kernel_has_outgrown_the_default_stack),
    };
    const int failed =
        cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
    gf_context_destroy(context);
    return failed;
}
