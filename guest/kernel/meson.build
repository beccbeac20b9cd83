custom_target(
  output: 'kernel.elf',
  input: ['entry.S', 'console.c', 'main.c', 'task.c', 'trap.c', 'virtio.c',
          'user/shell.c', 'user/tasks.c', board_source],
  command: [pto_cc, '-o', '@OUTPUT@', '@INPUT@', bare_options],
  depends: sysroot,
  depend_files: [toolchain_files, firmware_headers,
                 files('calls.h', 'kernel.h', 'user/user.h')],
  install: true, install_dir: get_option('datadir') / meson.project_name())
