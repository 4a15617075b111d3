#include "lang/analyse/compound.h"

#include <stdlib.h>
#include <string.h>

#include "lang/analyse/parsed.h"
#include "lang/analyse/tap_rows.h"
#include "support/checked.h"

typedef struct vxs_compound {
    struct vxs_compound *next;
    vxs_function function;
    vxs_member members[VXS_MAX_MEMBERS];
} vxs_compound;

bool vxs_may_be_member(const vxs_function *function)
{
    // A job plans `init` and output stencils together with its step, but runs them separately.
    if (function->is_output || strcmp(function->name, "init") == 0)
        return false;
    return function->is_stencil && !function->is_once && !function->reduces &&
           !function->may_not_repeat;
}

static vxs_access access_of(const vxs_param *param)
{
    vxs_access access = {.tap_count = (uint32_t)param->tap_count,
                         .lead = (uint32_t)vxs_param_lead(param),
                         .rows = vxs_count_rows(param),
                         .is_read = param->is_read && !param->any_size,
                         .is_written = param->is_written};
    for (size_t n = 0; n < param->tap_count; n++)
        for (int axis = 0; axis < 3; axis++) {
            const int offset = param->taps[n].offset[axis];
            uint32_t *reach = &access.reach[axis][offset > 0];
            *reach = (uint32_t)vxs_max(*reach, (uint32_t)abs(offset));
        }
    return access;
}

// Adds what a member does with a parameter, or with one of its planes.
static void add_use(const vxs_param *own, vxs_param *all)
{
    all->is_read |= own->is_read && !all->is_written;
    all->is_written |= own->is_written;
    all->needs_length |= own->needs_length;
    all->gathers |= own->gathers;
    all->tap_count = vxs_max(all->tap_count, own->tap_count);
    for (int axis = 0; axis < 3; axis++)
        all->tap_reach[axis] = (int)vxs_max(all->tap_reach[axis], own->tap_reach[axis]);
}

static vxs_param unused_like(const vxs_param *own, int number)
{
    return (vxs_param){.name = own->name,
                       .form = own->form,
                       .components = own->components,
                       .type = own->type,
                       .any_size = own->any_size,
                       .array_length = own->array_length,
                       .number = number};
}

// The parameter that each member has in that place, or NULL.
static void find_uses(const vxs_function *compound, size_t place, const vxs_param **uses)
{
    for (size_t m = 0; m < compound->member_count; m++) {
        const vxs_member *member = &compound->members[m];
        uses[m] = NULL;
        for (size_t p = 0; p < member->function->param_count; p++)
            if (member->places[p] == place)
                uses[m] = &member->function->params[p];
    }
}

// Merges into `all` what each member does with a parameter, or with its plane `plane` if that is >=
// 0.
static vxs_status join(vxs_arena *arena, const vxs_param *const *uses, size_t count, int plane,
                       int number, vxs_param *all)
{
    vxs_access *accesses = vxs_arena_take(arena, count, sizeof *accesses);
    if (!accesses)
        return vxs_fail_memory();
    for (size_t m = 0; m < count; m++) {
        if (!uses[m])
            continue;
        const vxs_param *own = plane < 0 ? uses[m] : &uses[m]->planes[plane];
        if (!all->accesses)
            *all = unused_like(own, number);
        all->accesses = accesses;
        accesses[m] = access_of(own);
        add_use(own, all);
    }
    return VXS_OK;
}

static vxs_status join_params(vxs_arena *arena, vxs_function *compound)
{
    vxs_param *params = vxs_arena_take(arena, compound->param_count, sizeof *params);
    if (!(compound->params = params))
        return vxs_fail_memory();
    for (int p = 0, number = VXS_MAX_PARAMS; p < (int)compound->param_count; p++) {
        const vxs_param *uses[VXS_MAX_MEMBERS];
        find_uses(compound, (size_t)p, uses);
        VXS_TRY(join(arena, uses, compound->member_count, -1, p, &params[p]));
        if (!params[p].array_length)
            continue;
        vxs_param *planes = vxs_arena_take(arena, (size_t)params[p].array_length, sizeof *planes);
        if (!(params[p].planes = planes))
            return vxs_fail_memory();
        for (int c = 0; c < params[p].array_length; c++)
            VXS_TRY(join(arena, uses, compound->member_count, c, number++, &planes[c]));
    }
    return VXS_OK;
}

