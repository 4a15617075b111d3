// Operations that need no neighbours.

stencil copy(in VOXEL source, out VOXEL result)
{
    result = source;
}

stencil pick(in VOXEL source, out ELEMENT result, int channel)
{
#if CHANNELS == 2
    result = channel ? source.y : source.x;
#elif CHANNELS == 3
    result = channel == 2 ? source.z : channel ? source.y : source.x;
#elif CHANNELS == 4
    result = channel == 3 ? source.w : channel == 2 ? source.z : channel ? source.y : source.x;
#endif
}

// `rest` is 1 for a level that is below every integer of the type, and else 0.
#define ABOVE(voxel) (voxel > VOXEL_OF(levels) ? (VOXEL)1 : IS_REAL ? (VOXEL)0 : VOXEL_OF(rest))

stencil threshold(in VOXEL source, out VOXEL result, GIVEN levels, GIVEN rest)
{
    result = ABOVE(source);
}

stencil threshold_in_place(inout VOXEL result, GIVEN levels, GIVEN rest)
{
    result = ABOVE(result);
}
