// Decides how each read of a neighbour gets its value. A constant offset becomes a *tap*, which the
// schedule loads. A computed offset within a declared reach() indexes a *box* of taps, which holds
// all offsets that it may have. Any other read goes to memory.
#include <inttypes.h>
#include <stdlib.h>

#include "lang/analyse/statement.h"
#include "lang/preprocess/constant.h"
#include "support/checked.h"

// The offsets that one read may have. A constant read is a box of radius 0.
typedef struct box {
    int centre[3], radius[3];
} box;

typedef struct neighbour_read {
    struct neighbour_read *next;
    const vxs_token *name, *open; // The bracket before its offsets.
    box offsets;
    bool is_computed;
    size_t first_tap;
} neighbour_read;

typedef struct read_list {
    neighbour_read *first, *last;
} read_list;

typedef struct body_reader {
    vxs_unit *unit;
    vxs_function *stencil;
    vxs_function_body *body;
    read_list reads[VXS_MAX_PARAMS + VXS_MAX_PLANES]; // By `number`.

    // These describe the field that is being planned.
    vxs_tap taps[VXS_MAX_TAPS];
    size_t tap_count;
    const neighbour_read *boxes[VXS_MAX_LOOP_TAPS];
    size_t box_count;
} body_reader;

static vxs_status read_offset(const vxs_function *stencil, vxs_token_range range, int axis,
                              neighbour_read *read)
{
    const char *name = vxs_spelling(read->name), letter = "xyz"[axis];
    vxs_constant value;
    if (vxs_evaluate(range, VXS_IN_BODY, &value) != NULL) {
        read->is_computed = true;
        read->offsets.radius[axis] = stencil->reach[axis];
        return VXS_OK;
    }
    if (vxs_is_real(value.element) || value.components > 1)
        return vxs_fail_at(read->name,
                           "the %c offset of '%s' must be an integer; to read between "
                           "voxels use vxs_sample(%s, position)",
                           letter, name, name);
    if (value.element == VXS_ELEMENT_UINT) // As if it were passed for an int.
        vxs_convert(&value, VXS_ELEMENT_INT);
    const int64_t offset = vxs_constant_integer(&value);
    const int limit = stencil->has_promise ? stencil->reach[axis] : VXS_MAX_OFFSET;
    const bool is_past = offset < -limit || offset > limit;
    // An offset from a table that is too large for a tap can still be read from memory.
    if (is_past && !stencil->has_promise && stencil->body->unrolled.count) {
        read->is_computed = true;
        return VXS_OK;
    }
    if (is_past)
        return vxs_fail_at(read->name, "the %c offset %" PRId64 " of '%s' is past the %s of %d",
                           letter, offset, name, stencil->has_promise ? "promised reach" : "limit",
                           limit);
    read->offsets.centre[axis] = (int)offset;
    return VXS_OK;
}

static vxs_status note_neighbour(body_reader *reader, const vxs_param *field, const vxs_token *name,
                                 const vxs_token *open)
{
    neighbour_read *read = vxs_arena_take(&reader->unit->symbols.arena, 1, sizeof *read);
    if (!read)
        return vxs_fail_memory();
    *read = (neighbour_read){.name = name, .open = open};
    vxs_token_range offsets[3];
    vxs_split(open, offsets, 3);
    for (int axis = 0; axis < 3; axis++)
        VXS_TRY(read_offset(reader->stencil, offsets[axis], axis, read));
    read_list *list = &reader->reads[field->number];
    *(list->last ? &list->last->next : &list->first) = read;
    list->last = read;
    return VXS_OK;
}

static vxs_status fail_computed_component(const body_reader *reader, const vxs_token *name,
                                          const char *fault)
{
    if (reader->body->has_long_loop)
        return vxs_fail_at(name,
                           "the component in this read of '%s' must be constant, and the loops "
                           "are too long to unroll (%d tokens each); move their other work to a "
                           "helper or to another loop",
                           vxs_spelling(name), VXS_MAX_UNROLLED_TOKENS);
    if (fault == vxs_outside_table)
        return vxs_fail_at(name, "in the component of '%s', %s", vxs_spelling(name), fault);
    return vxs_fail_at(
        name,
        "the component in this read of '%s' must be constant: it may use numbers, constant integer "
        "tables and the counter of a loop such as 'for (int i = 0; i < 19; i++)'; to choose at run "
        "time, first read all components into an array in such a loop",
        vxs_spelling(name));
}

