# The C++ library: LLVM's libunwind, libc++abi and libc++, unpatched.

llvm = meson.project_build_root() / 'src/llvm-runtimes'
llvm_fetched = custom_target(
  output: 'fetched', capture: true,
  command: [fetch_debian, 'llvm-toolchain-19', llvm, 'compiler-rt/lib/builtins',
            'libcxx/LICENSE.TXT', 'libcxx/include', 'libcxx/src',
            'libcxx/test/support', 'libcxx/vendor', 'libcxxabi', 'libunwind'])
here = meson.current_source_dir()

unwind_flags = [
  '-fexceptions', '-I' + llvm / 'libunwind/include',
  '-I' + llvm / 'libunwind/src', '-D_LIBUNWIND_IS_BAREMETAL',
  '-D_LIBUNWIND_IS_NATIVE_ONLY', '-D__riscv', '-D__riscv_xlen=64']
library_flags = [
  '-std=c++23', '-I' + meson.current_build_dir(),
  '-I' + llvm / 'libcxx/include', '-I' + llvm / 'libcxx/src',
  '-I' + llvm / 'libcxxabi/include', '-D_GNU_SOURCE',
  '-D_LIBCPP_BUILDING_LIBRARY', '-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES',
  '-DLIBCXX_BUILDING_LIBCXXABI']
assertion_handler = custom_target(
  output: '__assertion_handler', depends: llvm_fetched,
  command: ['cp', llvm / 'libcxx/vendor/llvm/default_assertion_handler.in',
            '@OUTPUT@'])

# Archive: groups of a directory, flags, a suffix and the names of sources.
# The slowest of each come first, so that no core is left alone with one.
cxx_sources = {
  'c++': [
    [llvm / 'libcxx/src', library_flags, '.cpp', '''
       locale ios.instantiations algorithm string
       any atomic barrier bind call_once charconv chrono condition_variable
       condition_variable_destructor error_category exception expected
       fstream functional future hash ios iostream memory memory_resource mutex
       mutex_destructor new_handler new_helpers optional ostream print random
       random_shuffle regex ryu/d2fixed ryu/d2s ryu/f2s shared_mutex stdexcept
       strstream system_error thread typeinfo valarray variant vector
       verbose_abort'''],
    [llvm / 'libcxx/src/filesystem', library_flags, '.cpp', '''
       operations path directory_entry directory_iterator filesystem_clock
       filesystem_error'''],
    # The demangler goes by the machine's name for the size of a long double.
    [llvm / 'libcxxabi/src',
     [library_flags, '-D_LIBCXXABI_BUILDING_LIBRARY', '-DHAS_THREAD_LOCAL',
      '-D__riscv'],
     '.cpp', '''
       cxa_demangle
       abort_message cxa_aux_runtime cxa_default_handlers cxa_exception
       cxa_exception_storage cxa_guard cxa_handlers cxa_personality
       cxa_thread_atexit cxa_vector cxa_virtual fallback_malloc
       private_typeinfo stdlib_exception stdlib_new_delete stdlib_stdexcept
       stdlib_typeinfo'''],
  ],
  # What even pto-cc links.
  'unwind': [
    [llvm / 'libunwind/src', unwind_flags, '.c',
     'UnwindLevel1 UnwindLevel1-gcc-ext'],
    # It reads words of a table that need not be aligned.
    [llvm / 'compiler-rt/lib/builtins', ['-fexceptions', '-fmax-type-align=1'],
     '.c', 'gcc_personality_v0'],
    [here, [unwind_flags, '-fno-exceptions', '-fno-rtti'], '.cpp', 'unwinder'],
    [here, [], '.S', 'registers'],
    [here, [], '.c', 'handle'],
  ],
}

# What differs with the C library: its target, the folder of the configuring
# headers, flags for all, and more groups. One that is like another, but for the
# release, only lowers again what clang has made for that.
newlib = {
  'c': sysroot, 'headers': here / 'include',
  # That C library has no openat().
  'flags': ['-I' + here, '-DREMOVE_ALL_USE_DIRECTORY_ITERATOR'],
  'c++': [[here, library_flags, '.cpp', 'threads']],
}
cxx_systems = {
  'sysroot': newlib + {'is_saved': true},
  'sysroot-v0.59.1': newlib + {
    'c': sysroot_0_59_1, 'like': 'sysroot',
    'flags': [newlib['flags'], '-mcpu=v0.59.1'],
  },
  'sysroot-linux': {
    'c': linux_sysroot, 'headers': here / 'linux',
    'flags': '--target=pto-linux-musl',
  },
}

gather_cxx = {}
saved = {}
foreach library, system : cxx_systems
  archives = []
  foreach archive, groups : cxx_sources
    objects = []
    foreach group : groups + system.get(archive, [])
      foreach name : group[3].split()
        stem = library + '.' + fs.name(name)
        is_saved = system.get('is_saved', false) and group[2] != '.S'
        source = saved.get(system.get('like', '') + '.' + fs.name(name),
                           group[0] / name + group[2])
        object = custom_target(
          output: [stem + '.o', is_saved ? stem + '.riscv' : []],
          depfile: stem + '.d',
          command: [pto_cc, '-O2', '-w', '-DNDEBUG', '-nostdinc++',
                    '-ffunction-sections', '-fdata-sections', '-mcmodel=medany',
                    '-I' + system['headers'], group[1], system['flags'],
                    '-ffile-prefix-map=' + meson.project_source_root() + '=pto',
                    '-ffile-prefix-map=' + meson.project_build_root() + '=pto',
                    '-MMD', '-MF', '@DEPFILE@', '-c', '-o', '@OUTPUT0@',
                    is_saved ? '-save-riscv' : [], source],
          depends: [system['c'], assertion_handler],
          depend_files: toolchain_files)
        objects += object[0]
        saved += is_saved ? {stem: object[1]} : {}
      endforeach
    endforeach
    archives += custom_target(
      output: f'@library@.lib@archive@.a', input: objects,
      command: ['sh', '-c', 'rm -f "$0" && riscv64-unknown-elf-ar qcsD "$0" "$@"',
                '@OUTPUT@', '@INPUT@'])
  endforeach
  gather_cxx += {library: [find_program('gather.sh'), '@OUTPUT@', llvm,
                           system['headers'], assertion_handler, archives]}
endforeach
