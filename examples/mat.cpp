// Blurs the middle of a cv::Mat into a copy of it, through views that copy nothing: mat IN OUT
#include <cstdio>

#include <gpufilter.h>
#include <opencv2/imgcodecs.hpp>

// For unsigned 8-bit, unsigned 16-bit and float matrices, and regions of them.
static gf_image view_of(const cv::Mat &mat)
{
    static const gf_pixel_layout layouts[] = {GF_LAYOUT_GRAY, GF_LAYOUT_GRAYA, GF_LAYOUT_BGR,
                                              GF_LAYOUT_BGRA};
    CV_Assert(mat.channels() <= 4 &&
              (mat.depth() == CV_8U || mat.depth() == CV_16U || mat.depth() == CV_32F));
    gf_image view = {};
    view.size = sizeof view;
    view.data = mat.data;
    view.stride = static_cast<ptrdiff_t>(mat.step[0]);
    view.width = mat.cols;
    view.height = mat.rows;
    view.layout = layouts[mat.channels() - 1];
    view.depth = 8 * static_cast<int>(mat.elemSize1());
    return view;
}

int main(int argc, char **argv)
{
    const cv::Mat picture = argc == 3 ? cv::imread(argv[1], cv::IMREAD_UNCHANGED) : cv::Mat();
    if (picture.empty()) {
        std::fputs("usage: mat IN OUT, where IN is a picture\n", stderr);
        return 2;
    }
    const cv::Mat result = picture.clone();
    const cv::Rect middle(picture.cols / 4, picture.rows / 4, picture.cols / 2, picture.rows / 2);
    gf_image in = view_of(picture(middle)), out = view_of(result(middle));

    gf_failure why;
    gf_context *context = gf_context_create(nullptr, &why);
    gf_chain *chain = context ? gf_chain_create(context, "box --radius 5", &why) : nullptr;
    const bool ok = chain && gf_chain_run(chain, &in, &out, &why);
    if (!ok)
        std::fprintf(stderr, "mat: %s\n", why.message);
    gf_chain_destroy(chain);
    gf_context_destroy(context);
    return ok && cv::imwrite(argv[2], result) ? 0 : 2;
}
