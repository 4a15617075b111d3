// Perona-Malik diffusion: removes noise and keeps edges.
//
//     voxslab run examples/diffuse.cl --in u=head.nii.gz --steps 10 --out u=smooth.nii.gz

// The flow from a neighbour that is brighter by `difference`. The conductance is Tukey's biweight,
// which falls to exactly zero at `edge`, so edges stay sharp however long this runs.
float flow(float difference, float edge)
{
    const float ratio = difference * (1.0f / edge);
    const float opening = fmax(1.0f - ratio * ratio, 0.0f);
    return difference * opening * opening;
}

// `edge` is in the volume's own units; the default suits an 8-bit MRI scan. Stable for rates up
// to 1/6.
stencil diffuse(inout float u, float edge = 12.0f, float rate = 0.12f)
{
    u += rate * (flow(u(-1,0,0) - u, edge) + flow(u(1,0,0) - u, edge) +
                 flow(u(0,-1,0) - u, edge) + flow(u(0,1,0) - u, edge) +
                 flow(u(0,0,-1) - u, edge) + flow(u(0,0,1) - u, edge));
}
