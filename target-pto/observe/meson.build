pto_ss.add(files(
  'deadlock.c',
  'report.c',
  'symbols.c',
))
