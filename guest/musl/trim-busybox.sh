#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# In BusyBox's tree, make the default .config static, and leave out the applets
# for servers and for hardware that the board lacks.
set -eu

# Of these folders,
folders='console-tools e2fsprogs loginutils mailutils miscutils modutils
    networking printutils runit sysklogd util-linux'
# only these applets stay.
kept='BC CAL CHRT CLEAR CRYPTPW DC DMESG FLOCK GETOPT HEXDUMP HOSTNAME IFCONFIG
    IP LESS MOUNT MOUNTPOINT NC PING RESET REV ROUTE SETSID STRINGS TASKSET TIME
    TREE UMOUNT XXD'
# Elsewhere, these go.
dropped='DPKG DPKG_DEB HUSH SHELL_HUSH LZOP RPM RPM2CPIO NMETER POWERTOP IOSTAT
    MPSTAT SMEMCAP BOOTCHARTD FEATURE_MOUNT_LABEL SHA1_HWACCEL SHA256_HWACCEL'

# shellcheck disable=SC2086 # lists of words
{
    grep -rhoP '^//applet:\s*IF_\K\w+' $folders |
        grep -vxF "$(printf '%s\n' $kept)"
    printf '%s\n' $dropped
} | sed 's/.*/s,^CONFIG_&=y,# CONFIG_& is not set,/' > trim.sed
sed -i -f trim.sed -e 's/^# \(CONFIG_STATIC\) is not set/\1=y/' .config
