/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tables of tile operations, as a read-only property of the CPU.  It is a
 * list with an entry for each row, and the source of docs/operations.md.
 */
#include "qemu/osdep.h"
#include "qapi/visitor.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"
#include "qom/object.h"
#include "../release.h"
#include "catalog.h"

static QList *names_of(uint32_t set, const char *(*name)(unsigned bit))
{
    QList *list = qlist_new();

    for (; set; set &= set - 1) {
        qlist_append_str(list, name(ctz32(set)));
    }
    return list;
}

static uint32_t types_of(const PTOTileRelease *release)
{
    uint32_t types = BIT(PTO_DTYPE_NONE);

    for (unsigned code = 0; code < PTO_DTYPE_CODES; code++) {
        types |= pto_type_exists(release->id, code) ? BIT(code) : 0;
    }
    return types;
}

static QDict *describe(const PTOTileRelease *release, const PTOSchema *row)
{
    static const char *const forms[] = {
        [PTO_FORM_LOCAL] = "local",
        [PTO_FORM_SHARED] = "shared",
        [PTO_FORM_MATRIX_LAYOUT] = "matrix-layout",
        [PTO_FORM_ATOMIC] = "atomic",
        [PTO_FORM_SHARED_ATOMIC] = "shared-atomic",
        [PTO_FORM_WEIGHTS] = "weights",
        [PTO_FORM_REGISTER] = "register",
    };
    static const char *const dimensions[] = {
        [PTO_DIMS_SHAPE] = "needed",
        [PTO_DIMS_INHERIT] = "optional",
        [PTO_DIMS_NONE] = "none",
        [PTO_DIMS_OWN] = "special",
        [PTO_DIMS_PART] = "optional",
        [PTO_DIMS_DEFAULTED] = "defaulted",
        [PTO_DIMS_ONES] = "none",
    };
    bool has_cells = pto_layout_exists(release->id, PTO_LAYOUT_CODE_CUBE_M32);
    unsigned attributes = row->attributes & ~(has_cells ? 0 : PTO_ATTR_CELLS);
    QDict *entry = qdict_new();

    qdict_put_str(entry, "name", pto_op_name(row->op));
    qdict_put_str(entry, "form", forms[row->form]);
    qdict_put_str(entry, "dimensions",
                  dimensions[release->dimensions[row->dimensions]]);
    qdict_put(entry, "types",
              names_of(row->types & types_of(release), pto_type_name));
    qdict_put(entry, "attributes", names_of(attributes, pto_attribute_name));
    qdict_put_bool(entry, "masks",
                   release->decode_mask && row->flags & PTO_MASKABLE);
    return entry;
}

static void get_catalog(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    const PTOTileRelease *release =
        pto_tile_release(G_STRUCT_MEMBER_P(obj, GPOINTER_TO_SIZE(opaque)));
    g_autoptr(QList) list = qlist_new();
    QObject *value = QOBJECT(list);

    for (PTOTileOp op = PTO_OP_NONE + 1; op < PTO_OP_COUNT; op++) {
        for (PTOForm form = 0; form < PTO_FORM_COUNT; form++) {
            const PTOSchema *row = pto_find_schema(release, op, form);

            if (row) {
                qlist_append(list, describe(release, row));
            }
        }
    }
    visit_type_any(v, name, &value, errp);
}

void pto_catalog_add_property(ObjectClass *oc, size_t config_offset)
{
    object_class_property_add(oc, "tile-operations", "any", get_catalog, NULL,
                              NULL, GSIZE_TO_POINTER(config_offset));
    object_class_property_set_description(oc, "tile-operations",
        "Each tile operation, with the types and attributes that it takes");
}
