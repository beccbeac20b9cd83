pto_ss.add(files(
  'order.c',
  'tiles.c',
  'tlsu.c',
  'unfold.c',
  'window.c',
))
