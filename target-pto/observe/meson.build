pto_ss.add(files(
  'origin.c',
  'report.c',
  'symbols.c',
))
