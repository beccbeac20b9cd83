pto_ss = ss.source_set()
pto_system_ss = ss.source_set()
pto_user_ss = ss.source_set()

pto_ss.add(files(
  'cpu-models.c',
  'cpu.c',
  'disas.c',
  'gdbstub.c',
  'stepping.c',
  'sysreg.c',
))

subdir('isa')
subdir('linux-user')
subdir('loader')
subdir('numeric')
subdir('observe')
subdir('system')
subdir('tcg')
subdir('tile')
pto_ss.add(pto_numeric)

target_arch += {'pto': pto_ss}
target_system_arch += {'pto': pto_system_ss}
target_user_arch += {'pto': pto_user_ss}
