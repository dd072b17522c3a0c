"""Makes the kernels of the installed likwid-bench callable, as likwid.h declares them.

Run as a program it has other arrays at another moment, and on a shared machine such times cannot be
compared. Its kernels call nothing and are position-independent, so its image can be linked in."""

import pathlib
import re
import shutil
import struct
import sys

from matrix import output_of

KERNELS = {
    "likwid_load": "load_{isa}",
    "likwid_dot_f32": "ddot_sp_{isa}",
    "likwid_dot_f64": "ddot_{isa}",
    "likwid_triad_f32": "stream_sp_{isa}_fma",
    "likwid_triad_f64": "stream_{isa}_fma",
    "likwid_nt_triad_f32": "stream_sp_mem_{isa}_fma",
    "likwid_nt_triad_f64": "stream_mem_{isa}",
}
# A row of its table of kernels starts: name, streams, type, stride, function.
ROW = struct.Struct("<Qiii4xQ")


def image_of(program):
    """The program's bytes at the addresses where they are loaded."""
    data, image = pathlib.Path(program).read_bytes(), bytearray()
    for segment in re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+)", output_of("readelf", "-lW", program)):
        offset, address, size = (int(number, 16) for number in segment)
        image = image.ljust(address, b"\0") + data[offset:offset + size]
    return image


def address_of(image, name):
    """From the row that has this name, and the streams and stride that the program prints."""
    facts = output_of("likwid-bench", "-l", name)
    wanted = [int(re.search(rf"{fact}: (\d+)", facts)[1]) for fact in ("streams", "stride")]
    for text in re.finditer(re.escape(name.encode() + b"\0"), image):
        for row in re.finditer(re.escape(struct.pack("<Q", text.start())), image):
            _, streams, _, stride, address = ROW.unpack_from(image, row.start())
            if [streams, stride] == wanted:
                return address
    sys.exit(f"cannot find the kernel {name} in this build of likwid-bench")


def write_assembly(folder, isa):
    """Gives the path of a source that defines the kernels. Assemble it with -I FOLDER."""
    image = image_of(shutil.which("likwid-bench") or sys.exit("likwid-bench is not installed"))
    (folder / "likwid.bin").write_bytes(image)
    lines = ['.section .note.GNU-stack, ""', ".text", ".balign 4096", 'image: .incbin "likwid.bin"']
    for symbol, name in KERNELS.items():
        address = address_of(image, name.format(isa=isa))
        lines += [f".globl {symbol}", f"{symbol} = image + {address}"]
    (folder / "likwid.s").write_text("\n".join(lines) + "\n")
    return folder / "likwid.s"
