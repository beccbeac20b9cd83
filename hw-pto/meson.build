pto_board_ss = ss.source_set()
pto_board_ss.add(when: 'CONFIG_PTO_VIRT', if_true: files(
  'boot.c',
  'console.c',
  'core.c',
  'doorbell.c',
  'fdt.c',
  'host/hostcall.c',
  'host/hostfile.c',
  'image.c',
  'virt.c',
))

hw_arch += {'pto': pto_board_ss}
