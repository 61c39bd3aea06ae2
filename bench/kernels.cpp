// Times kernels on images already in a device's memory. bench/kernels.py drives it.
//
// Usage: bench_kernels SIDE THREADS. Each line of standard input is "DEVICE INPUT CHAIN". DEVICE is
// cpu; cuda, for the kernels alone; task, for all that the engine does on a GPU; or the name and
// size of a rival such as "box:2" or "copy:0". INPUT, and a second input, is a layout for noise,
// with "16" or "32" after it for those depths; or "discs". The answer is a line of seconds and
// bytes moved.
#include <cstdio>
#include <iostream>
#include <map>

#include "bench/timing.h"
#include "core/clock.h"
#include "device/buffer_cache.h"
#include "engine/chain/chain.h"
#include "engine/exec/bind.h"
#include "engine/exec/pass.h"
#include "engine/exec/render.h"
#include "filters/point/point.h"
#include "tests/support/random.h"

namespace
{

gf_error err;

void require(bool ok)
{
    if (!ok) {
        std::cerr << "bench_kernels: " << err.text << "\n";
        std::exit(2);
    }
}

double bytes_of(gf_shape shape)
{
    return double(gf_row_bytes(shape)) * shape.height;
}

// As in kernels.py: one in each square of 64 pixels, of which the largest touch their neighbours.
void draw_discs(const gf_view &image)
{
    for (int y = 0; y < image.shape.height; y++) {
        for (int x = 0; x < image.shape.width; x++) {
            const int u = x % 64 - 32, v = y % 64 - 32,
                      radius = 8 + (x / 64 * 7 + y / 64 * 13) % 32;
            gf_row(&image, y)[x] = u * u + v * v < radius * radius ? 200 : 0;
        }
    }
}

// Two floats from 0.5 to 1.
uint64_t as_floats(uint64_t bits)
{
    return (bits & 0x007FFFFF007FFFFF) | 0x3F0000003F000000;
}

class Bench
{
  public:
    Bench(int image_side, int threads) : side(image_side)
    {
        require(gf_context_open(&context, threads, &err));
    }

    void answer(const std::string &device, const std::string &layout, const std::string &text)
    {
        gf_chain chain;
        require(gf_chain_parse(&chain, text.c_str(), &err));
        for (int i = 0; i < chain.count; i++)
            if (const char *second = gf_second_input_path(&chain.operations[i]))
                chain.operations[i].second = image_named(second);
        const gf_view input = gf_chain_generates(&chain) ? gf_view{} : image_named(layout);
        gf_plan plan = gf_plan_start(input.shape);
        plan.float_file = true;
        require(gf_chain_plan(&chain, &plan, &err) && gf_plan_fuse(&plan, &err));

        const double seconds = device == "cpu"    ? on_cpu(plan, input)
                               : device == "task" ? as_gpu_task(plan, input)
                                                  : on_gpu(plan, input, device);
        std::printf("%g %.0f\n", seconds, bytes_moved(plan, chain.operations[0].op));
        std::fflush(stdout);
        gf_plan_free(&plan);
        for (int i = 0; i < chain.count; i++)
            chain.operations[i].second = {};
        gf_chain_free(&chain);
    }

  private:
    int side;
    gf_context context{};
    gf_device *gpu = nullptr;
    gf_times ignored{};
    std::map<std::string, gf_view> images;
    std::map<const uint8_t *, gf_view> uploads;

    // What an ideal single pass would read and write. A crop reads only what it keeps.
    static double bytes_moved(const gf_plan &plan, const gf_op *first)
    {
        const gf_shape read = first == gf_find_op("crop") ? plan.steps[0].out : plan.steps[0].in;
        double bytes = bytes_of(read) + bytes_of(plan.shape);
        for (int i = 0; i < plan.count; i++)
            bytes += plan.steps[i].with ? bytes_of(plan.steps[i].with_shape) : 0;
        return bytes;
    }

    const gf_view &image_named(const std::string &name)
    {
        gf_view &image = images[name];
        if (image.data)
            return image;
        const std::string layout = name.substr(0, name.find_first_of("13"));
        const gf_depth depth = name == layout ? GF_U8 : name == layout + "16" ? GF_U16 : GF_F32;
        int index = GF_LAYOUT_COUNT - 1;
        while (index > GF_GRAY && layout != gf_layout_names[index])
            index--;
        require(gf_image_alloc(&image, {side, side, gf_layout(index), depth}, &err));
        rng random = {images.size()};
        for (auto *word = reinterpret_cast<uint64_t *>(image.data);
             word < reinterpret_cast<uint64_t *>(gf_row(&image, side)); word++)
            *word = depth == GF_F32 ? as_floats(random_bits(&random)) : random_bits(&random);
        if (name == "discs")
            draw_discs(image);
        return image;
    }

