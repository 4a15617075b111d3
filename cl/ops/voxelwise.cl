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

#if IS_REAL
stencil threshold(in VOXEL source, out VOXEL result, VOXEL levels)
{
    result = source > levels ? (VOXEL)1.0f : (VOXEL)0.0f;
}

stencil threshold_in_place(inout VOXEL result, VOXEL levels)
{
    result = result > levels ? (VOXEL)1.0f : (VOXEL)0.0f;
}
#endif
