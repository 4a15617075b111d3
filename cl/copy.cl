// Copies a volume into one of another layout.

#define COPY(name, voxel)                                                                          \
    stencil name(in voxel from, out voxel to)                                                      \
    {                                                                                              \
        to = from;                                                                                 \
    }

COPY(copy1, float)
COPY(copy2, float2)
COPY(copy3, float3)
COPY(copy4, float4)
