pto_ss.add(dependency('libdw', method: 'pkg-config'),
           cc.find_library('iberty', has_headers: 'libiberty/demangle.h'))
pto_ss.add(files(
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
