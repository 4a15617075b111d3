// Projections. A launch takes the next `segment.y` voxels of each line, from `segment.x` on, and
// `along` is 1 on the lines' axis. All state is kept between launches, so their lengths change no bit.

stencil project_maximum(in VOXEL source, inout VOXEL result, int3 along, int2 segment, int is_first)
{
    if (is_first)
        result = NOT_GREATER;
    for (int i = segment.x; i < segment.x + segment.y; i++)
        result = GREATER(result, vxs_at(source, vxs_pos + i * along));
}

// Kahan summation. The last launch divides by the count.
stencil project_mean(in VOXEL source, inout VOXEL result, inout VOXEL excess, inout VOXEL count,
                     int3 along, int2 segment, int is_last)
{
    const VOXEL zero = (VOXEL)(0.0f), one = (VOXEL)(1.0f);
    VOXEL numbers = zero;
    for (int i = segment.x; i < segment.x + segment.y; i++) {
        const VOXEL value = vxs_at(source, vxs_pos + i * along);
        const VOXEL term = (isnan(value) ? zero : value) - excess, sum = result + term;
        excess = isfinite(sum) ? (sum - result) - term : zero;
        result = sum;
        numbers += isnan(value) ? zero : one;
    }
    count += numbers;
    if (is_last)
        result /= count;
}
