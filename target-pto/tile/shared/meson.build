pto_ss.add(files(
  'order.c',
  'peer.c',
  'tiles.c',
  'tlsu.c',
  'unfold.c',
  'window.c',
))
