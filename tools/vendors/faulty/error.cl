// Only a compiler finds that OpenCL has no such overload.
stencil error(inout float u) { u = clz(u, u); }
