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
#if IS_REAL
#define ABOVE(voxel) (voxel > levels ? (VOXEL)1 : (VOXEL)0)
#else // Oclgrind gets ?: wrong here.
#define ABOVE(voxel) select(VOXEL_OF(rest), (VOXEL)1, (MASK)(voxel > VOXEL_OF(levels)))
#endif

stencil threshold(in VOXEL source, out VOXEL result, GIVEN levels, GIVEN rest)
{
    result = ABOVE(source);
}

stencil threshold_in_place(inout VOXEL result, GIVEN levels, GIVEN rest)
{
    result = ABOVE(result);
}
