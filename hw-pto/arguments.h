/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The program's arguments and environment
 */
#ifndef HW_PTO_ARGUMENTS_H
#define HW_PTO_ARGUMENTS_H

#include "hw/boards.h"

/* Each file, if there is one, holds strings that end with a zero byte. */
bool pto_arguments_init(const MachineState *ms, const char *arguments_file,
                        const char *environment_file, Error **errp);

/*
 * The program's name and then its arguments: from the file, or else from
 * -semihosting-config, or else from -kernel and -append. NULL if the quotes of
 * -append do not match. The caller frees neither this nor the environment.
 */
GStrv pto_arguments(Error **errp);
GStrv pto_environment(void);

/* Complete /chosen, in which bootargs may take @room bytes. */
void pto_arguments_describe(void *fdt, size_t room);

#endif
