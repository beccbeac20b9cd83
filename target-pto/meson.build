pto_ss = ss.source_set()

# decodetree has no width of 48, so those instructions are padded.
foreach length, width : {'16': 16, '32': 32, '48': 64, '64': 64}
  pto_ss.add(decodetree.process(
    'isa/insn@0@.decode'.format(length),
    extra_args: ['--static-decode=decode_insn' + length,
                 '--insnwidth=@0@'.format(width)]))
endforeach

pto_ss.add(files(
  'block_helper.c',
  'cpu.c',
  'deadlock.c',
  'debug.c',
  'disas.c',
  'fpu_helper.c',
  'frame_helper.c',
  'gdbstub.c',
  'gqm.c',
  'hostcall.c',
  'hostfile.c',
  'interrupt.c',
  'machine.c',
  'memory.c',
  'monitor.c',
  'report.c',
  'shutdown.c',
  'symbols.c',
  'sysreg.c',
  'translate/bundle-cache.c',
  'translate/translate.c',
  'trap.c',
))

subdir('isa')
subdir('numeric')
subdir('tile')
pto_ss.add(pto_numeric)

target_arch += {'pto': pto_ss}
target_system_arch += {'pto': ss.source_set()}
