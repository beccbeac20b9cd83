# Read by QEMU's build, as tests/pto. test_unit.py runs these programs, and
# builds them again for AArch64.
pto_unit_programs = [
  'test-elements',
  'test-kernels',
  'test-matrix',
  'test-profile',
]

pto_unit_targets = []
foreach name : pto_unit_programs
  pto_unit_targets += executable(
    name, name + '.c', genh,
    c_args: ['-ffp-contract=off', '-frounding-math'],
    include_directories: include_directories('../../target/pto'),
    dependencies: [glib, libm, pto_numeric],
    build_by_default: false)
endforeach
alias_target('pto-unit', pto_unit_targets)
