# Ours, and two of QEMU's, which its own build does not install.
qemu_src = qemu_dir / 'src'
if prebuilt == ''
  foreach name, source : {
    'tile-profile': 'tile-profile.c',
    'execlog': qemu_src / 'contrib/plugins/execlog.c',
    'hotblocks': qemu_src / 'contrib/plugins/hotblocks.c',
  }
    shared_module(name, source,
                  c_args: ['-isystem', qemu_src / 'include/qemu'],
                  include_directories: '../..',
                  dependencies: dependency('glib-2.0'),
                  override_options: ['warning_level=1'],
                  install: true, install_dir: tools_dir / 'plugins')
  endforeach
  # Apart from that of the system's QEMU, which may be of another version.
  custom_target(
    output: 'qemu-plugin.h', input: qemu_src / 'include/qemu/qemu-plugin.h',
    command: ['cp', '@INPUT@', '@OUTPUT@'], install: true,
    install_dir: get_option('includedir') / meson.project_name())
endif
