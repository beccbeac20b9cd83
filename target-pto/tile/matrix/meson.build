pto_ss.add(files(
))
