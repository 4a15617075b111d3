// Arithmetic on vectors, one channel at a time. lib/lang/analyse/channels.c writes the calls.

#define VXS_EACH_OF_2(DO, op) DO(op, x), DO(op, y)
#define VXS_EACH_OF_3(DO, op) VXS_EACH_OF_2(DO, op), DO(op, z)
#define VXS_EACH_OF_4(DO, op) VXS_EACH_OF_3(DO, op), DO(op, w)
#define VXS_OF_ONE(op, channel) op a.channel
#define VXS_OF_TWO(op, channel) a.channel op b.channel

#define VXS_OPERATION(name, op, type, n)                                                           \
    VXS_INLINE type##n vxs_##name##_##type##n(type##n a, type##n b)                                \
    {                                                                                              \
        return (type##n)(VXS_EACH_OF_##n(VXS_OF_TWO, op));                                         \
    }
#define VXS_OPERATIONS(type, n)                                                                    \
    VXS_OPERATION(add, +, type, n)                                                                 \
    VXS_OPERATION(subtract, -, type, n)                                                            \
    VXS_OPERATION(multiply, *, type, n)                                                            \
    VXS_OPERATION(divide, /, type, n)                                                              \
    VXS_INLINE type##n vxs_negate_##type##n(type##n a)                                             \
    {                                                                                              \
        return (type##n)(VXS_EACH_OF_##n(VXS_OF_ONE, -));                                          \
    }

VXS_OPERATIONS(float, 2)
VXS_OPERATIONS(float, 3)
VXS_OPERATIONS(float, 4)
#ifdef cl_khr_fp64
VXS_OPERATIONS(double, 2)
VXS_OPERATIONS(double, 3)
VXS_OPERATIONS(double, 4)
#endif
