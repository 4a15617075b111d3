// Finds the reads of a stencil's body, and chooses between taps and memory for each.
#include <inttypes.h>
#include <stdlib.h>

#include "lang/analyse/parsed.h"
#include "lang/preprocess/constant.h"
#include "support/checked.h"

// The offsets that one read may have. A constant read is a box of radius 0.
typedef struct box {
    int centre[3], radius[3];
} box;

typedef struct neighbour_read {
    struct neighbour_read *next;
    const vxs_token *name;
    box offsets;
    bool is_computed;
    size_t first_tap;
} neighbour_read;

typedef struct volume_uses {
    neighbour_read *first, *last;
    bool by_name, by_position;
} volume_uses;

typedef struct body_reader {
    vxs_unit *unit;
    vxs_function *stencil;
    vxs_function_body *body;
    volume_uses uses[VXS_MAX_PARAMS];

    // Of the volume that is being planned.
    vxs_tap taps[VXS_MAX_TAPS];
    size_t tap_count;
    const neighbour_read *boxes[VXS_MAX_LOOP_TAPS];
    size_t box_count;
} body_reader;

static int find_volume(const vxs_function *stencil, const vxs_token *name)
{
    const int index = name->symbol->names_volume ? vxs_find_param(stencil, name) : -1;
    return index >= 0 && stencil->params[index].form == VXS_FORM_FIELD ? index : -1;
}

static vxs_status check_readable(const vxs_param *volume, const vxs_token *where)
{
    if (volume->is_read)
        return VXS_OK;
    return vxs_fail_at(where, "'%s' is an out volume and has no old values to read; make it inout",
                       volume->name);
}

static vxs_status read_offset(const vxs_function *stencil, vxs_token_range range, int axis,
                              neighbour_read *read)
{
    const char *name = vxs_spelling(read->name), letter = "xyz"[axis];
    vxs_constant value;
    if (range.first == range.end)
        return vxs_fail_at(read->name, "the %c offset of '%s' is missing", letter, name);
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
    if (value.element == VXS_ELEMENT_UINT) // As passing it for an int would.
        vxs_convert(&value, VXS_ELEMENT_INT);
    const int64_t offset = vxs_constant_integer(&value);
    const int limit = stencil->has_promise ? stencil->reach[axis] : VXS_MAX_OFFSET;
    if (offset < -limit || offset > limit)
        return vxs_fail_at(read->name, "the %c offset %" PRId64 " of '%s' is past the %s of %d",
                           letter, offset, name, stencil->has_promise ? "promised reach" : "limit",
                           limit);
    read->offsets.centre[axis] = (int)offset;
    return VXS_OK;
}

static vxs_status note_neighbour(body_reader *reader, int index, const vxs_token *name)
{
    VXS_TRY(check_readable(&reader->stencil->params[index], name));
    vxs_token_range offsets[3];
    const size_t count = vxs_split(name + 1, offsets, 3);
    if (count != 3)
        return vxs_fail_at(name, "a read of '%s' takes 3 offsets (dx, dy, dz), and this has %zu",
                           vxs_spelling(name), count);
    neighbour_read *read = vxs_arena_take(&reader->unit->symbols.arena, 1, sizeof *read);
    if (!read)
        return vxs_fail_memory();
    read->name = name;
    for (int axis = 0; axis < 3; axis++)
        VXS_TRY(read_offset(reader->stencil, offsets[axis], axis, read));
    volume_uses *uses = &reader->uses[index];
    *(uses->last ? &uses->last->next : &uses->first) = read;
    uses->last = read;
    return VXS_OK;
}

// A volume of doubles is sampled at a float3 or a double3, and C converts no vector by itself.
static vxs_status widen_position(vxs_unit *unit, vxs_token_range position)
{
    for (vxs_target target = VXS_FOR_UNIT; target <= VXS_FOR_STENCIL; target++) {
        VXS_TRY(vxs_replace(unit, target, position.first - 1, ", convert_double3("));
        VXS_TRY(vxs_replace(unit, target, position.end, "))"));
    }
    return VXS_OK;
}

// vxs_at and vxs_sample.
static vxs_status rewrite_gather(body_reader *reader, const vxs_token *word)
{
    const char *function = vxs_spelling(word);
    vxs_token_range args[3];
    const size_t count = vxs_is(word + 1, "(") ? vxs_split(word + 1, args, 3) : 0;
    const bool has_offset = count == 3 && vxs_is(word, "vxs_sample");
    if ((count != 2 && !has_offset) || args[0].end != args[0].first + 1 ||
        args[1].first == args[1].end)
        return vxs_fail_at(word, "%s takes a volume's name and %s position", function,
                           vxs_is(word, "vxs_at") ? "an int3" : "a float3");
    const vxs_token *name = args[0].first;
    const int index = find_volume(reader->stencil, name);
    if (index < 0)
        return vxs_fail_at(word, "%s needs a volume of '%s', and '%s' is none", function,
                           reader->stencil->name, vxs_spelling(name));
    const vxs_param *volume = &reader->stencil->params[index];
    VXS_TRY(check_readable(volume, word));
    reader->uses[index].by_position = true;
    if (volume->type == VXS_FLOAT64 && vxs_is(word, "vxs_sample"))
        VXS_TRY(widen_position(reader->unit, args[count - 1]));
    function = has_offset ? "vxs_sample_from" : function;
    VXS_TRY(vxs_replace(reader->unit, VXS_FOR_UNIT, word, "%s_%s", function,
                        vxs_vector_name(volume->type, volume->components).text));
    VXS_TRY(vxs_replace(reader->unit, VXS_FOR_STENCIL, word, "%s_%d", function, index));
    return vxs_replace(reader->unit, VXS_FOR_STENCIL, name, "VXS_READER");
}

