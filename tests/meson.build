# Each test_*.py is one Meson test. scripts/test reconfigures, so it finds
# a new file, and adds up the reports.
test_files = run_command('find', '.', '-name', 'test_*.py', '-printf', '%P\n',
                         check: true).stdout().split()

foreach file : test_files
  name = file.replace('test_', '').replace('.py', '').replace('/', '-')
  test(name, python,
       args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider',
              meson.current_source_dir() / file,
              '--build-dir=' + meson.project_build_root(),
              '--junitxml=' + meson.current_build_dir() / name + '.xml'],
       depends: [emulator, unit_programs, disassembler, pto_as, pto_cc,
                 tools['pto-objdump']],
       priority: name == 'conformance' ? 1 : 0,
       timeout: 1800)
endforeach
