# Default configuration for pto-softmmu

CONFIG_PTO_VIRT=y

# For the board's virtio-mmio slots
CONFIG_VIRTIO_BLK=y
CONFIG_VIRTIO_NET=y
CONFIG_VIRTIO_RNG=y
CONFIG_VIRTIO_SERIAL=y
