# SPDX-License-Identifier: GPL-2.0-or-later
"""Telling which compiler made a file, and saying what cannot be run."""

import random

import pytest

from support import dialects
from support.dialects import CALL, NEW_ALU_WORDS, OLD_ALU_WORDS, STD, start
from toolchain.isa.disassembler import LIBRARY, Disassembler

PE0 = "/machine/core[0]/pe[0]"
EXIT = dialects.call(93, 0)
OLD_COMPARE = ".4byte 0x06310245\n"
NEW_COMPARE = "cmp.eq a0, a1, ->a2\n"
SELECT = "csel a0, a1, a2, ->a3\n"
OLD_LOAD = "BSTART.TLOAD FP32\nB.IOT mask=0000, last, ->t<4KB>\n"
NEW_LOAD = "BSTART.TLOAD FP32\nB.IOT mask=1111, last, ->t<4KB>\n"

# The file's marks, its code, what is chosen, and the warning's advice.
FILES = {
    "ours": ({}, OLD_ALU_WORDS, "dialect=asl", None),
    "no mark": ({"note": False}, OLD_ALU_WORDS, "dialect=asl", None),
    "no mark but a call": ({"note": False}, start(32, STD, CALL) + "\n",
                           "dialect=asl", "dialect=linxv5 or linx64"),
    "old machine": ({"machine": 0x105, "note": False}, "add a0, a0.sw, ->a0\n",
                    "dialect=linxv5,old-alu=on,old-tiles=off", None),
    "linxv5": ({"dialect": "linxv5"}, OLD_ALU_WORDS + NEW_LOAD,
               "dialect=linxv5,old-alu=on,old-tiles=off", None),
    "late linxv5": ({"dialect": "linxv5"}, NEW_ALU_WORDS,
                    "dialect=linxv5,old-alu=off", None),
    "perhaps late": ({"dialect": "linxv5"}, OLD_ALU_WORDS + NEW_ALU_WORDS * 2,
                     "old-alu=off", "old-alu=on"),
    "perhaps early": ({"dialect": "linxv5"}, OLD_ALU_WORDS + NEW_ALU_WORDS,
                      "old-alu=on", "old-alu=off"),
    "old tiles": ({"dialect": "linxv5"}, OLD_LOAD, "old-tiles=on", None),
    "later release": ({"dialect": "linxv5", "note": False},
                      ".4byte 0x000000d3\n", "release=0.59.1,dialect=linxv5",
                      "B.SUBVIEW"),
    "later forms, old machine": ({"machine": 0x105, "note": False},
                                 ".4byte 0x000000d3\n", "release=0.58.3",
                                 "release=0.59.1 changes that"),
    "linx64": ({"dialect": "linx64"}, OLD_COMPARE + NEW_COMPARE + SELECT,
               "dialect=linx64,old-compare=on,old-select=off,stray-setc=off",
               None),
    "late linx64": ({"dialect": "linx64"}, NEW_COMPARE, "old-compare=off",
                    None),
    "early linx64": ({"dialect": "linx64", "note": False},
                     OLD_COMPARE + SELECT,
                     "old-compare=on,old-select=on,stray-setc=on",
                     "old-select=off"),
}


def chosen(pto, elf, *options):
    machine = pto.start(elf, "-S", *options)
    return (machine.qmp.execute("qom-get", path=PE0, property="isa"),
            machine.stderr)


@pytest.mark.parametrize("name", FILES)
def test_the_machine_and_objdump_follow_the_file(pto, name):
    marks, code, settings, advice = FILES[name]
    elf = dialects.build(pto, code, **marks)
    isa, said = chosen(pto, elf)
    assert settings in isa

    disassemble = Disassembler(str(pto.build_dir / LIBRARY))
    disassemble.follow(elf.read_bytes())
    assert ",".join(map("=".join, disassemble.settings.items())) == isa
    for warning in said, pto.tool("pto-objdump", elf).stderr:
        assert len(warning.splitlines()) == bool(advice)
        assert not advice or advice in warning