// Checks the "[i]" after an array volume's name. For a read of a neighbour, `plane` is not NULL:
// the index must then be constant, and `*plane` gets that component.
static vxs_status find_plane(const body_reader *reader, int index, const vxs_token *name,
                             vxs_param **plane)
{
    const int length = reader->stencil->params[index].array_length;
    vxs_constant value;
    const char *fault =
        vxs_evaluate((vxs_token_range){name + 2, vxs_skip(name + 1) - 1}, VXS_IN_BODY, &value);
    if (fault)
        return plane ? fail_computed_component(reader, name, fault) : VXS_OK;
    if (vxs_is_real(value.element) || value.components > 1)
        return vxs_fail_at(name, "the component of '%s' must be an integer", vxs_spelling(name));
    const int64_t component = vxs_constant_integer(&value);
    const bool may_be_end = !plane && vxs_is(name - 1, "&");
    if (component < 0 || component >= length + may_be_end)
        return vxs_fail_at(name, "'%s' has the components 0 to %d, and this is component %" PRId64,
                           vxs_spelling(name), length - 1, component);
    if (plane)
        *plane = &reader->body->sources[index].planes[component];
    return VXS_OK;
}

// Replaces an unreachable read by 0. It needs no tap, and may name a component that does not exist.
static vxs_status drop_read(vxs_unit *unit, const vxs_param *volume, vxs_token_range read)
{
    for (const vxs_token *at = read.first + 1; at < read.end; at++)
        at->edit->before = at[-1].edit->after = NULL;
    vxs_drop(VXS_FOR_STENCIL, read);
    const uint32_t type =
        vxs_is(read.first, "vxs_sample") ? vxs_param_real_type(volume) : volume->type;
    return vxs_replace(unit, VXS_FOR_STENCIL, read.first, "((%s)(0))",
                       vxs_vector_name(type, volume->components).text);
}

static vxs_status rewrite_gather(vxs_unit *unit, vxs_param *field, const vxs_token *word)
{
    vxs_token_range volume;
    const bool has_offset = vxs_split(word + 1, &volume, 1) == 3;
    field->gathers = true;
    vxs_drop(VXS_FOR_STENCIL, volume);
    VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, word, "%s%s_" VXS_NUMBERED "%d", vxs_spelling(word),
                        has_offset ? "_from" : "", field->number));
    return vxs_replace(unit, VXS_FOR_STENCIL, volume.first, "VXS_READER");
}

// `name` is that of volume `index`. stencil_body.c has already checked the form of what follows it.
static vxs_status note_use(body_reader *reader, int index, const vxs_token *name)
{
    vxs_param *field = &reader->body->params[index];
    const bool has_component = field->planes && vxs_is(name + 1, "[");
    const bool is_gathered = vxs_is(name - 1, "(") && vxs_is_any(name - 2, "vxs_at vxs_sample");
    const vxs_token *first = is_gathered ? name - 2 : name;
    const vxs_token *open = has_component && !is_gathered ? vxs_skip(name + 1) : first + 1;
    const bool is_read = vxs_is(open, "(");
    if (name->edit->is_dead)
        return is_read ? drop_read(reader->unit, field, (vxs_token_range){first, vxs_skip(open)})
                       : VXS_OK;
    if (has_component)
        VXS_TRY(find_plane(reader, index, name, is_read ? &field : NULL));
    if (is_gathered)
        return rewrite_gather(reader->unit, field, first);
    return is_read ? note_neighbour(reader, field, name, open) : VXS_OK;
}

// Adds the taps of a computed read's box, or reuses an equal box. False if there would be too many.
static bool place_box(body_reader *reader, neighbour_read *read)
{
    for (size_t i = 0; i < reader->box_count; i++) {
        if (memcmp(&reader->boxes[i]->offsets, &read->offsets, sizeof(box)) == 0) {
            read->first_tap = reader->boxes[i]->first_tap;
            return true;
        }
    }
    const int *c = read->offsets.centre, *r = read->offsets.radius;
    const uint32_t sides[3] = {2U * r[0] + 1, 2U * r[1] + 1, 2U * r[2] + 1};
    if (vxs_product(sides) > VXS_MAX_LOOP_TAPS - reader->tap_count)
        return false;
    reader->boxes[reader->box_count++] = read;
    read->first_tap = reader->tap_count;
    for (int z = -r[2]; z <= r[2]; z++) {
        for (int y = -r[1]; y <= r[1]; y++) {
            for (int x = -r[0]; x <= r[0]; x++)
                reader->taps[reader->tap_count++] = (vxs_tap){{c[0] + x, c[1] + y, c[2] + z}};
        }
    }
    return true;
}

static bool place_boxes(body_reader *reader, neighbour_read *reads)
{
    for (neighbour_read *read = reads; read; read = read->next) {
        if (read->is_computed && !place_box(reader, read)) {
            reader->tap_count = 0;
            return false;
        }
    }
    return true;
}

static bool place_tap(body_reader *reader, neighbour_read *read)
{
    const int *c = read->offsets.centre;
    const vxs_tap tap = {{c[0], c[1], c[2]}};
    size_t place = 0;
    while (place < reader->tap_count && memcmp(&reader->taps[place], &tap, sizeof tap) != 0)
        place++;
    if (place == VXS_MAX_TAPS)
        return false;
    if (place == reader->tap_count)
        reader->taps[reader->tap_count++] = tap;
    read->first_tap = place;
    return true;
}

