# SPDX-License-Identifier: GPL-2.0-or-later
"""libc++abi's own tests, unchanged: catching, casts, guards and demangling."""

import re

from support import PATIENCE

LLVM = "src/llvm-runtimes"
LEFT_OUT = {
    "they start threads": [
        "forced_unwind3", "guard_threaded_test",
        "test_exception_storage.threads", "test_guard",
        "thread_local_destruction_order"],
    "they are for Linux": ["cxa_thread_atexit_test", "forced_unwind4"],
    "it takes clang too long": ["catch_multi_level_pointer"],
    "they are for a library without exceptions": [
        "noexception1", "noexception2", "noexception3", "noexception4"],
}
OLD_STANDARD = re.compile(r"// REQUIRES: .*(c\+\+14)")


def pytest_generate_tests(metafunc):
    tests = metafunc.config.getoption("--build-dir") / LLVM / "libcxxabi/test"
    names = {path.name.removesuffix(".pass.cpp")
             for path in tests.glob("*.pass.cpp")}
    assert names, f"{tests} is missing; run ninja sysroot-c++"
    metafunc.parametrize("name", sorted(names.difference(*LEFT_OUT.values())))


def test_libcxxabi(pto, name):
    llvm = pto.build_dir / LLVM
    source = llvm / f"libcxxabi/test/{name}.pass.cpp"
    standard = OLD_STANDARD.search(source.read_text(errors="replace"))
    result = pto.tool("pto-c++", "-O1", "-w", "-o", "a.elf", source,
                      *([f"-std={standard[1]}"] if standard else []),
                      f"-I{llvm}/libcxx/test/support", f"-I{llvm}/libcxx/src",
                      "-D_LIBCPP_ENABLE_CXX17_REMOVED_UNEXPECTED_FUNCTIONS",
                      timeout=5 * PATIENCE)
    assert result.returncode == 0, result.stderr
    result = pto.run(pto.directory / "a.elf", timeout=5 * PATIENCE)
    assert result.returncode == 0, result.stdout + result.stderr
