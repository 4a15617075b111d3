stencil faulty(inout float u) { u += missing; }
