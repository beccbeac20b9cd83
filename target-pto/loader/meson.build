pto_ss.add(files('image.c', 'process.c'))
