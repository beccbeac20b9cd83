/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile state as text, for reports and traces
 */
#include "qemu/osdep.h"
#include "state.h"
#include "trace.h"

PTOText pto_shared_operands_text(const PTOHeader *header)
{
    PTOText out = { };

    for (unsigned n = 0; n < header->shared_count; n++) {
        size_t used = strlen(out.text);

        g_snprintf(out.text + used, sizeof(out.text) - used, "%sS%u",
                   n ? ", " : "", header->shared[n].id);
    }
    return out;
}

void pto_trace_bundle(const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;

    trace_pto_bundle(env_cpu(run->env)->cpu_index, pto_op_name(bundle->op),
                     pto_shared_operands_text(&bundle->header).text,
                     pto_shape_text(&run->shape).text, run->scalar[0],
                     run->scalar[1]);
}