    double time_task(gf_device *device, gf_plan &plan, const gf_view &input)
    {
        gf_view output;
        require(gf_device_image_alloc(device, &output, plan.shape, &err));
        const auto timed = [&](int runs) {
            const double start = gf_now();
            while (runs--)
                require(gf_render(&context, device, &plan, {nullptr, input, device->remote},
                                  {nullptr, output, device->remote}, &ignored, &err));
            return gf_now() - start;
        };
        const double seconds = median_seconds(timed, 0);
        gf_device_image_free(device, &output);
        return seconds;
    }

    double on_cpu(gf_plan &plan, const gf_view &input)
    {
        return time_task(context.cpu, plan, input);
    }

    // As in a session, buffers are kept from one task to the next.
    void open_gpu()
    {
        require(gpu || (gpu = gf_buffer_cache_open(gf_cuda_open(0, &err), &err)));
    }

    double as_gpu_task(gf_plan &plan, const gf_view &input)
    {
        open_gpu();
        return time_task(gpu, plan, uploaded(input));
    }

    const gf_view &uploaded(const gf_view &image)
    {
        gf_view &copy = uploads[image.data];
        if (copy.data || !image.data)
            return copy;
        require(gf_device_image_alloc(gpu, &copy, image.shape, &err));
        const gf_pass upload = {
            &context, gpu, {nullptr, image, false}, {nullptr, copy, true}, nullptr, 0, nullptr};
        require(gf_pass_run(&upload, &ignored, &err));
        return copy;
    }

    double time_calls(const std::vector<gf_call> &calls)
    {
        const gf_backend *backend = gpu->backend;
        gf_stream *stream = backend->open_stream(gpu, &err);
        require(stream);
        const auto timed = [&](int runs) {
            gf_times times{};
            while (runs--)
                for (const gf_call &call : calls)
                    require(backend->run(stream, &call, &err));
            require(backend->wait(stream, &times, &err));
            return times.kernels;
        };
        const double seconds = median_seconds(timed, GPU_BATCH_SECONDS);
        backend->close_stream(stream);
        return seconds;
    }

    double on_gpu(const gf_plan &plan, const gf_view &input, const std::string &device)
    {
        open_gpu();
        std::vector<gf_call> calls(plan.count);
        std::vector<gf_binding> bindings(plan.count);
        gf_binder binder;
        gf_binder_init(&binder, &context, &ignored);
        for (int i = 0; i < plan.count; i++) {
            gf_call &call = calls[i];
            const gf_step *step = &plan.steps[i];
            const size_t scratch = gf_step_scratch(step, GF_TIER_CUDA, step->out.height);
            require(gf_bind(&binder, gpu, step, &call, &bindings[i], &err));
            require(gf_device_image_alloc(gpu, &call.out, step->out, &err));
            require((call.scratch = gpu->backend->alloc(gpu, GF_ON_DEVICE, scratch, &err)));
            call.in = i > 0 ? calls[i - 1].out : uploaded(input);
        }

        const size_t colon = device.find(':');
        const double seconds =
            colon == std::string::npos
                ? time_calls(calls)
                : time_rival(device.substr(0, colon), std::stoi(device.substr(colon + 1)),
                             calls.front().in, calls.back().with, calls.back().out);
        for (gf_call &call : calls) {
            gpu->backend->release(gpu, GF_ON_DEVICE, call.scratch);
            gf_device_image_free(gpu, &call.out);
        }
        for (gf_binding &binding : bindings)
            gf_unbind(&binding);
        gf_binder_destroy(&binder);
        return seconds;
    }
};

} // namespace

#ifndef GF_HAVE_CUDA
double time_rival(const std::string &, int, gf_view, gf_view, gf_view)
{
    return NAN;
}
#endif

int main(int argc, char **argv)
{
    if (argc != 3) {
        std::cerr << "usage: bench_kernels SIDE THREADS; see bench/kernels.py\n";
        return 2;
    }
    Bench bench(std::stoi(argv[1]), std::stoi(argv[2]));
    for (std::string device, layout, chain; std::getline(std::cin >> device >> layout, chain);)
        bench.answer(device, layout, chain);
}
