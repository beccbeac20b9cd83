pto_ss.add(files(
  'elementwise.c',
))
