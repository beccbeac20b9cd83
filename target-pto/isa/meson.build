pto_ss.add(files(
  'census.c', 'foreign.c', 'isa.c', 'notes.c', 'origin.c', 'print.c'))

pto_ss.add(custom_target(
  output: 'disas-tables.c.inc', depfile: 'disas-tables.d',
  command: [python, meson.project_source_root() / 'scripts/pto/gen-disas-tables',
            '@OUTPUT@', '@DEPFILE@']))
