// An obstacle for lbm.cl: a mask that is 1 in a ball. `radius` is a fraction of the height.
//
//     voxslab run examples/ball.cl --size 160x48x48 --out solid=ball.npy

#pragma voxslab store uint8

stencil ball(out uint solid, float radius = 0.17f)
{
    const float3 centre = (float3)(0.25f, 0.5f, 0.5f) * convert_float3(vxs_size - 1);
    solid = distance(convert_float3(vxs_pos), centre) < radius * vxs_size.y;
}
