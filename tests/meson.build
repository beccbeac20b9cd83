# Each test_NAME.py is one Meson test. So is each suite_NAME.py, which is long
# and runs only when asked for. scripts/test reconfigures, so it finds a new
# file, and adds up the reports.
test_files = run_command('find', '.', '-regex', '.*/\\(test\\|suite\\)_\\w*\\.py',
                         '-printf', '%P\n', check: true).stdout().split()

# A sanitizer's status must differ from the 1 that many tests expect. QEMU
# leaves its memory to the kernel at exit, so leaks are not looked for there.
sanitizers = environment()
if get_option('sanitize') != 'none'
  reporting = 'halt_on_error=1:exitcode=99:log_path="@0@"'.format(
    meson.current_build_dir() / 'sanitizer')
  sanitizers.set('ASAN_OPTIONS', reporting + ':detect_leaks=0')
  sanitizers.set('UBSAN_OPTIONS', reporting + ':print_stacktrace=1')
  sanitizers.set('TSAN_OPTIONS',
                 reporting + ':detect_deadlocks=0:suppressions="@0@"'.format(
                   meson.current_source_dir() / 'suppressions.tsan'))
  # GLib's own allocator would pass memory between threads unseen.
  sanitizers.set('G_SLICE', 'always-malloc')
endif

foreach file : test_files
  long = fs.name(file).startswith('suite_')
  name = fs.stem(file).substring(long ? 6 : 5)
  test(name, python,
       args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider',
              meson.current_source_dir() / file,
              '--build-dir=' + meson.project_build_root(),
              '--junitxml=' + meson.current_build_dir() / name + '.xml'],
       env: sanitizers, suite: long ? 'long' : 'default',
       priority: name == 'conformance' ? 1 : 0,
       timeout: get_option('sanitize') == 'none' ? 1800 : 7200)
endforeach
