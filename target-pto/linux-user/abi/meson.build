# This folder is QEMU's linux-user/pto. RISC-V's table is Linux's generic one.
syscall_nr_generators += {'pto': generator(
  sh, output: '@BASENAME@_nr.h',
  arguments: [
    '-c', 'cat "$0/syscall.tbl" "$1" | sh "$0/syscallhdr.sh" /dev/stdin "$2" "$3"',
    meson.project_source_root() / 'linux-user/riscv', '@INPUT@', '@OUTPUT@',
    '@EXTRA_ARGS@'])}
