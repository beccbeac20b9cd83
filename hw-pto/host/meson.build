pto_board_ss.add(when: 'CONFIG_PTO_VIRT', if_true: files(
  'descriptors.c',
  'exit.c',
  'files.c',
  'host.c',
  'hostcall.c',
  'io.c',
  'services.c',
  'stream.c',
  'wait.c',
))
