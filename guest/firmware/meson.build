firmware_headers = files('board.h', 'firmware.h')
board_source = files('board.c')
bare_options = ['-O2', '-g', '-Wall', '-nostartfiles',
                '-I', meson.current_source_dir()]

firmware = custom_target(
  output: 'firmware.elf', input: ['start.S', 'firmware.c', board_source],
  command: [pto_cc, '-o', '@OUTPUT@', '@INPUT@', bare_options,
            '-T', files('firmware.ld')],
  depends: sysroot, depend_files: [toolchain_files, firmware_headers],
  install: true, install_dir: get_option('datadir') / meson.project_name())
