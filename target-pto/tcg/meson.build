# decodetree has no width of 48, so those instructions are padded.
foreach length, width : {'16': 16, '32': 32, '48': 64, '64': 64}
  pto_ss.add(decodetree.process(
    '../isa/insn@0@.decode'.format(length),
    extra_args: ['--static-decode=decode_insn' + length,
                 '--insnwidth=@0@'.format(width)]))
endforeach
foreach release : ['0.58.3', '0.59.1']
  pto_ss.add(decodetree.process(
    '../isa/insn32-@0@.decode'.format(release),
    extra_args: '--static-decode=decode_insn32_' + release.underscorify()))
endforeach
pto_ss.add(decodetree.process(
  '../isa/dialects.decode',
  extra_args: ['--static-decode=decode_dialects', '--insnwidth=64']))

pto_ss.add(files(
  'block_helper.c',
  'bundle-cache.c',
  'context.c',
  'claims.c',
  'fpu_helper.c',
  'frame_helper.c',
  'gqm.c',
  'memory.c',
  'messages.c',
  'saved-header.c',
  'sync_helper.c',
  'translate.c',
  'trap.c',
))
