# The emulator that scripts/bench compares with

CONFIG_RISCV_VIRT=y
