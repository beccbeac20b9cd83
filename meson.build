project('qemu-system-pto', 'c',
        version: files('VERSION'),
        license: 'GPL-2.0-or-later',
        meson_version: '>=1.0.0',
        default_options: ['c_std=gnu11', 'optimization=2', 'warning_level=2',
                          'libdir=lib'])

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

prebuilt = get_option('prebuilt')
if prebuilt == ''
  message('Preparing QEMU\'s source')
  fetched = run_command('scripts/fetch-qemu', qemu_dir, qemu_source,
                        check: false)
  if fetched.returncode() != 0
    error(fetched.stderr().strip())
  endif
endif

# qemu-system-riscv64 is what scripts/bench compares with, and pto-unit the
# programs of tests/numeric. They are built only when they are named.
qemu_targets = {}
foreach name : ['qemu-system-pto', 'qemu-pto', 'qemu-system-riscv64',
                'pto-unit']
  if prebuilt == ''
    command = [find_program('scripts/build-qemu'),
               '--sanitize=' + get_option('sanitize'), qemu_dir, qemu_source,
               name]
    command += name == 'pto-unit' ? [] : '@OUTPUT@'
  else
    command = ['ln', '-sf', meson.project_source_root() / prebuilt / name,
               '@OUTPUT@']
  endif
  qemu_targets += {name: custom_target(
    output: name, command: command, build_always_stale: true, console: true,
    install: name.endswith('-pto'), install_dir: get_option('bindir'))}
endforeach
emulator = qemu_targets['qemu-system-pto']

fetch_debian = find_program('scripts/fetch-debian')

# The tools are links to the scripts, which find their package and tables
# beside their real selves. An installation keeps that arrangement, with
# tools_dir in the place of the checkout.
tools_dir = get_option('libdir') / 'pto'
relative = ['realpath', '-ms', '--relative-to']
tools_from_bindir = run_command(
  relative, get_option('prefix') / get_option('bindir'),
  get_option('prefix') / tools_dir / 'scripts',
  check: true).stdout().strip()
tool_summaries = {
  'pto-ar': 'make archives of PTO objects',
  'pto-as': 'assemble PTO code',
  'pto-c++': 'compile and link PTO programs in C++',
  'pto-cc': 'compile and link PTO programs',
  'pto-gdb': 'debug a program on qemu-system-pto',
  'pto-ld': 'link PTO programs',
  'pto-objdump': 'disassemble PTO code',
  'pto-run': 'run a PTO program as a command of the host',
}
help2man = find_program('help2man')
tools = {}
foreach name, summary : tool_summaries
  tools += {name: custom_target(
    output: name, input: 'scripts' / name, build_by_default: true,
    command: ['ln', '-sfr', '@INPUT@', '@OUTPUT@'])}
  install_data('scripts' / name, install_dir: tools_dir / 'scripts')
  install_symlink(name, install_dir: get_option('bindir'),
                  pointing_to: tools_from_bindir / name)
  custom_target(
    output: name + '.1', input: tools[name],
    command: [help2man, '--no-info', '--output=@OUTPUT@',
              '--name=' + summary,
              '--source=' + meson.project_name() + ' ' + meson.project_version(),
              '--version-string=' + meson.project_version(), './@INPUT@'],
    install: true, install_dir: get_option('mandir') / 'man1')
endforeach
# Other names of scripts. configure looks for GCC's before any other, and
# pto-ar's script becomes whichever of binutils it is called as.
tool_aliases = {'pto-gcc': 'pto-cc', 'pto-g++': 'pto-c++'}
foreach name : ['addr2line', 'nm', 'objcopy', 'ranlib', 'readelf', 'size',
                'strings', 'strip']
  tool_aliases += {'pto-' + name: 'pto-ar'}
endforeach
tool_links = []
foreach name, script : tool_aliases
  tool_links += custom_target(
    output: name, input: 'scripts' / script, build_by_default: true,
    command: ['ln', '-sfr', '@INPUT@', '@OUTPUT@'])
  install_symlink(name, install_dir: get_option('bindir'),
                  pointing_to: tools_from_bindir / script)
endforeach

# What other projects' build systems read.
configure_file(input: 'toolchain/cross/pto-cross.ini.in', output: '@BASENAME@',
               configuration: {'prefix': meson.project_build_root() / 'pto-'})
