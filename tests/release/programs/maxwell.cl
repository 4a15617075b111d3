// Maxwell's equations on a Yee grid: a pulse from a small antenna rings in a metal box.
//
//     voxslab run examples/maxwell.cl --size 128 --steps 220 --out e=maxwell.png --out e=e.npy
//
// e.x lies half a voxel along x from its voxel, and h.x half a voxel along y and z; likewise for
// the other components. The walls pass through the outermost voxels.

// The curl of a field, from its differences along each axis.
float3 curl(float3 along_x, float3 along_y, float3 along_z)
{
    return (float3)(along_y.z - along_z.y, along_z.x - along_x.z, along_x.y - along_y.x);
}

// `light` is the speed of light in voxels a step. Stable up to 1/sqrt(3).
stencil faraday(inout float3 h, in float3 e, float light = 0.5f)
{
    h -= light * curl(e(1,0,0) - e, e(0,1,0) - e, e(0,0,1) - e);
}

// `pulse` is the width of the antenna's pulse, in steps.
stencil ampere(inout float3 e, in float3 h, float light = 0.5f, float pulse = 8.0f)
{
    e += light * curl(h - h(-1,0,0), h - h(0,-1,0), h - h(0,0,-1));

    // The current flows up and then down again, so it leaves no charge behind.
    if (all(vxs_pos == vxs_size * (int3)(3, 4, 5) / 10)) {
        const float t = vxs_step / pulse - 4.0f;
        e.z += t * exp(-t * t);
    }

    // Metal allows no electric field along its surface.
    const int3 wall = vxs_pos == 0 || vxs_pos == vxs_size - 1;
    e = select(e, 0.0f, wall.yzx || wall.zxy);
}
