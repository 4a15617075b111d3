// Puts one slice of each of two volumes side by side, in a 2D volume that is twice as wide.
stencil pair(in float left, in float right, out float u, int slice)
{
    const int half_width = vxs_size.x / 2;
    const int3 p = (int3)(vxs_pos.x % half_width, vxs_pos.y, slice);
    u = vxs_pos.x < half_width ? vxs_at(left, p) : vxs_at(right, p);
}
