printing = files('examples/print.inc')

# Program: its sources, then its options. Each becomes build/guest/NAME.elf.
guest_programs = {
  'attention': [files('examples/attention.c'), ['-O2', '-g']],
  'demo': [files('examples/demo.s'), ['-nostdlib'], printing],
  'matmul': [files('examples/matmul.c'), ['-O2']],
  'pipeline': [files('examples/pipeline.s'), ['-nostdlib'], printing],
  'quarters': [files('examples/quarters.s'), ['-nostdlib'], printing],
  'transformer': [files('examples/transformer.c'), ['-O2']],
  'softmax': [files('examples/softmax.c'), ['-O2', '-g']],
}

foreach name, program : guest_programs
  custom_target(
    output: name + '.elf', input: program[0],
    command: [pto_cc, '-o', '@OUTPUT@', '@INPUT@', program[1]],
    depends: '-nostdlib' in program[1] ? [] : sysroot,
    depend_files: [toolchain_files, program.get(2, [])],
    install: true, install_dir: get_option('datadir') / meson.project_name())
endforeach

subdir('firmware')
subdir('kernel')
subdir('linux')
