# An installation can be moved, so its copy finds the tools on PATH.
configure_file(input: 'pto-cross.ini.in', output: '@BASENAME@',
               configuration: {'prefix': 'pto-'},
               install_dir: get_option('datadir') / meson.project_name())
