"""What the build makes of a system's compilers and libraries, which are mocked."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, sanitized

pytestmark = pytest.mark.skipif(
    not (ROOT / "cmake").is_dir() or not shutil.which("cmake") or sanitized(),
    reason="this needs a checkout and CMake, and is the same for a sanitized build",
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def configure(directory, body, *options):
    (directory / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(trial NONE)\n{body}\n"
    )
    return run("cmake", "-S", directory, "-B", directory / "build", "--log-level=NOTICE", *options)


def mock_nvcc(directory, release, compiling=""):
    path = directory / "nvcc"
    banner = f"Cuda compilation tools, release {release}, V{release}.0" if release else ""
    path.write_text(f'#!/bin/sh\n[ "$1" != --version ] || exec echo "{banner}"\n{compiling}\n')
    path.chmod(0o755)
    return f"-DCMAKE_CUDA_COMPILER={path}"


TOO_NEW = "host_config.h:132:2: error: #error -- unsupported GNU version! Later than 12; sorry"


@pytest.mark.parametrize(
    ("release", "complaint", "reason"),
    [
        ("9.2", "", "nvcc 9.2 is older than 12.0"),
        ("11.8", "", "nvcc 11.8 is older than 12.0"),
        (None, "", "nvcc did not tell its version"),
        ("12.0", TOO_NEW, "nvcc 12.0 does not support the host compiler"),
        ("13.0", "mathcalls.h(79): error: cospi", "nvcc 13.0 could not compile a small program"),
        ("13.0", "Killed", "nvcc 13.0 could not compile a small program"),
    ],
)
def test_an_unusable_nvcc_leaves_cuda_out_and_says_why(tmp_path, release, complaint, reason):
    nvcc = mock_nvcc(tmp_path, release, f"echo '{complaint}' >&2; exit 1")
    body = f'include({ROOT}/cmake/Cuda.cmake)\nmessage("CUDA is ${{GF_HAVE_CUDA}}")'
    said = configure(tmp_path, body, nvcc, "-DGPUFILTER_CUDA=ON")
    assert f"gpufilter: {reason}, so this build is CPU-only\n" in said
    assert complaint in said and "CUDA is OFF" in said


def test_the_host_compiler_that_is_advised_mends_the_same_build_directory(tmp_path):
    picky = f'case "$*" in *-ccbin=g++-12*) ;; *) echo "{TOO_NEW}"; exit 1 ;; esac'
    body = f'include({ROOT}/cmake/CheckNvcc.cmake)\ngf_check_nvcc(p a)\nmessage("<${{p}}${{a}}>")'
    said = configure(tmp_path, body, mock_nvcc(tmp_path, "12.0", picky))
    assert "-DCMAKE_CUDA_HOST_COMPILER=" in said
    assert "<>" in configure(tmp_path, body, "-DCMAKE_CUDA_HOST_COMPILER=g++-12")


def test_a_cpu_only_program_knows_why_it_is(tmp_path):
    build = tmp_path / "build"
    run("cmake", "-S", ROOT, "-B", build, mock_nvcc(tmp_path, "11.5"), "-DGPUFILTER_TESTS=OFF")
    commands = (build / "compile_commands.json").read_text()
    assert "nvcc 11.5 is older than 12.0" in commands and '.cu"' not in commands


def mock_opencv(prefix, ending=None, headers=()):
    for name in ["core", "imgcodecs"] if ending else []:
        library = prefix / f"lib/libopencv_{name}{ending}"
        library.parent.mkdir(parents=True, exist_ok=True)
        library.touch()
        if ending != ".a":
            library.with_name(f"libopencv_{name}.so").symlink_to(library.name)
    for major in headers:
        folder = prefix / f"include/opencv{major}/opencv2"
        (folder / "core").mkdir(parents=True)
        (folder / "imgcodecs.hpp").touch()
        (folder / "core/version.hpp").write_text(f"#define CV_VERSION_MAJOR    {major}\n")


def find_opencv(directory):
    """Looks in local/ and then in system/. Returns headers and libraries, or the problem."""
    body = f"""include({ROOT}/examples/OpenCV.cmake)
        set(found ${{OPENCV_INCLUDE_DIR}} ${{OPENCV_CORE_LIBRARY}} ${{OPENCV_IMGCODECS_LIBRARY}})
        file(WRITE ${{PROJECT_SOURCE_DIR}}/found "${{OPENCV_PROBLEM}};${{found}}")"""
    configure(
        directory,
        body,
        f"-DCMAKE_PREFIX_PATH={directory}/local;{directory}/system",
        "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",
        "-DCMAKE_FIND_USE_CMAKE_ENVIRONMENT_PATH=OFF",
    )
    problem, *paths = (directory / "found").read_text().split(";")
    return problem or [str(Path(path).parent.resolve() / Path(path).name) for path in paths]


@pytest.mark.parametrize(
    ("local", "system", "prefix", "major"),
    [
        ((".so.5.0.0", [5]), (".so.4.6.0", [4]), "local", 5),
        ((".so.4.10.0", [4]), (".so.500", [5]), "local", 4),
        ((".so.500", [4, 5]), (), "local", 5),
        ((".so.406", [4, 5]), (), "local", 4),
        ((None, [4, 5]), (".so.5.0.0", [5]), "system", 5),
        ((".a", [4]), (".so.500", [5]), "local", 4),
    ],
)
def test_opencv_is_found_with_its_own_headers(tmp_path, local, system, prefix, major):
    mock_opencv(tmp_path / "local", *local)
    mock_opencv(tmp_path / "system", *system)
    headers, *libraries = find_opencv(tmp_path)
    assert headers == str(tmp_path / prefix / f"include/opencv{major}")
    assert [Path(path).parent for path in libraries] == [tmp_path / prefix / "lib"] * 2


def test_opencv_5_is_left_out_rather_than_given_the_headers_of_4(tmp_path):
    assert find_opencv(tmp_path) == "OpenCV was not found"
    mock_opencv(tmp_path / "local", ".so.5.0.0")
    mock_opencv(tmp_path / "system", ".so.4.6.0", [4])
    assert "the headers of" in find_opencv(tmp_path)


@pytest.mark.parametrize("source", ["io/jpeg/sequential.c", "io/jpeg/edges.c"])
def test_jpeg_decoding_is_the_same_code_without_jpegint_h(tmp_path, source):
    compiler = ["cc", "-D_GNU_SOURCE", f"-I{ROOT}", ROOT / source]
    used = [Path(word) for word in run(*compiler, "-M").split() if word.endswith(".h")]
    if "jpegint.h" not in [path.name for path in used]:
        pytest.skip("there is no jpegint.h to compare with")

    # The same system headers, less that one.
    listing = run("cc", "-E", "-v", "-xc", "/dev/null").split("<...> search starts here:")[1]
    mocks = []
    for i, folder in enumerate(listing.split("End of search list")[0].split()):
        (tmp_path / str(i)).mkdir()
        mocks += ["-isystem", tmp_path / str(i)]
        for entry in Path(folder).iterdir():
            if entry.name != "jpegint.h":
                (tmp_path / str(i) / entry.name).symlink_to(entry)
    assert "jpegint.h" not in run(*compiler, "-nostdinc", *mocks, "-M")

    run(*compiler, "-c", "-o", tmp_path / "with.o")
    run(*compiler, "-nostdinc", *mocks, "-c", "-o", tmp_path / "without.o")
    assert (tmp_path / "with.o").read_bytes() == (tmp_path / "without.o").read_bytes()
