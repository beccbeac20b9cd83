/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tables of tile operations, as a read-only property of the CPU.  It is a
 * list with an entry for each row, and the source of docs/operations.md.
 */
#include "qemu/osdep.h"
#include "qapi/visitor.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"
#include "../op.h"
#include "catalog.h"

static QList *names_of(uint32_t set, const char *(*name)(unsigned bit))
{
    QList *list = qlist_new();

    for (; set; set &= set - 1) {
        qlist_append_str(list, name(ctz32(set)));
    }
    return list;
}

static QDict *describe(const PTOSchema *row)
{
    static const char *const forms[] = {
        [PTO_FORM_LOCAL] = "local",
        [PTO_FORM_SHARED] = "shared",
        [PTO_FORM_MATRIX_LAYOUT] = "matrix-layout",
    };
    static const char *const dimensions[] = {
        [PTO_DIMS_SHAPE] = "needed",
        [PTO_DIMS_INHERIT] = "optional",
        [PTO_DIMS_NONE] = "none",
        [PTO_DIMS_OWN] = "special",
    };
    QDict *entry = qdict_new();

    qdict_put_str(entry, "name", pto_op_name(row->op));
    qdict_put_str(entry, "form", forms[row->form]);
    qdict_put_str(entry, "dimensions", dimensions[row->dimensions]);
    qdict_put(entry, "types", names_of(row->types, pto_type_name));
    qdict_put(entry, "attributes",
              names_of(row->attributes, pto_attribute_name));
    return entry;
}

static void get_catalog(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    g_autoptr(QList) list = qlist_new();
    QObject *value = QOBJECT(list);

    for (PTOTileOp op = PTO_OP_NONE + 1; op < PTO_OP_COUNT; op++) {
        for (PTOForm form = 0; form <= PTO_FORM_MATRIX_LAYOUT; form++) {
            const PTOSchema *row = pto_find_schema(op, form);

            if (row) {
                qlist_append(list, describe(row));
            }
        }
    }
    visit_type_any(v, name, &value, errp);
}

void pto_catalog_add_property(ObjectClass *oc)
{
    object_class_property_add(oc, "tile-operations", "any", get_catalog, NULL,
                              NULL, NULL);
    object_class_property_set_description(oc, "tile-operations",
        "Each tile operation, with the types and attributes that it takes");
}