configure_file(input: 'toolchain/cross/pto-toolchain.cmake',
               output: '@PLAINNAME@', copy: true,
               install_dir: get_option('datadir') / meson.project_name())
subdir('toolchain/cross')

pto_as = tools['pto-as']
pto_cc = tools['pto-cc']
install_data('VERSION', install_dir: tools_dir)
tool_sources = ['toolchain', 'target-pto/isa', 'guest/runtime']
foreach dir : tool_sources
  install_subdir(dir, install_dir: tools_dir / fs.parent(dir),
                 exclude_directories: '__pycache__')
endforeach
# Users cannot write there, and would have Python compile them at every run.
meson.add_install_script(
  'sh', '-c', 'cd "$MESON_INSTALL_DESTDIR_PREFIX" && exec "$@"', 'sh',
  python, '-m', 'compileall', '-q', tools_dir / 'toolchain')

# The module pto: in python/ of the build, and where Debian's Python looks.
python_module = 'toolchain/python/pto.py'
custom_target(
  output: 'python', input: python_module, build_by_default: true,
  command: ['sh', '-c', 'mkdir -p "$1" && ln -sfr "$0" "$1"',
            '@INPUT@', '@OUTPUT@'])
python_dir = run_command(
  python, '-c',
  'import sys; print("lib/python%d.%d/dist-packages" % sys.version_info[:2])',
  check: true).stdout().strip()
install_symlink('pto.py', install_dir: python_dir,
                pointing_to: run_command(
                  relative, get_option('prefix') / python_dir,
                  get_option('prefix') / tools_dir / python_module,
                  check: true).stdout().strip())

install_man('docs/qemu-pto.1', 'docs/qemu-system-pto.1')
doc_dir = get_option('datadir') / 'doc' / meson.project_name()
install_data('COPYING', 'README.md', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir,
               exclude_files: ['qemu-pto.1', 'qemu-system-pto.1'])
# What the manual links to lies beside it, as in the checkout.
foreach dir : ['examples', 'firmware', 'kernel']
  install_subdir('guest' / dir, install_dir: doc_dir / 'guest',
                 exclude_directories: '__pycache__', exclude_files: 'meson.build')
endforeach
foreach dir : tool_sources
  install_symlink(fs.name(dir), install_dir: doc_dir / fs.parent(dir),
                  pointing_to: run_command(
                    relative, get_option('prefix') / doc_dir / fs.parent(dir),
                    get_option('prefix') / tools_dir / dir,
                    check: true).stdout().strip())
endforeach

# The emulator's disassembler, for pto-objdump and pto-gdb.
disassembler = shared_module(
  'pto-disas', 'target-pto/isa/foreign.c', 'target-pto/isa/isa.c',
  'target-pto/isa/census.c', 'target-pto/isa/notes.c',
  'target-pto/isa/origin.c', 'target-pto/isa/print.c',
  custom_target(
    output: 'disas-tables.c.inc', depfile: 'disas-tables.d',
    command: [find_program('scripts/gen-disas-tables'), '@OUTPUT@', '@DEPFILE@']),
  c_args: '-Wno-missing-field-initializers',
  dependencies: dependency('glib-2.0'),
  install: true, install_dir: tools_dir / 'scripts')

# What a guest program must be built again for.
compiler_parts = run_command(
  python, '-c', 'from scripts.libraries import *\n' +
  'print(*(path.relative_to(PROJECT) for path in PTO_CC_PARTS))',
  check: true).stdout().split()
toolchain_files = files(run_command(
  'find', compiler_parts, 'guest/runtime', '-type', 'f',
  '-not', '-name', '*.pyc', check: true).stdout().split())

# The C library, where pto-cc looks for it, and the same for the benchmarks'
# peer.
build_sysroot = find_program('scripts/build-sysroot')
build_linux_sysroot = find_program('scripts/build-linux-sysroot')
# Who brings QEMU's source may have no network, and still gets all but C.
if qemu_source != '' and run_command(
    build_sysroot, '--fetch', meson.project_build_root() / 'sysroot',
    check: false).returncode() != 0
  warning('there will be no C library, as its sources cannot be fetched; ' +
          'see "Without a network" in docs/building.md')
  build_sysroot = disabler()
endif
if qemu_source != '' and run_command(
    build_linux_sysroot, '--fetch', meson.project_build_root() / 'sysroot-linux',
    check: false).returncode() != 0
  warning('there will be no C library for Linux, as its sources cannot ' +
          'be fetched')
  build_linux_sysroot = disabler()