static vxs_status describe(vxs_unit *unit, vxs_function *compound)
{
    vxs_text name = {0};
    compound->file = compound->members->function->file;
    compound->line = compound->members->function->line;
    compound->is_stencil = compound->reach_known = compound->splits_channels = true;
    compound->repeat = 1;
    for (size_t m = 0; m < compound->member_count; m++) {
        const vxs_function *member = compound->members[m].function;
        vxs_text_format(&name, "%s%s", m ? "+" : "", member->name);
        compound->uses_step |= member->uses_step;
        compound->uses_run |= member->uses_run;
        compound->uses_random |= member->uses_random;
        compound->splits_channels &= member->splits_channels;
        compound->branches |= member->branches;
        compound->has_tables |= member->has_tables;
        compound->extra_operations += member->extra_operations;
        for (int axis = 0; axis < 3; axis++)
            compound->reach[axis] += member->reach[axis];
    }
    char *kept = name.failed ? NULL : vxs_arena_take(&unit->symbols.arena, name.length + 1, 1);
    if (kept)
        compound->name = memcpy(kept, name.data, name.length);
    vxs_text_free(&name);
    return kept ? join_params(&unit->symbols.arena, compound) : vxs_fail_memory();
}

// Returns the compound's number of parameters, or 0 if its members cannot share them. No member may
// take one volume twice, since the cell has one set of taps for each volume. A volume that is read
// at computed places must be read in no other way, since results are not in memory between members.
static size_t count_params(const vxs_member *members, size_t count)
{
    const vxs_param *first[VXS_MAX_PARAMS];
    size_t params = 0;
    int planes = 0;
    for (const vxs_member *member = members; member < members + count; member++) {
        uint64_t taken = 0;
        for (size_t p = 0; p < member->function->param_count; p++) {
            const vxs_param *own = &member->function->params[p];
            const size_t place = member->places[p];
            if (place == params) {
                first[params++] = own;
                planes += own->array_length;
            }
            if (taken >> place & 1 || own->gathers != own->any_size ||
                own->any_size != first[place]->any_size || own->type != first[place]->type)
                return 0;
            taken |= UINT64_C(1) << place;
        }
    }
    return planes <= VXS_MAX_PLANES ? params : 0;
}

vxs_status vxs_compound_find(vxs_unit *unit, const vxs_member *members, size_t count,
                             const vxs_function **out)
{
    *out = NULL;
    const size_t param_count = count_params(members, count);
    if (!param_count)
        return VXS_OK;
    vxs_compound *compound = unit->compounds;
    while (compound && (compound->function.member_count != count ||
                        memcmp(compound->members, members, count * sizeof *members) != 0))
        compound = compound->next;
    if (!compound) {
        if (!(compound = vxs_arena_take(&unit->symbols.arena, 1, sizeof *compound)))
            return vxs_fail_memory();
        memcpy(compound->members, members, count * sizeof *members);
        compound->function = (vxs_function){
            .members = compound->members, .member_count = count, .param_count = param_count};
        VXS_TRY(describe(unit, &compound->function));
        compound->next = unit->compounds;
        unit->compounds = compound;
    }
    *out = &compound->function;
    return VXS_OK;
}

int vxs_member_number(const vxs_function *compound, size_t member, int number)
{
    if (!compound->members)
        return number;
    const vxs_function *function = compound->members[member].function;
    const uint8_t *places = compound->members[member].places;
    for (size_t p = 0; number >= VXS_MAX_PARAMS && p < function->param_count; p++)
        for (int c = 0; c < function->params[p].array_length; c++)
            if (function->params[p].planes[c].number == number)
                return compound->params[places[p]].planes[c].number;
    return places[number];
}
