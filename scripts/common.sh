# shellcheck shell=bash
# Shared by the scripts here: installing packages and building. All messages go to standard error,
# because standard output may be an image.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034 # for the scripts that read this one
build_packages=(build-essential cmake ninja-build libpng-dev libjpeg-dev zlib1g-dev libisal-dev
    libcjson-dev libdeflate-dev libexpat1-dev libturbojpeg0-dev libopenexr-dev
    liblcms2-dev libtiff-dev libgif-dev libwebp-dev libheif-dev libopencv-imgcodecs-dev
    libpangocairo-1.0-0 fonts-dejavu-core)

# shellcheck disable=SC2034
test_packages=(libcmocka-dev pngcheck python3-pytest python3-numpy python3-opencv python3-pil
    python3-dev python3-pytest-xdist python3-tifffile python3-openimageio libimage-exiftool-perl
    libjpeg-turbo-progs libheif-examples libavif-bin acl openmpi-bin strace pkg-config man-db zsh fish
    cmark-gfm)

# clang, so that one build serves the tests and the fuzzers. It is the CPU-only build too, and is not
# optimised far, because instrumenting is slow enough. Programs at a fixed address start sooner.
# shellcheck disable=SC2034
sanitize_packages=(clang libclang-rt-dev llvm) sanitize_options=(
    -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DGPUFILTER_CUDA=OFF
    -DGPUFILTER_SANITIZE="fuzzer-no-link,address,undefined"
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG="-O1 -g1" -DCMAKE_EXE_LINKER_FLAGS=-no-pie)
grep -qs avx512vbmi /proc/cpuinfo || sanitize_options+=(-DGPUFILTER_AVX512=OFF)

# Debian's packages belong to the system's Python, which need not be the first on PATH.
system_python() {
    /usr/bin/python3 -c 'import pytest' 2>/dev/null && echo /usr/bin/python3 || echo python3
}

# Installs those of the named Debian or Ubuntu packages that are missing, and says which.
install_packages() {
    local package missing=() sudo=()
    if ! command -v dpkg-query >/dev/null; then
        return # another system: CMake names whatever it lacks
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "gpufilter: installing ${missing[*]}" >&2
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq </dev/null >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
    installed_some=true

    # Where libheif's codecs are packages of their own, it only recommends the AV1 encoder.
    [[ $(dpkg-query -W -f '${Recommends}' libheif1 2>/dev/null) != *libheif-plugin-aomenc* ]] ||
        [[ " ${missing[*]} " != *" libheif-dev "* ]] || install_packages libheif-plugin-aomenc
}

# build DIRECTORY TARGET [CMAKE_OPTION...] brings a target up to date, silently if it already is.
# GPUFILTER_CUDA_ARCH in the environment builds for one GPU architecture.
build() {
    local directory=$1 target=$2 options=("${@:3}")
    [[ -z ${GPUFILTER_CUDA_ARCH:-} ]] ||
        grep -qs "^GPUFILTER_CUDA_ARCH:STRING=$GPUFILTER_CUDA_ARCH$" "$directory/CMakeCache.txt" ||
        options+=("-DGPUFILTER_CUDA_ARCH=$GPUFILTER_CUDA_ARCH")
    mkdir -p "$directory"
    (
        flock 9 # the programs of a pipeline start together
        [[ -f $directory/CMakeCache.txt ]] || options+=(-G Ninja)
        if ((${#options[@]} > 0)) || [[ -n ${installed_some:-} ]] ||
            [[ ! -f $directory/build.ninja && ! -f $directory/Makefile ]]; then
            cmake -S "$root" -B "$directory" --log-level=NOTICE "${options[@]}"
        fi
        cmake --build "$directory" --target "$target" --parallel "$(nproc)" |
            sed -uE '/Re-checking globbed|no work to do|Built target|^Consolidate/d'
    ) </dev/null >&2 9>"$directory/.lock"
}
