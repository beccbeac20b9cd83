#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: gather.sh DIR LLVM HEADERS ASSERTION_HANDLER ARCHIVE...
#
# Make DIR the C++ library's include/ and lib/, as pto-c++ expects them. An
# ARCHIVE's name loses its prefix.
set -eu
dir=$1 llvm=$2 headers=$3 handler=$4
shift 4
new=$dir.partial

rm -rf "$new" "$dir.old"
mkdir -p "$new/lib" "$new/licenses"
cp -R "$llvm/libcxx/include" "$new"
rm "$new"/include/*.in "$new/include/CMakeLists.txt"
cp "$llvm"/libcxxabi/include/*.h "$handler" "$headers"/* "$new/include"
for name in libcxx libcxxabi libunwind; do
    cp "$llvm/$name/LICENSE.TXT" "$new/licenses/$name"
done
for archive; do
    cp "$archive" "$new/lib/lib${archive##*.lib}"
done
# The other names that build files ask for.
for name in c++abi stdc++ supc++; do
    echo 'INPUT(-lc++)' > "$new/lib/lib$name.a"
done
[ ! -e "$dir" ] || mv "$dir" "$dir.old"
mv "$new" "$dir"
rm -rf "$dir.old"
