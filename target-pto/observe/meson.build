pto_ss.add(files(
  'report.c',
  'symbols.c',
))
