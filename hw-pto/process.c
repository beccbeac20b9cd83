/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How another compiler's program starts and ends (D17, D20 and D21)
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "exec/address-spaces.h"
#include "system/reset.h"
#include "system/runstate.h"
#include "arguments.h"
#include "heap.h"
#include "host/hostcall.h"
#include "process.h"

#define GUEST_PAGE_SIZE (4 * KiB)

static const PTOImage *program;
static PTOProcess process;

/* Linux's initial stack */

typedef struct Stack {
    uint64_t data_address;
    GByteArray *data; /* at the top, and pointed to by the words below it */
    GArray *words;
} Stack;

static void add_word(Stack *stack, uint64_t word)
{
    uint64_t stored = cpu_to_le64(word);

    g_array_append_val(stack->words, stored);
}

static void add_pair(Stack *stack, uint64_t key, uint64_t value)
{
    add_word(stack, key);
    add_word(stack, value);
}

static uint64_t add_data(Stack *stack, const void *data, size_t size)
{
    g_byte_array_append(stack->data, data, size);
    return stack->data_address + stack->data->len - size;
}

static void add_strings(Stack *stack, GStrv strings)
{
    for (; *strings; strings++) {
        add_word(stack, add_data(stack, *strings, strlen(*strings) + 1));
    }
    add_word(stack, 0);
}

/* Where the program has them, or else in a copy. */
static uint64_t place_headers(Stack *stack, PTOSpan headers)
{
    const GArray *segments = program->segments;

    for (int i = 0; i < segments->len; i++) {
        const PTOSegment *segment = &g_array_index(segments, PTOSegment, i);
        uint64_t offset = headers.data - segment->contents.data;

        if (pto_span(segment->contents, offset, headers.size).size ==
            headers.size) {
            return segment->address + offset;
        }
    }
    return add_data(stack, headers.data, headers.size);
}

/* What lies from sp to the top, if the data goes at @data_address. */
static GByteArray *make_stack(uint64_t data_address, uint64_t *data_size)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    g_autoptr(GArray) words = g_array_new(false, true, sizeof(uint64_t));
    Stack stack = { data_address, data, words };
    PTOSpan file = program->file;
    uint64_t headers = place_headers(&stack, pto_elf_segments(file));
    GByteArray *all = g_byte_array_new();

    add_word(&stack, g_strv_length(pto_arguments(NULL)));
    add_strings(&stack, pto_arguments(NULL));
    add_strings(&stack, pto_environment());
    add_pair(&stack, AT_PHDR, headers);
    add_pair(&stack, AT_PHENT, sizeof(Elf64_Phdr));
    add_pair(&stack, AT_PHNUM, EHDR(file, e_phnum));
    add_pair(&stack, AT_PAGESZ, GUEST_PAGE_SIZE);
    add_pair(&stack, AT_ENTRY, program->entry);
    add_pair(&stack, AT_NULL, 0);
    g_array_set_size(words, ROUND_UP(words->len, 2));

    *data_size = ROUND_UP(data->len, PTO_STACK_ALIGNMENT);
    g_byte_array_append(all, (void *)words->data,
                        words->len * sizeof(uint64_t));
    return g_byte_array_append(all, data->data, data->len);
}

/* After the board's own reset, which leaves sp at the top. */
static void process_reset(void *opaque)
{
    uint64_t data_size;
    CPUState *cs;

    if (runstate_check(RUN_STATE_INMIGRATE)) {
        return;
    }
    g_byte_array_unref(make_stack(0, &data_size));
    CPU_FOREACH(cs) {
        CPUPTOState *env = cpu_env(cs);
        uint64_t top = env->gpr[PTO_REG_SP];
        g_autoptr(GByteArray) stack = make_stack(top - data_size, &data_size);
        uint64_t sp = top - ROUND_UP(stack->len, PTO_STACK_ALIGNMENT);

        address_space_write(&address_space_memory, sp, MEMTXATTRS_UNSPECIFIED,
                            stack->data, stack->len);
        pto_set_gpr(env, PTO_REG_SP, sp);
        if (process.has_workers && cs != first_cpu) {
            cpu_set_pc(cs, process.worker_entry);
        }
    }
}

static bool check_stack(PTOVirtState *s, Error **errp)
{
    g_autoptr(GByteArray) stack = NULL;
    uint64_t data_size;

    if (!pto_arguments(errp)) {
        return false;
    }
    stack = make_stack(0, &data_size);
    if (stack->len > pto_virt_stack_size(s) / 2) {
        error_setg(errp, "the arguments and the environment need %u bytes, "
                   "more than half of the stack (see stack-size)", stack->len);
        return false;
    }
    return true;
}

/* Exit */

void pto_process_exit(CPUPTOState *env, int status)
{
    pto_host_exit(env, status,
                  pto_exit_ends_process(&process, env_cpu(env) == first_cpu,
                                        false));
}

static int64_t call_exit(PTOHostCall *call)
{
    pto_process_exit(call->env, call->arg[0]);
}

static int64_t call_exit_group(PTOHostCall *call)
{
    pto_host_exit(call->env, call->arg[0],
                  pto_exit_ends_process(&process, false, true));
}

bool pto_process_init(PTOVirtState *s, Error **errp)
{
    static const PTOHostRow core_rows[] = {
        { PTO_HOST_EXIT, call_exit },
        { PTO_HOST_EXIT_GROUP, call_exit_group },
    };

    program = pto_virt_runs_process(s) ? s->images[VIRT_KERNEL] : NULL;
    process = pto_process_of(program,
                             pto_isa_dialect(&s->isa)->runs_on_a_core);
    if (process.on_a_core) {
        pto_host_add_calls(core_rows, ARRAY_SIZE(core_rows));
    }
    if (!program) {
        return true;
    }
    pto_heap_init(s->boot.free_ram, pto_image_end(program));
    qemu_register_reset(process_reset, NULL);
    return check_stack(s, errp);
}
