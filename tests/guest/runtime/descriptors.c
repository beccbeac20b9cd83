/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pipes, copies of descriptors, and patterns; the host must print the same. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SHOW(call) (errno = 0, show(#call, call))

static void show(const char *call, long result)
{
    printf("%s: %ld%s%s%s%s\n", call, result, errno == EBADF ? " EBADF" : "",
           errno == EAGAIN ? " EAGAIN" : "", errno == EPIPE ? " EPIPE" : "",
           errno == EINVAL ? " EINVAL" : "");
}

int main(void)
{
    char text[32] = "";
    int ends[2], saved;
    regmatch_t found[2];
    regex_t pattern;

    signal(SIGPIPE, SIG_IGN);
    SHOW(pipe(ends));
    SHOW(ends[0] * 100 + ends[1]);
    SHOW(saved = dup(STDOUT_FILENO));
    fflush(stdout);
    dup2(ends[1], STDOUT_FILENO);
    puts("through the pipe");
    fflush(stdout);
    SHOW(dup2(saved, STDOUT_FILENO));
    SHOW(close(saved));
    SHOW(close(ends[1]));
    SHOW(read(ends[0], text, sizeof(text)));
    SHOW(read(ends[0], text, sizeof(text)));
    printf("got %s", text);

    SHOW(dup2(ends[0], ends[0]));
    SHOW(dup2(ends[0], 40));
    SHOW(dup2(41, 41));
    SHOW(dup2(41, 40));
    SHOW(dup2(40, -1));
    SHOW(dup(41));
    SHOW(pipe2(ends, O_TRUNC));
    SHOW(pipe2(ends, O_NONBLOCK | O_CLOEXEC));
    SHOW(read(ends[0], text, 1));
    SHOW(close(ends[0]));
    SHOW(write(ends[1], text, 1));

    SHOW(!fnmatch("*.[ch]", "a/b.c", 0));
    SHOW(!fnmatch("*.[ch]", "a/b.c", FNM_PATHNAME));
    SHOW(regcomp(&pattern, "t([a-z]+)h|x{2}", REG_EXTENDED));
    SHOW(regexec(&pattern, "go through", 2, found, 0));
    SHOW(found[1].rm_so * 100 + found[1].rm_eo);
    SHOW(!regexec(&pattern, "x", 0, NULL, 0));
    regfree(&pattern);
    puts("done");
}
