// Shapes. A sphere is a line of no length.

// The voxel's z in the whole volume, of which `result` is a chunk.
#define WHOLE_Z (vxs_pos.z + chunk.s0 - (vxs_pos.z + chunk.s0 < chunk.s1 ? 0 : chunk.s1))

stencil fill(out VOXEL result, GIVEN value)
{
    result = VOXEL_OF(value);
}

stencil draw_box(inout VOXEL result, GIVEN value, int3 first, int3 last, int2 chunk)
{
    const int3 p = (int3)(vxs_pos.x, vxs_pos.y, WHOLE_Z);
    if (p.x >= first.x && p.x <= last.x && p.y >= first.y && p.y <= last.y && p.z >= first.z &&
        p.z <= last.z)
        result = VOXEL_OF(value);
}

// `along` is the line divided by its squared length. Not dot(), whose rounding is the vendor's.
stencil draw_line(inout VOXEL result, GIVEN value, float3 from, float3 line, float3 along,
                  float radius, int2 chunk)
{
    const float x = vxs_pos.x - from.x, y = vxs_pos.y - from.y, z = WHOLE_Z - from.z;
    const float part = x * along.x + y * along.y + z * along.z;
    const float t = part < 0.0f ? 0.0f : part > 1.0f ? 1.0f : part;
    const float dx = x - t * line.x, dy = y - t * line.y, dz = z - t * line.z;
    if (dx * dx + dy * dy + dz * dz <= radius * radius)
        result = VOXEL_OF(value);
}
