"""The blur sample, on the kinds of file that people have."""
import struct
import zlib

from PIL import Image, ImageChops, ImageOps

from support import Case


def quarters():
    image = Image.new("RGB", (48, 32), (200, 30, 30))
    image.paste((30, 200, 30), (24, 0, 48, 16))
    image.paste((30, 30, 200), (0, 16, 24, 32))
    image.paste((230, 230, 230), (24, 16, 48, 32))
    return image


def raw_png(width, height, depth, colour_type, rows, is_interlaced=False):
    """For what Pillow does not write."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, is_interlaced),
              b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)


class Blur(Case):
    def blurred(self, picture, name="in.png", **how):
        if isinstance(picture, bytes):
            (self.folder / name).write_bytes(picture)
        else:
            picture.save(self.folder / name, **how)
        self.output("03_blur", name, "out.png", 2)
        with Image.open(self.folder / "out.png") as result:
            return result.convert("RGBA")

    def test_an_edge_is_spread_by_a_gaussian(self):
        edge = Image.frombytes("L", (8, 1), bytes([0] * 4 + [255] * 4))
        # The weights are 0.054, 0.244, 0.403, 0.244 and 0.054.
        self.assertEqual(list(self.blurred(edge).getchannel("R").tobytes()), [0, 0, 14, 76, 179, 241, 255, 255])

    def test_the_bands_of_a_large_picture_join(self):
        stripes = Image.frombytes("L", (1000, 1003), (bytes([0] * 1000) + bytes([255] * 1000)) * 502)
        large, narrow = self.blurred(stripes), self.blurred(stripes.crop((0, 0, 20, 1003)))
        self.assertEqual(large.crop((0, 0, 20, 1003)).tobytes(), narrow.tobytes())

    def test_each_kind_of_file_is_read_as_pillow_reads_it(self):
        kinds = [(mode, "in.png", {}) for mode in ("1", "L", "LA", "P", "RGB")]
        kinds += [("P", "in.png", {"transparency": 0}), ("RGB", "misnamed.jpg", {"format": "PNG"})]
        kinds += [(mode, "in.jpg", {}) for mode in ("L", "RGB", "CMYK")] + [("RGB", "in.jpg", {"progressive": True})]
        for orientation in range(2, 9):
            exif = Image.Exif()
            exif[0x0112] = orientation
            kinds.append(("RGB", "in.jpg", {"exif": exif.tobytes()}))
        for mode, name, how in kinds:
            with self.subTest(mode=mode, name=name, how=how):
                result = self.blurred(quarters().convert(mode), name, **how)
                with Image.open(self.folder / name) as picture:
                    expected = self.blurred(ImageOps.exif_transpose(picture).convert("RGBA"), "plain.png")
                self.assertEqual(result.size, expected.size)
                self.assertLessEqual(max(high for _, high in ImageChops.difference(result, expected).getextrema()), 2)

    def test_sixteen_bits_are_scaled(self):
        for colour_type, samples, pixel in (0, [0x8080], (128, 128, 128, 255)), (6, [0x4040, 0, 0xFFFF, 0x8080], (64, 0, 255, 128)):
            row = struct.pack(f">{len(samples)}H", *samples)
            self.assertEqual(self.blurred(raw_png(1, 1, 16, colour_type, [row])).getpixel((0, 0)), pixel)

    def test_interlaced_rows_find_their_places(self):
        self.assertEqual(self.blurred(raw_png(2, 2, 8, 0, [b"\x00", b"\x50", b"\xa0\xff"], True)).tobytes(),
                         self.blurred(raw_png(2, 2, 8, 0, [b"\x00\x50", b"\xa0\xff"])).tobytes())

    def test_a_transparent_colour_does_not_spread(self):
        result = self.blurred(Image.frombytes("RGBA", (8, 1), bytes([0, 255, 0, 0] * 4 + [255, 0, 0, 255] * 4)))
        self.assertEqual([result.getpixel((x, 0)) for x in (0, 3, 7)], [(0, 0, 0, 0), (255, 0, 0, 76), (255, 0, 0, 255)])

    def test_a_bad_file_is_named_with_its_fault(self):
        noise = Image.effect_noise((64, 64), 60)
        for name in "whole.png", "whole.jpg", "other.gif":
            noise.save(self.folder / name)
        png, jpeg = (self.folder / "whole.png").read_bytes(), (self.folder / "whole.jpg").read_bytes()
        files = {"cut.png": png[:1000], "flipped.png": png[:1000] + bytes([png[1000] ^ 1]) + png[1001:],
                 "cut.jpg": jpeg[:1000], "stub.jpg": jpeg[:20], "empty.png": b"",
                 "huge.png": raw_png(900_000, 900_000, 8, 0, [b""])}
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        for name, fault in {"absent.png": "No such file", ".": "Is a directory", "other.gif": "neither a PNG nor",
                            "empty.png": "neither a PNG nor", "cut.png": "damaged", "flipped.png": "damaged",
                            "cut.jpg": "damaged", "stub.jpg": "damaged", "huge.png": "claims 900000 x 900000"}.items():
            self.refuses(f"cannot read {name}: .*{fault}", "03_blur", name)
        self.assertFalse((self.folder / "blurred.png").exists())

    def test_bad_arguments_are_named(self):
        quarters().save(self.folder / "in.png")
        self.refuses("cannot write absent/out.png: No such file", "03_blur", "in.png", "absent/out.png")
        self.refuses("second.jpg, which does not end in .png", "03_blur", "in.png", "second.jpg")
        self.refuses("'wide' is no whole number", "03_blur", "in.png", "out.png", "wide")
        self.refuses(r"usage: 03_blur \[picture", "03_blur", "--help")
        self.refuses("usage", "03_blur", "in.png", "out.png", 3, 4)
