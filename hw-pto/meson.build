pto_ss = ss.source_set()

hw_arch += {'pto': pto_ss}
