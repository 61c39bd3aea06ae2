# shellcheck shell=bash
# Shared by build-portable and prove-portable, which both take ARCH [WORK_DIR].

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# shellcheck disable=SC2034 # for the scripts that read this one
case ${1:-} in
x64) cpu=x86_64 debian_arch=amd64 conda_arch=64 ;;
arm64) cpu=aarch64 debian_arch=arm64 conda_arch=aarch64 ;;
*) echo "usage: $0 x64|arm64 [WORK_DIR]" >&2 && exit 2 ;;
esac
work=$(realpath -m "${2:-$root/build-portable}/$1")
triplet=$cpu-conda-linux-gnu
# shellcheck disable=SC2034
glibc=2.28 tool=$work/toolchain/bin/$triplet sysroot=$work/toolchain/$triplet/sysroot

# once NAME runs make_NAME to fill the folder $work/NAME, unless an earlier run has finished that.
once() {
    [[ ! -e $work/$1.done ]] || return 0
    rm -rf "${work:?}/$1"
    mkdir -p "$work"
    "make_$1" "$work/$1" >&2
    touch "$work/$1.done"
}

# apt-get for the target's architecture, with lists of its own, and with nothing installed.
target_apt() {
    apt-get -qq -o APT::Architecture="$debian_arch" -o APT::Architectures="$debian_arch" \
        -o Dir::State="$work/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$work/apt" \
        -o Dir::Etc::SourceList="$work/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# It uses this system's Debian mirrors.
make_apt() {
    mkdir -p "$1/lists/partial" "$1/archives/partial"
    # shellcheck disable=SC2016 # apt expands them
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' |
        sort -u | sed 'p; s/^deb/deb-src/' >"$1/sources.list"
    if [[ ! -s $1/sources.list ]]; then
        echo "$0: this needs Debian 12, after apt-get update" && exit 2
    fi
    target_apt update
}

# unpack DIR DEB...
unpack() {
    local package
    mkdir -p "$1"
    for package in "${@:2}"; do
        dpkg-deb --extract "$package" "$1"
    done
}