static vxs_status rewrite_return(body_reader *reader, const vxs_token *word)
{
    if (!vxs_is(word + 1, ";"))
        return vxs_fail_at(word, "a stencil returns no value; assign it to a volume, then write "
                                 "'return;'");
    reader->body->returns = true;
    return vxs_replace(reader->unit, VXS_FOR_STENCIL, word, "goto vxs_store");
}

static vxs_status read_name(body_reader *reader, const vxs_token *name)
{
    const bool is_gathered = vxs_edit_of(reader->unit, name)->text[VXS_FOR_STENCIL] != NULL;
    if (is_gathered || vxs_note_geometry(reader->stencil, reader->body, name))
        return VXS_OK;
    if (vxs_is(name, "return"))
        return rewrite_return(reader, name);
    if (vxs_is(name, "vxs_at") || vxs_is(name, "vxs_sample"))
        return rewrite_gather(reader, name);
    const int index = vxs_is_member(name) ? -1 : find_volume(reader->stencil, name);
    if (index < 0)
        return vxs_check_name(name, true);
    if (vxs_is(name + 1, "("))
        return note_neighbour(reader, index, name);
    reader->uses[index].by_name = true;
    return VXS_OK;
}

// False if the taps would be too many.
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

// "|0" makes a float offset a compile error, where passing it would truncate.
static vxs_status rewrite_computed(vxs_unit *unit, int index, const neighbour_read *read,
                                   bool from_box)
{
    const vxs_token *name = read->name;
    vxs_token_range offsets[3];
    vxs_split(name + 1, offsets, 3);
    VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, offsets[0].end, ")|0, ("));
    VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, offsets[1].end, ")|0, ("));
    if (!from_box) {
        VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, name, "vxs_near_%d(VXS_READER,", index));
        return vxs_replace(unit, VXS_FOR_STENCIL, offsets[2].end, ")|0)");
    }
    const int *c = read->offsets.centre, *r = read->offsets.radius;
    vxs_edit_of(unit, name)->reads_box = true;
    VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, name, "vxs_box_%d(VXS_READER, %zu,", index,
                        read->first_tap));
    return vxs_replace(unit, VXS_FOR_STENCIL, offsets[2].end, ")|0, %d, %d, %d, %d, %d, %d)", c[0],
                       c[1], c[2], r[0], r[1], r[2]);
}

static vxs_status keep_taps(body_reader *reader, vxs_param *volume)
{
    vxs_tap *taps = vxs_arena_take(&reader->unit->symbols.arena, reader->tap_count, sizeof *taps);
    if (!taps)
        return vxs_fail_memory();
    for (size_t i = 0; i < reader->tap_count; i++) {
        taps[i] = reader->taps[i];
        for (int axis = 0; axis < 3; axis++) {
            if (abs(taps[i].offset[axis]) > volume->tap_reach[axis])
                volume->tap_reach[axis] = abs(taps[i].offset[axis]);
        }
    }
    volume->taps = taps;
    volume->tap_count = reader->tap_count;
    return VXS_OK;
}

static vxs_status plan_volume(body_reader *reader, int index)
{
    vxs_unit *unit = reader->unit;
    vxs_param *volume = &reader->body->params[index];
    const volume_uses *uses = &reader->uses[index];
    volume->gathers = uses->by_position;
    volume->any_size = uses->by_position && !volume->is_written && !uses->by_name && !uses->first;

    reader->tap_count = reader->box_count = 0;
    const bool has_boxes = reader->stencil->has_promise && place_boxes(reader, uses->first);
    for (neighbour_read *read = uses->first; read; read = read->next) {
        if (!read->is_computed && place_tap(reader, read)) {
            vxs_drop(unit, VXS_FOR_STENCIL,
                     (vxs_token_range){read->name, vxs_skip(read->name + 1)});
            VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, read->name, "vxs_tap_%d(vxs_cell, %zu)",
                                index, read->first_tap));
        } else {
            const bool from_box = read->is_computed && has_boxes;
            volume->gathers |= !from_box;
            VXS_TRY(rewrite_computed(unit, index, read, from_box));
        }
    }
    return keep_taps(reader, volume);
}

static void settle_reach(vxs_function *stencil)
{
    stencil->reach_known = true;
    for (size_t i = 0; i < stencil->param_count && !stencil->has_promise; i++) {
        const vxs_param *param = &stencil->params[i];
        stencil->reach_known &= !param->gathers;
        for (int axis = 0; axis < 3; axis++) {
            if (param->tap_reach[axis] > stencil->reach[axis])
                stencil->reach[axis] = param->tap_reach[axis];
        }
    }
}

static vxs_status read_body(body_reader *reader)
{
    const vxs_function_body *body = reader->body;
    VXS_TRY(vxs_find_stencil_constants(reader->unit, reader->stencil));
    for (const vxs_token *token = body->open_body + 1; token < body->end; token++) {
        if (token->kind == VXS_TOKEN_NAME)
            VXS_TRY(read_name(reader, token));
    }
    for (size_t i = 0; i < reader->stencil->param_count; i++) {
        if (body->params[i].form == VXS_FORM_FIELD)
            VXS_TRY(plan_volume(reader, (int)i));
    }
    settle_reach(reader->stencil);
    return reader->stencil->has_promise ? vxs_mark_loops(reader->unit, body->open_body) : VXS_OK;
}

vxs_status vxs_read_stencil_body(vxs_unit *unit, vxs_function *stencil, vxs_function_body *body)
{
    body_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return vxs_fail_memory();
    reader->unit = unit;
    reader->stencil = stencil;
    reader->body = body;
    const vxs_status status = read_body(reader);
    free(reader);
    return status;
}
