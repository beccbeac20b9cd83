#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: gather.sh DIR LLVM ASSERTION_HANDLER ARCHIVE...
#
# Make DIR the C++ library's include/ and lib/, as pto-c++ expects them.
set -eu
dir=$1 llvm=$2 handler=$3
shift 3
new=$dir.partial

rm -rf "$new" "$dir.old"
mkdir -p "$new/lib" "$new/licenses"
cp -R "$llvm/libcxx/include" "$new"
rm "$new"/include/*.in "$new/include/CMakeLists.txt"
cp "$llvm"/libcxxabi/include/*.h "$handler" "$(dirname "$0")"/include/* \
    "$new/include"
for name in libcxx libcxxabi libunwind; do
    cp "$llvm/$name/LICENSE.TXT" "$new/licenses/$name"
done
cp "$@" "$new/lib"
# The other names that build files ask for.
for name in c++abi stdc++ supc++; do
    echo 'INPUT(-lc++)' > "$new/lib/lib$name.a"
done
[ ! -e "$dir" ] || mv "$dir" "$dir.old"
mv "$new" "$dir"
rm -rf "$dir.old"
