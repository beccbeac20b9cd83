/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _SYS_IOCTL_H
#define _SYS_IOCTL_H

/* No request is known, so this always fails with ENOTTY. */
int ioctl(int fd, unsigned long request, ...);

#endif
