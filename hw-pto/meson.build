pto_board_ss = ss.source_set()
pto_board_ss.add(when: 'CONFIG_PTO_VIRT', if_true: files(
  'arguments.c',
  'boot.c',
  'check.c',
  'console.c',
  'console-line.c',
  'core.c',
  'defaults.c',
  'doorbell.c',
  'fdt.c',
  'heap.c',
  'process.c',
  'profile.c',
  'results.c',
  'virt.c',
))
subdir('host')

hw_arch += {'pto': pto_board_ss}
