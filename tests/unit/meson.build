# Read by QEMU's build, as tests/pto, so that these programs can use its
# softfloat and utilities. Paths are relative to QEMU's tree.

pto_unit_args = [
  '-DCOMPILING_PER_TARGET',
  '-DCONFIG_TARGET="pto-softmmu-config-target.h"',
  '-DCONFIG_DEVICES="pto-softmmu-config-devices.h"',
]
pto_unit_headers = [genh, config_target_h['pto-softmmu']]
pto_unit_inc = include_directories('../../target/pto')
pto_unit_softfloat = static_library(
  'pto-softfloat', meson.project_source_root() / 'fpu/softfloat.c',
  pto_unit_headers, c_args: pto_unit_args, dependencies: qemuutil)

# Program name: its sources and dependencies. tests/test_unit.py runs each
# program whose name starts with "test-".
pto_unit_programs = {
}

pto_unit_targets = [pto_unit_softfloat]
foreach name, program : pto_unit_programs
  pto_unit_targets += executable(
    name, program['sources'], pto_unit_headers,
    c_args: pto_unit_args,
    include_directories: pto_unit_inc,
    link_with: [pto_unit_softfloat, program.get('link_with', [])],
    dependencies: [qemuutil, libm, program.get('dependencies', [])])
endforeach
alias_target('pto-unit', pto_unit_targets)
