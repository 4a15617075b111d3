// Every workload is periodic, and starts from noise that plain C can compute to the same bits.
#pragma voxslab boundary wrap

#define NOISE(k) \
    (((vxs_pos.x * 73u + vxs_pos.y * 151u + vxs_pos.z * 283u + k) * 2654435761u >> 8) / 16777216.0f)
#define SUM(a) (a(-1,0,0) + a(1,0,0) + a(0,-1,0) + a(0,1,0) + a(0,0,-1) + a(0,0,1))
#define LAP(a) (SUM(a) - 6.0f * a)
