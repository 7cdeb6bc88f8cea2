"""A photo as people really save it gives the same pixels, or the same points, as a clean one."""

import json
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from lmkbook import InputError, read_image
from lmkbook.faces.images import read_grey
from lmkbook.plots.widgets import uploaded

# For each EXIF orientation, how the camera stored the upright picture.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_exif_orientations(sample, tmp_path, orientation, suffix):
    upright, exif, path = sample.image[:200], Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(STORED[orientation](upright)).save(path, exif=exif)
    for source in path, path.read_bytes(), Image.open(path):
        assert np.array_equal(read_image(source), upright)


@pytest.mark.parametrize(
    ("name", "mode", "form"),
    [
        ("a.png", "RGBA", None),
        ("a.png", "LA", None),
        ("a.png", "P", None),
        ("a.jpg", "CMYK", None),
        ("a.webp", "RGB", None),
        ("a.pgm", "L", None),
        ("a.heic", "RGB", None),
        ("zoë 写真.JPG", "RGB", "png"),
    ],
)
def test_file_kinds_give_the_same_points(model, sample, tmp_path, run, name, mode, form):
    pillow_heif.register_heif_opener()
    Image.fromarray(sample.image).convert(mode).save(tmp_path / name, form, quality=95)
    [clean], [face] = model.detect(sample.image), model.detect(tmp_path / name)
    assert np.linalg.norm(face.shape - clean.shape, axis=1).mean() < 0.6

    assert json.loads(run("detect", name, "--model", "sdm").stdout)["faces"] == [face.to_dict()]
    upload = {"name": name, "content": memoryview((tmp_path / name).read_bytes())}
    assert model.detect(uploaded([upload], None))[0].to_dict() == face.to_dict()


@pytest.mark.parametrize("white", [1023, 4095, 65535])
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("colour", [False, True])
def test_deep_files(sample, tmp_path, white, suffix, colour):
    clean = sample.image if colour else sample.grey
    deep = np.rint(clean / 255 * white).astype(np.uint16)
    cv2.imwrite(str(tmp_path / f"a{suffix}"), deep[..., ::-1] if colour else deep)
    for source in tmp_path / f"a{suffix}", memoryview((tmp_path / f"a{suffix}").read_bytes()):
        assert np.array_equal(read_image(source), clean)


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a / 255,
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.int64),
        lambda a: a[..., None],
        lambda a: a[None],
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: np.dstack([a, a, a]),
    ],
)
def test_array_kinds(sample, change):
    assert np.array_equal(read_grey(change(sample.grey)), sample.grey)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.full((9, 9), np.nan), "NaN"),
        (np.zeros((0, 9)), "no pixels"),
        (np.zeros((3, 9, 9)), "shape"),
        (np.linspace(-1, 1, 81).reshape(9, 9), "start at 0"),
        (None, "not NoneType"),
    ],
)
def test_bad_arrays(array, words):
    with pytest.raises(InputError, match=words):
        read_image(array)


def test_an_oversized_file_is_refused_from_its_header(tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 40_000, 40_000, 8, 0, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    limit = Image.MAX_IMAGE_PIXELS
    with pytest.raises(InputError, match="huge.png: too large"):
        read_image(tmp_path / "huge.png")
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(("white", "kind"), [(1023, np.uint16), (1, float)])
def test_a_hot_pixel_does_not_darken_the_photo(sample, white, kind):
    deep = (sample.grey / 255 * white).astype(kind)
    deep[0, 0] = deep[50, 50] = 65535
    assert np.argwhere(read_image(deep) != sample.grey).tolist() == [[0, 0], [50, 50]]


@pytest.mark.parametrize("high", [1.3, 2, 10])
def test_brightened_floats_stay_bright(sample, high):
    clean = sample.grey.copy()
    clean[:5, :5] = 255
    assert np.array_equal(read_image(clean / 255 * high), clean)


def test_threads_leave_pillow_s_limit_alone(sample, tmp_path, monkeypatch):
    Image.fromarray(sample.image).save(tmp_path / "a.tiff", compression="tiff_lzw")
    for limit in 10**6, 100:  # above the photo's size, and below it
        monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
        with ThreadPoolExecutor(8) as threads:
            images = list(threads.map(read_image, [tmp_path / "a.tiff"] * 100))
        assert limit == Image.MAX_IMAGE_PIXELS and np.array_equal(images[-1], sample.image)
