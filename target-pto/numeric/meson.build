# The files in vector/ are compiled once for each vector path of the host.
# paths.h lists the same paths for C.
pto_vector_sources = files(
  'matrix/panel.c',
  'matrix/scaling.c',
  'vector/arithmetic.c',
  'vector/bounds.c',
  'vector/convert.c',
  'vector/elementary.c',
  'vector/integer.c',
  'vector/move.c',
  'vector/narrow.c',
  'vector/order.c',
)

pto_vector_paths = {}
if host_machine.cpu_family() == 'x86_64'
  avx2_args = ['-mavx2', '-mfma', '-mf16c']
  pto_vector_paths = {
    'sse2': ['-mno-avx'],
    'avx2': avx2_args + ['-mno-avx512f'],
    'avx512': avx2_args + ['-mavx512f', '-mavx512bw', '-mavx512dq',
                           '-mavx512vl'],
  }
elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  pto_vector_paths = {'neon': []}
endif

# Otherwise GCC 12 builds a loop's vector constants anew in each turn.
pto_vector_args = cc.get_supported_arguments(
  '-mtune-ctrl=^inter_unit_moves_to_vec')

pto_vector_objects = []
foreach path, args : pto_vector_paths
  # The compiler must round just where the source says.
  pto_vector_objects += static_library(
    'pto-' + path, pto_vector_sources, genh,
    c_args: [args, pto_vector_args, '-DPTO_VECTOR_PATH=' + path, '-O2',
             '-ffp-contract=off'],
    dependencies: glib,
    build_by_default: false).extract_all_objects(recursive: false)
endforeach

pto_numeric = declare_dependency(link_with: static_library(
  'pto-numeric', genh,
  files(
    'drivers.c',
    'element.c',
    'elementary.c',
    'formats.c',
    'kernels.c',
    'matrix/maxima.c',
    'matrix/postprocess.c',
    'matrix/product.c',
    'matrix/scales.c',
    'matrix/terms.c',
    'real.c',
    'reduce.c',
    'reference.c',
    'scan.c',
  ),
  objects: pto_vector_objects,
  dependencies: glib,
  build_by_default: false))