endif
sysroots = {}
foreach machine, name : {'pto': 'sysroot', 'riscv': 'riscv-sysroot'}
  if prebuilt != '' and fs.is_dir(prebuilt / name)
    command = ['ln', '-sfn', meson.project_source_root() / prebuilt / name]
  else
    command = [build_sysroot, '--machine', machine]
  endif
  sysroots += {machine: custom_target(
    output: name, command: [command, '@OUTPUT@'],
    depend_files: toolchain_files,
    install: machine == 'pto', install_dir: tools_dir / 'scripts')}
endforeach
sysroot = sysroots['pto']

# With these come all the other libraries.
link_prebuilt = ['ln', '-sfn']
prebuilt_dir = meson.project_source_root() / prebuilt
has_libraries = prebuilt != '' and fs.is_dir(prebuilt / 'sysroot')

# The C library for -mcpu=v0.59.1.
sysroot_0_59_1 = custom_target(
  output: 'sysroot-v0.59.1', depends: sysroot,
  command: [has_libraries ? [link_prebuilt, prebuilt_dir / 'sysroot-v0.59.1']
                          : [build_sysroot, '--release=0.59.1'], '@OUTPUT@'],
  depend_files: toolchain_files,
  install: true, install_dir: tools_dir / 'scripts')

# musl, for --target=pto-linux-musl.
linux_files = files(run_command(
  'find', 'guest/musl', 'guest/linux/arch/pto/include/uapi', '-type', 'f',
  check: true).stdout().split())
linux_sysroot = custom_target(
  output: 'sysroot-linux',
  command: [has_libraries ? [link_prebuilt, prebuilt_dir / 'sysroot-linux']
                          : build_linux_sysroot, '@OUTPUT@'],
  depend_files: [toolchain_files, linux_files],
  install: true, install_dir: tools_dir / 'scripts')
install_subdir('guest/musl', install_dir: tools_dir / 'guest',
               exclude_files: 'trim-busybox.sh')

# The C++ libraries, which pto-c++ looks for beside those.
if not has_libraries
  subdir('guest/cxx')
endif
cxx_sysroots = {}
foreach name, library : {'sysroot': sysroot, 'sysroot-v0.59.1': sysroot_0_59_1,
                         'sysroot-linux': linux_sysroot}
  cxx_sysroots += {name: custom_target(
    output: name + '-c++', depends: library,
    command: has_libraries
      ? [link_prebuilt, prebuilt_dir / name + '-c++', '@OUTPUT@']
      : gather_cxx[name],
    install: true, install_dir: tools_dir / 'scripts')}
endforeach

# The programs from Debian that scripts/bench runs; they take minutes to build.
riscv_cc = custom_target(
  output: 'riscv-cc', input: 'tests/bench/riscv/riscv-cc',
  command: ['ln', '-sfr', '@INPUT@', '@OUTPUT@'])
foreach machine, needed : {
    'pto-v0.58.3': [pto_cc, sysroot, cxx_sysroots['sysroot']],
    'pto-v0.59.1': [pto_cc, sysroot_0_59_1, cxx_sysroots['sysroot-v0.59.1']],
    'riscv': [riscv_cc, sysroots['riscv'], cxx_sysroots['sysroot']]}
  foreach name : ['cjson', 'lua', 'pugixml', 'sqlite', 'xz', 'zlib']
    custom_target(
      output: f'@name@-@machine@.path', capture: true, depends: needed,
      command: [find_program('scripts/build-program'),
                meson.project_build_root(), machine, name])
  endforeach
endforeach

# Those for Linux: build/programs/NAME-linux holds each.
linux_programs = {}
foreach name : ['busybox', 'lua', 'pigz', 'sqlite']
  linux_programs += {name: custom_target(
    output: f'@name@-linux.path', capture: true,
    command: [find_program('scripts/build-program'),
              meson.project_build_root(), 'linux', name],
    depends: [pto_cc, linux_sysroot])}
endforeach

subdir('target-pto/observe/plugins')
custom_target(
  output: 'plugins', build_by_default: true,
  command: ['sh', '-c', 'rm -rf "$1" && ln -s "$0" "$1"',
            'target-pto/observe/plugins', '@OUTPUT@'])
subdir('guest')
subdir('tests')
