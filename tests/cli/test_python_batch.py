"""load_batch() gives the bytes of Pillow and torchvision."""

import io
import warnings

import numpy as np
import PIL
import pytest
from package import gf as py
from package import refusal
from PIL import Image, ImageOps
from support import noise

FILTERS = {
    "nearest": Image.NEAREST,
    "area": Image.BOX,
    "linear": Image.BILINEAR,
    "cubic": Image.BICUBIC,
    "lanczos3": Image.LANCZOS,
}
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
OLD_PILLOW = int(PIL.__version__.split(".")[0]) < 12
same = np.testing.assert_array_equal


def opened(file):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a palette's transparency
        return Image.open(io.BytesIO(file) if isinstance(file, bytes) else file).convert("RGB")


def saved(image, kind="png", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def by_pillow(image, box, flip, resize=None, size=None, crop=None, filter="linear"):
    """What torchvision asks of Pillow, for where it is not installed."""
    top, left, height, width = box
    image = image.crop((left, top, left + width, top + height))
    if resize:
        size = [int(resize * side / min(height, width)) for side in (height, width)]
    if size:
        image = image.resize(size[::-1], FILTERS[filter])
    if crop:
        left, top = (
            round((side - wanted) / 2) if wanted <= side else -((wanted - side) // 2)
            for side, wanted in zip(image.size, crop[::-1], strict=True)
        )
        image = image.crop((left, top, left + crop[1], top + crop[0]))
    return ImageOps.mirror(image) if flip else image


def by_torchvision(image, box, flip, resize=None, size=None, crop=None, filter="linear"):
    functions = pytest.importorskip("torchvision.transforms.functional")
    if size:
        image = functions.resized_crop(image, *box, list(size), FILTERS[filter])
    else:
        image = functions.crop(image, *box)
    image = functions.resize(image, resize, FILTERS[filter]) if resize else image
    image = functions.center_crop(image, list(crop)) if crop else image
    return functions.hflip(image) if flip else image


each_judge = pytest.mark.parametrize("judge", [by_pillow, by_torchvision])


def random_options(rng):
    sides = tuple(rng.integers(1, 60, 2).tolist())
    sizes = [{"size": sides}, {"resize": int(rng.integers(1, 70)), "crop": sides}, {"crop": sides}]
    return {**sizes[rng.integers(3)], "filter": str(rng.choice(list(FILTERS)))}


def random_box(rng, image):
    """Some leave the image."""
    top, left = (int(rng.integers(-2, side)) for side in image.size[::-1])
    sides = (int(rng.integers(3, side + 4)) for side in (image.height - top, image.width - left))
    return (top, left, *sides) if rng.random() < 0.6 else (0, 0, image.height, image.width)


def check(judge, rng, files, rounds):
    images = [opened(file) for file in files]
    for _ in range(rounds):
        options, flips = random_options(rng), rng.random(len(files)) < 0.5
        boxes = [random_box(rng, image) for image in images]
        batch = py.load_batch(files, boxes=boxes, flips=flips, orient=False, **options)
        for i, (image, box) in enumerate(zip(images, boxes, strict=True)):
            if not (OLD_PILLOW and box[2] > 100 * box[3]):  # it went across first even then
                same(
                    batch.images[i], judge(image, box, flips[i], **options), f"{i} {box} {options}"
                )


def files_of_every_kind(rng):
    def picture(mode):
        width, height = rng.integers(1, 90, 2).tolist()
        return Image.frombytes(mode, (width, height), rng.bytes(4 * width * height))

    palette = picture("P")
    palette.putpalette(rng.bytes(768))
    deep = [
        noise(rng, (20, 30, channels), np.uint16) >> int(rng.integers(0, 9))
        for channels in (1, 2, 3, 4)
    ]
    return [
        *(saved(picture(mode)) for mode in ("1", "L", "LA", "RGB", "RGBA")),
        *(saved(picture(mode), "jpeg") for mode in ("L", "RGB", "CMYK")),
        *(saved(picture("RGB"), "jpeg", subsampling=s, progressive=s > 0) for s in range(3)),
        *(saved(picture(mode), "tiff") for mode in ("L", "RGBA", "CMYK")),
        *(saved(palette, kind, transparency=3) for kind in ("png", "gif")),
        *(saved(picture("RGBA"), "webp", lossless=exact) for exact in (True, False)),
        saved(picture("RGB"), "bmp"),
        saved(picture("RGB"), transparency=(0, 0, 0)),
        *(py.encode(image, "png") for image in deep),
        py.encode(deep[2], "ppm"),
        py.encode(deep[2], "tiff"),
    ]


@each_judge
def test_files_of_every_kind(rng, judge):
    for _ in range(4):
        check(judge, rng, files_of_every_kind(rng), 8)


@pytest.mark.skipif(OLD_PILLOW, reason="this Pillow resizes tall images in another order")
@each_judge
def test_a_very_tall_image(rng, judge):
    check(judge, rng, [saved(noise(rng, (height, 3, 3))) for height in (300, 301, 2000)], 30)


@each_judge
@pytest.mark.parametrize("folder", ["jpeg", "photos", "pngsuite", "screens"])
def test_the_corpus(corpus, rng, judge, folder):
    def pillow_reads(path):
        try:
            return opened(path).size > (0, 0)
        except (OSError, SyntaxError, ValueError):
            return False

    paths = [p for p in sorted((corpus / folder).rglob("*.*")) if p.stat().st_size < 1e6]
    paths = list(filter(pillow_reads, paths))
    options = {"resize": 256, "crop": (224, 224)}
    batch = py.load_batch(paths, orient=False, on_error="report", **options)
    for i, path in enumerate(paths):
        if i in batch.errors:  # Pillow overlooks some damage
            with pytest.raises(py.Error):
                py.load(path)
        else:
            image = opened(path)
            same(
                batch.images[i],
                judge(image, (0, 0, *image.size[::-1]), False, **options),
                path.name,
            )
    assert len(batch.errors) < len(paths) / 4
    check(judge, rng, [path for i, path in enumerate(paths) if i not in batch.errors], 1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_images_are_upright_unless_refused(rng, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    file = saved(noise(rng, (20, 30, 3)), "jpeg", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    expected = by_pillow(upright, (2, 3, 15, 12), False, size=(9, 7))
    same(py.load_batch([file], boxes=[(2, 3, 15, 12)], size=(9, 7)).images[0], expected)
    same(py.load_batch([file], orient=False).images[0], opened(file))


@pytest.mark.parametrize("dtype", ["float32", np.float16])
@pytest.mark.parametrize("channels_first", [False, True])
def test_normalising(rng, dtype, channels_first):
    images = noise(rng, (3, 40, 50, 3))
    options = {"mean": MEAN, "std": STD, "channels_first": channels_first}
    expected = ((images / np.float32(255) - np.float32(MEAN)) / np.float32(STD)).astype(dtype)
    expected = expected.transpose(0, 3, 1, 2) if channels_first else expected
    actual = py.load_batch(map(saved, images), dtype=dtype, **options).images
    assert actual.dtype == dtype and actual.flags.c_contiguous
    same(actual, expected)
    out = np.ones((4, *expected.shape[1:]), dtype)
    assert np.shares_memory(py.load_batch(map(saved, images), out=out, **options).images, out)
    same(out[:3], expected)
    assert (out[3] == 1).all()


def test_normalising_is_torchvisions(rng):
    torch, transforms = pytest.importorskip("torch"), pytest.importorskip("torchvision.transforms")
    file = saved(noise(rng, (300, 401, 3)), "jpeg")
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    expected = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])(opened(file))
    options = {"resize": 256, "crop": 224, "mean": MEAN, "std": STD, "channels_first": True}
    assert torch.equal(torch.from_dlpack(py.load_batch([file], **options).images)[0], expected)
    out = torch.empty(1, 3, 224, 224, dtype=torch.half)
    assert py.load_batch([file], dtype=torch.half, out=out, **options).images is out
    assert torch.equal(out[0], expected.half())


@pytest.mark.parametrize(
    "chain", ["sobel", "gray", "equalize", "trim | resize --size 9x9 --fit exact"]
)
def test_a_chain_comes_after_the_geometry(rng, chain):
    files = [b"", *(saved(noise(rng, (30, 20 + i, 3))) for i in range(3))]
    plain = py.load_batch(files[1:], size=12).images
    batch = py.load_batch(files, size=12, chain=chain, mean=0, on_error="report")
    same(
        batch.images[1:], [np.atleast_3d(py.run(chain, image)) / np.float32(255) for image in plain]
    )


def test_bad_files_are_zeros_and_spoil_no_others(tmp_path, rng):
    image = noise(rng, (8, 9, 3))
    good, floats = saved(image), py.encode(np.zeros((8, 9), np.float32), "tiff")
    files = [tmp_path / "none.png", good, good[:-40], b"", saved(image[1:]), floats, tmp_path, good]
    out = np.ones((8, 8, 9, 3), np.uint8)
    with pytest.raises(py.BatchError, match=r"none.png: No such file .*5 more of 8") as raised:
        py.load_batch(files, out=out)
    for batch in raised.value.batch, py.load_batch(files, on_error="report"):
        assert list(batch.errors) == [0, 2, 3, 4, 5, 6] and batch.errors[2].startswith("item 2: ")
        assert "9x7 rgb, but the batch's images are 9x8 rgb" in batch.errors[4]
        same(batch.images, [image * (file is good) for file in files])
        same(batch.indices, range(8))
    assert not py.load_batch([b""], size=4, on_error="report").images.any()
    assert (
        "outside"
        in py.load_batch([good], boxes=[(8, 0, 1, 1)], size=1, on_error="report").errors[0]
    )


def test_a_thin_image_costs_no_more_than_its_crop():
    batch = py.load_batch([saved(np.full((1, 60000), 7, np.uint8))], resize=1000, crop=224)
    assert batch.images.shape == (1, 224, 224, 3) and (batch.images == 7).all()


def test_mistakes_are_named():
    files = [saved(np.zeros((8, 9, 3), np.uint8))]
    for words, options in {
        "not both": {"resize": 4, "size": 4},
        "crop must be a whole number": {"crop": 2.5},
        "size must be a number or (height, width)": {"size": (1, 2, 3)},
        "dtype must be one of": {"dtype": "float64"},
        "needs a tensor of floats": {"mean": 0.5, "dtype": "uint8"},
        "other than 0": {"std": (1, 0, 1)},
        "mean has 2 values, but the images have 3": {"mean": (1, 2)},
        "boxes must be 1 rows": {"boxes": [(0, 0, 1.5, 1)]},
        "height and width must be from 1": {"boxes": [(0, 0, 0, 1)]},
        "flips must be 1 booleans": {"flips": [True, False]},
        "on_error must be one of": {"on_error": "skip"},
        "out must be contiguous": {"out": np.zeros((1, 8, 18, 3), np.uint8)[:, :, ::2]},
        "not 9x8 of 3": {"out": np.zeros((1, 3, 8, 9), np.uint8)},
        "out is uint8, but dtype is float16": {
            "out": np.zeros((1, 8, 9, 3), np.uint8),
            "dtype": "f2",
        },
    }.items():
        with refusal(words):
            py.load_batch(files, **options)
    for words, sources in ("a list of paths", "a.png"), ("no files", []), ("item 0 must be", [3]):
        with refusal(words):
            py.load_batch(sources)
    with pytest.raises(TypeError, match="'resise'"):
        py.load_batch(files, resise=4)
