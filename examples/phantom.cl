// A noisy head phantom, with the intensities of an 8-bit T1-weighted MRI scan.
//
//     voxslab run examples/phantom.cl --size 181x217x181 --out u=phantom.nii.gz

// Less than 1 inside the ellipsoid.
float ellipsoid(float3 p, float3 centre, float3 radii)
{
    return length((p - centre) / radii);
}

// `p` runs from -1 to 1 across the volume.
float tissue(float3 p)
{
    const float depth = ellipsoid(p, (float3)(0.0f), (float3)(0.88f, 0.92f, 0.86f));
    if (depth > 1.00f) return 0.0f;   // Air
    if (depth > 0.94f) return 160.0f; // Scalp
    if (depth > 0.88f) return 15.0f;  // Skull

    const float3 side = (float3)(fabs(p.x), p.y, p.z);
    if (ellipsoid(side, (float3)(0.1f, 0.0f, 0.05f), (float3)(0.12f, 0.32f, 0.16f)) < 1.0f)
        return 30.0f;                 // Ventricles

    const float folds = 0.05f * (sin(19.0f * p.x) + sin(23.0f * p.y) + sin(17.0f * p.z));
    if (depth > 0.85f + 0.3f * folds) return 35.0f; // Fluid
    return depth > 0.62f + folds ? 80.0f : 112.0f;  // Grey and white matter
}

stencil init(out float u, float sigma = 3.0f)
{
    const float3 p = (2.0f * convert_float3(vxs_pos) + 1.0f) / convert_float3(vxs_size) - 1.0f;
    u = fabs(tissue(p) + sigma * vxs_normal(0));
}
