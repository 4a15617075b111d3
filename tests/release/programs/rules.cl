// Five volumes, so that one program has every boundary rule, or every stored type.
#define MIX(u) u = 0.5f * u + 0.3f * u(2,0,-1) - 0.2f * u(0,-2,1) + 0.45f * u(-1,1,2) + vxs_pos.z

stencil mix(inout float a, inout float b, inout float c, inout float d, inout float e)
{
    MIX(a); MIX(b); MIX(c); MIX(d); MIX(e);
}
