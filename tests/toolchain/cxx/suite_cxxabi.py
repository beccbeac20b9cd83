# SPDX-License-Identifier: GPL-2.0-or-later
"""libc++abi's own tests, unchanged: catching, casts, guards and demangling."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

from support import PATIENCE

LEFT_OUT = {
    "they start threads": [
        "forced_unwind3", "guard_threaded_test",
        "test_exception_storage.threads", "test_guard",
        "thread_local_destruction_order"],
    "they are for Linux": ["cxa_thread_atexit_test", "forced_unwind4"],
    "they are for a library without exceptions": [
        "noexception1", "noexception2", "noexception3", "noexception4"],
}
OLD_STANDARD = re.compile(r"// REQUIRES: .*(c\+\+14)")


def test_libcxxabi(pto):
    llvm = pto.build_dir / "src/llvm-runtimes"
    left_out = sum(LEFT_OUT.values(), [])
    sources = [path for path in sorted(llvm.glob("libcxxabi/test/*.pass.cpp"))
               if path.name.removesuffix(".pass.cpp") not in left_out]
    assert len(sources) > 50

    def failure(source):
        elf = pto.directory / f"{source.stem}.elf"
        standard = OLD_STANDARD.search(source.read_text(errors="replace"))
        result = pto.tool(
            "pto-c++", "-O1", "-w", "-o", elf, source,
            *([f"-std={standard[1]}"] if standard else []),
            f"-I{llvm}/libcxx/test/support", f"-I{llvm}/libcxx/src",
            "-D_LIBCPP_ENABLE_CXX17_REMOVED_UNEXPECTED_FUNCTIONS",
            timeout=5 * PATIENCE)
        if result.returncode == 0:
            result = pto.run(elf, timeout=5 * PATIENCE)
        return result.returncode and (source.name, result.stdout[-500:],
                                      result.stderr[:500])

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        assert list(filter(None, pool.map(failure, sources))) == []