def test_a_property_settles_a_doubt(pto):
    elf = dialects.build(pto, OLD_ALU_WORDS + NEW_ALU_WORDS, "linxv5")
    isa, said = chosen(pto, elf, "-cpu", "max,old-alu=off")
    assert "old-alu=off" in isa and not said
    assert "add a0, a0.neg" in pto.tool("pto-objdump", elf).stdout
    listing = pto.tool("pto-objdump", "-M", "old-alu=off", elf)
    assert "add a0, a0.sw" in listing.stdout and not listing.stderr


@pytest.mark.parametrize("cpu, other", [
    ("v0.58.3", "asl"), ("max,dialect=asl", "asl"),
    ("max,dialect=linx64", "linx64")])
def test_a_contradiction_is_refused_with_both_named(pto, cpu, other):
    elf = dialects.build(pto, EXIT, "linxv5")
    result = pto.run(elf, "-cpu", cpu)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and "linxv5" in line and other in line
    result = pto.run(elf, "-cpu", cpu, "-M", "virt,isa-check=off")
    assert result.returncode == 0


def test_two_images_must_agree(pto):
    kernel = dialects.build(pto, EXIT, "linx64", "-Wl,-Ttext=200000")
    result = pto.run(kernel, "-bios", dialects.build(pto, EXIT))
    assert result.returncode == 1
    assert "dialect=linx64" in result.stderr and "dialect=asl" in result.stderr


@pytest.mark.parametrize("option", ["-bios", "-device"])
def test_other_ways_to_load_follow_the_file(pto, option):
    elf = dialects.build(pto, EXIT, "linx64")
    value = elf if option == "-bios" else f"loader,file={elf}"
    assert "dialect=linx64" in chosen(pto, None, option, value)[0]


@pytest.mark.parametrize("cpu, cause", [
    ("max,dialect=gcc", "auto, asl, linxv5 or linx64, not 'gcc'"),
    ("max,release=0.57", "not '0.57'"),
    ("max,old-alu=on", "old-alu=on is not for its dialect, asl"),
    ("v0.58.3,dialect=linxv5", "not found")])
def test_a_bad_setting_is_named(pto, cpu, cause):
    result = pto.run(EXIT, "-cpu", cpu)
    assert result.returncode == 1 and cause in result.stderr


@pytest.mark.parametrize("code, explanation", [
    (OLD_LOAD, "obsolete encoding"),
    (".4byte 0x02021181", "BSTART.VPAR belongs to vector blocks"),
    (".8byte 0x7f", "V.* belongs to vector blocks"),
    (".4byte 0x08831181", "BSTART.ACCCVT is obsolete"),
    (".4byte 0x00001027", "B.NE is obsolete"),
    (".4byte 0x0330a02b", "sync.core is a form of release 0.59.1"),
    (".4byte 0x09d19181", "TEXPDIF, FP32 is a form of release 0.59.1"),
    (NEW_LOAD + ".4byte 0x00082e13", "mask=1111, last is a form of release"),
])
def test_what_cannot_run_is_told_apart(pto, code, explanation):
    result = pto.run(dialects.build(pto, code + "\n" + EXIT, "linxv5"))
    assert result.returncode == 1 and explanation in result.stderr
    assert f"made by LinxV5, {dialects.COMMENTS['linxv5']}" in result.stderr


def test_a_fork_start_in_the_asl_names_the_option(pto):
    result = pto.run(start(48, STD, CALL, 16))
    assert "HL.BSTART.STD CALL, .+16; see -cpu max,dialect=" in result.stderr


def test_an_old_bundle_that_is_skipped_does_no_harm(pto):
    elf = dialects.build(pto, f"C.BSTART DIRECT, 1f\n{OLD_LOAD}1: {EXIT}",
                         "linxv5")
    assert pto.run(elf).returncode == 0


def test_a_damaged_file_is_still_decided(pto, seeds):
    whole = dialects.build(pto, OLD_ALU_WORDS, "linxv5").read_bytes()
    places = [at for at, byte in enumerate(whole) if byte]
    disassemble = Disassembler(str(pto.build_dir / LIBRARY))
    for seed in seeds(500):
        rng = random.Random(seed)
        data = bytearray(whole)
        for at in rng.sample(places, 6):
            data[at + rng.randrange(-1, 1)] = rng.randrange(256)
        end = rng.choice([None, rng.choice(places)])
        disassemble.follow(bytes(data[:end]))
        assert disassemble.settings["dialect"] in ("asl", "linxv5")
