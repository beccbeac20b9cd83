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
endif
