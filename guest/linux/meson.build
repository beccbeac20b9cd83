# These take minutes, so only the target "linux" builds them.
vmlinux = custom_target(
  output: 'vmlinux', build_always_stale: true, console: true,
  command: [find_program('../../scripts/build-linux'),
            meson.project_build_root()],
  depends: [tools['pto-ar'], tools['pto-ld'], tool_links, sysroot])

linux_transformer = custom_target(
  output: 'transformer', input: '../examples/transformer.c',
  command: [pto_cc, '--target=pto-linux-musl', '-O2', '-o', '@OUTPUT@',
            '@INPUT@'],
  depends: linux_sysroot)

programs_dir = meson.project_build_root() / 'programs'
initramfs = custom_target(
  output: 'initramfs.cpio', input: 'initramfs.list', capture: true,
  command: ['env', 'BUSYBOX=' + programs_dir / 'busybox-linux/busybox',
            'LUA=' + programs_dir / 'lua-linux/src/lua',
            'TRANSFORMER=' + linux_transformer.full_path(),
            'ETC=' + meson.current_source_dir() / 'etc',
            meson.current_build_dir() / 'objects/usr/gen_init_cpio', '@INPUT@'],
  depends: [vmlinux, linux_transformer, linux_programs['busybox'],
            linux_programs['lua']],
  depend_files: ['etc/inittab', 'etc/rc'])

alias_target('linux', emulator, firmware, vmlinux, initramfs)
