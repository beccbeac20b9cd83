project('qemu-system-pto', 'c',
        version: '0.1.0',
        license: 'GPL-2.0-or-later',
        meson_version: '>=1.0.0',
        default_options: ['c_std=gnu11', 'optimization=2', 'warning_level=2'])

fs = import('fs')

# The system's own, for which the distribution installs pytest.
python = find_program('/usr/bin/python3')

# QEMU has a build system of its own. It is given this project's directories
# as links, and is asked on every build whether anything has changed.
qemu_dir = meson.project_build_root() / 'qemu'
qemu_source = get_option('qemu_source')
if qemu_source != ''
  qemu_source = meson.project_source_root() / fs.expanduser(qemu_source)
endif

message('Preparing QEMU\'s source')
fetched = run_command('scripts/fetch-qemu', qemu_dir, qemu_source, check: false)
if fetched.returncode() != 0
  error(fetched.stderr().strip())
endif
build_qemu = [find_program('scripts/build-qemu'), qemu_dir, qemu_source]

emulator = custom_target(
  output: 'qemu-system-pto',
  command: [build_qemu, 'qemu-system-pto', '@OUTPUT@'],
  build_always_stale: true, console: true,
  install: true, install_dir: get_option('bindir'))

# What scripts/bench compares with; built only when it is named.
custom_target(
  output: 'qemu-system-riscv64',
  command: [build_qemu, 'qemu-system-riscv64', '@OUTPUT@'],
  build_always_stale: true, console: true)

unit_programs = custom_target(
  output: 'unit-programs',
  command: [build_qemu, 'pto-unit'],
  build_always_stale: true, console: true)

# The tools are links to the scripts, which find their package and tables
# beside their real selves. An installation keeps that arrangement.
tools_dir = get_option('libdir') / 'pto'
tools = {}
foreach name : ['pto-as', 'pto-cc', 'pto-objdump']
  tools += {name: custom_target(
    output: name, input: 'scripts' / name, build_by_default: true,
    command: ['ln', '-sfr', '@INPUT@', '@OUTPUT@'])}
  install_data('scripts' / name, install_dir: tools_dir / 'scripts')
  install_symlink(name, install_dir: get_option('bindir'),
                  pointing_to: get_option('prefix') / tools_dir / 'scripts' / name)
endforeach
pto_as = tools['pto-as']
pto_cc = tools['pto-cc']
foreach dir : ['scripts/toolchain', 'target-pto/isa', 'guest/runtime']
  install_subdir(dir, install_dir: tools_dir / fs.parent(dir),
                 exclude_directories: '__pycache__')
endforeach

# The emulator's disassembler, for pto-objdump and pto-gdb.
disassembler = shared_module(
  'pto-disas', 'target-pto/isa/print.c',
  custom_target(
    output: 'disas-tables.c.inc', depfile: 'disas-tables.d',
    command: [find_program('scripts/gen-disas-tables'), '@OUTPUT@', '@DEPFILE@']),
  dependencies: dependency('glib-2.0'),
  install: true, install_dir: tools_dir / 'scripts')

# What a guest program must be built again for.
toolchain_files = files(run_command(
  'find', 'scripts/toolchain', 'target-pto/isa', 'guest/runtime', '-type', 'f',
  '-not', '-name', '*.pyc', check: true).stdout().split())

foreach dir : ['scripts', 'guest', 'tests']
  if fs.is_file(dir / 'meson.build')
    subdir(dir)
  endif
endforeach
