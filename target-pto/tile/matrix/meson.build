pto_ss.add(files(
  'check.c',
  'operands.c',
  'run.c',
))
