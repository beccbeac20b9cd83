# Each test_NAME.py is one Meson test. So is each suite_NAME.py, which is long
# and runs only when asked for. scripts/test reconfigures, so it finds a new
# file, and adds up the reports.
test_files = run_command('find', '.', '-regex', '.*/\\(test\\|suite\\)_\\w*\\.py',
                         '-printf', '%P\n', check: true).stdout().split()

foreach file : test_files
  long = fs.name(file).startswith('suite_')
  name = fs.stem(file).substring(long ? 6 : 5)
  test(name, python,
       args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider',
              meson.current_source_dir() / file,
              '--build-dir=' + meson.project_build_root(),
              '--sanitize=' + get_option('sanitize'),
              '--junitxml=' + meson.current_build_dir() / name + '.xml'],
       suite: long ? 'long' : 'default',
       priority: name == 'conformance' ? 1 : 0,
       timeout: get_option('sanitize') == 'none' ? 1800 : 7200)
endforeach
