// Joins volumes voxel by voxel, for the operations that are made of several filters.

// Oclgrind gets ?: wrong for vectors of integers.
#define ONE_IF(condition) select((VOXEL)0, (VOXEL)1, (MASK)(condition))
#if IS_REAL
#define MINUS(a, b) ((a) - (b))
#elif defined(SPARE_BITS) // The bits of ELEMENT that the stored type lacks. The difference wraps round.
#if ELEMENT_BYTES == 8
#define BITS VECTOR(as_ulong)
#else
#define BITS VECTOR(as_uint)
#endif
#define MINUS(a, b) (VECTOR(PASTE(as_, ELEMENT))((BITS(a) - BITS(b)) << SPARE_BITS) >> SPARE_BITS)
#else
#define MINUS sub_sat
#endif

stencil excess(in VOXEL source, in VOXEL other, out VOXEL result)
{
    result = MINUS(source, other);
}

stencil shortfall(in VOXEL source, in VOXEL other, out VOXEL result)
{
    result = MINUS(other, source);
}

stencil peak(in VOXEL source, in VOXEL other, out VOXEL result)
{
    result = ONE_IF(source == other) * ONE_IF(source != (VOXEL)0);
}

stencil binarise(in VOXEL source, out VOXEL result, int inverts)
{
    const VOXEL is_set = ONE_IF(source != (VOXEL)0);
    result = inverts ? (VOXEL)1 - is_set : is_set;
}

// Undoes a step of binary morphology outside its mask. All values are 0 or 1.
stencil restore(inout VOXEL result, in VOXEL before, in VOXEL allowed)
{
    result = before + allowed * (result - before);
}

#if IS_REAL

stencil total(in VOXEL source, in VOXEL other, out VOXEL result, RANGE range)
{
    result = source + other;
    PROBE(result);
}

stencil magnitude(in VOXEL source, out VOXEL result, RANGE range)
{
    result = fabs(source);
    PROBE(result);
}

// Scaled, so that no square overflows. hypot() is many times slower on a CPU.
stencil hypotenuse(in VOXEL source, in VOXEL other, out VOXEL result, RANGE range)
{
    const VOXEL a = fabs(source), b = fabs(other), larger = a < b ? b : a, ratio = (a < b ? a : b) / larger;
    result = ratio == ratio ? larger * sqrt(1.0f + ratio * ratio) : a + b;
    PROBE(result);
}

#endif
