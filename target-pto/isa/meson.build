pto_ss.add(files('print.c'), custom_target(
  output: 'disas-tables.c.inc', depfile: 'disas-tables.d',
  command: [python, meson.project_source_root() / 'scripts/pto/gen-disas-tables',
            '@OUTPUT@', '@DEPFILE@']))
