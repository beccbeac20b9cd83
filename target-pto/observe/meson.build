pto_ss.add(dependency('libdw', method: 'pkg-config'), files(
  'backtrace.c',
  'capacity.c',
  'debug-info.c',
  'describe.c',
  'origin.c',
  'profile.c',
  'profile-export.c',
  'profile-places.c',
  'profile-summary.c',
  'report.c',
  'symbols.c',
  'trap-loop.c',
  'unwind.c',
  'warning.c',
))
subdir('check')