// The "|0" makes a float offset a compile error. Passing it as an int would truncate it silently.
static vxs_status rewrite_computed(vxs_unit *unit, int number, const neighbour_read *read,
                                   bool from_box)
{
    const vxs_token *name = read->name;
    vxs_token_range offsets[3];
    vxs_split(read->open, offsets, 3);
    vxs_drop(VXS_FOR_STENCIL, (vxs_token_range){name, read->open});
    VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, offsets[0].end, ")|0, ("));
    VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, offsets[1].end, ")|0, ("));
    if (!from_box) {
        VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, name, "vxs_near_" VXS_NUMBERED "%d(VXS_READER,",
                            number));
        return vxs_replace(unit, VXS_FOR_STENCIL, offsets[2].end, ")|0)");
    }
    const int *c = read->offsets.centre, *r = read->offsets.radius;
    name->edit->needs_constants = true;
    VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, name, "vxs_box_" VXS_NUMBERED "%d(VXS_READER, %zu,",
                        number, read->first_tap));
    return vxs_replace(unit, VXS_FOR_STENCIL, offsets[2].end, ")|0, %d, %d, %d, %d, %d, %d)", c[0],
                       c[1], c[2], r[0], r[1], r[2]);
}

static vxs_status keep_taps(body_reader *reader, vxs_param *field)
{
    vxs_tap *taps = vxs_arena_take(&reader->unit->symbols.arena, reader->tap_count, sizeof *taps);
    if (!taps)
        return vxs_fail_memory();
    for (size_t i = 0; i < reader->tap_count; i++) {
        taps[i] = reader->taps[i];
        for (int axis = 0; axis < 3; axis++) {
            if (abs(taps[i].offset[axis]) > field->tap_reach[axis])
                field->tap_reach[axis] = abs(taps[i].offset[axis]);
        }
    }
    field->taps = taps;
    field->tap_count = reader->tap_count;
    return VXS_OK;
}

static vxs_status plan_field(body_reader *reader, vxs_param *field)
{
    vxs_unit *unit = reader->unit;
    neighbour_read *reads = reader->reads[field->number].first;
    reader->tap_count = reader->box_count = 0;
    const bool has_boxes = reader->stencil->has_promise && place_boxes(reader, reads);
    for (neighbour_read *read = reads; read; read = read->next) {
        if (!read->is_computed && place_tap(reader, read)) {
            vxs_drop(VXS_FOR_STENCIL, (vxs_token_range){read->name, vxs_skip(read->open)});
            VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, read->name,
                                "vxs_tap_" VXS_NUMBERED "%d(vxs_cell, %zu)", field->number,
                                read->first_tap));
        } else {
            const bool from_box = read->is_computed && has_boxes;
            field->gathers |= !from_box;
            VXS_TRY(rewrite_computed(unit, field->number, read, from_box));
        }
    }
    return keep_taps(reader, field);
}

static void widen_reach(int reach[3], const int other[3])
{
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = other[axis] > reach[axis] ? other[axis] : reach[axis];
}

static vxs_status plan_volume(body_reader *reader, vxs_param *volume, vxs_param *planes)
{
    volume->gathers |= volume->any_size; // Even if none of those reads can be reached.
    for (int c = 0; c < volume->array_length; c++) {
        VXS_TRY(plan_field(reader, &planes[c]));
        planes[c].any_size = volume->any_size;
        volume->gathers |= planes[c].gathers;
        widen_reach(volume->tap_reach, planes[c].tap_reach);
    }
    return planes ? VXS_OK : plan_field(reader, volume);
}

static void settle_reach(vxs_function *stencil)
{
    stencil->reach_known = true;
    for (size_t i = 0; i < stencil->param_count && !stencil->has_promise; i++) {
        stencil->reach_known &= !stencil->params[i].gathers;
        widen_reach(stencil->reach, stencil->params[i].tap_reach);
    }
}

static vxs_status plan_reads(body_reader *reader)
{
    const vxs_function_body *body = reader->body;
    const vxs_token_range tokens = vxs_final_body(body);
    for (const vxs_token *at = tokens.first + 1; at < tokens.end; at++) {
        const int index =
            at->edit->text[VXS_FOR_STENCIL] ? -1 : vxs_find_volume(reader->stencil, at);
        if (index >= 0)
            VXS_TRY(note_use(reader, index, at));
    }
    for (size_t i = 0; i < reader->stencil->param_count; i++) {
        if (body->params[i].form == VXS_FORM_FIELD)
            VXS_TRY(plan_volume(reader, &body->params[i], body->sources[i].planes));
    }
    settle_reach(reader->stencil);
    return reader->stencil->has_promise ? vxs_mark_loops(reader->unit, tokens.first) : VXS_OK;
}

vxs_status vxs_plan_reads(vxs_unit *unit, vxs_function *stencil, vxs_function_body *body)
{
    body_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return vxs_fail_memory();
    reader->unit = unit;
    reader->stencil = stencil;
    reader->body = body;
    const vxs_status status = plan_reads(reader);
    free(reader);
    return status;
}
