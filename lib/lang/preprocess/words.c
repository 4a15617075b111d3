#include "lang/preprocess/words.h"

#include "lang/preprocess/token.h"

bool vxs_is_reserved(const char *name)
{
    return vxs_starts_with(name, "vxs_") || vxs_starts_with(name, "VXS_");
}

bool vxs_is_keyword(const char *name)
{
    return vxs_is_listed(
        name, "auto break case const continue default defined do else enum extern for goto if "
              "inline register restrict return signed sizeof static struct switch typedef union "
              "unsigned void volatile while true false vec_step kernel global local constant "
              "private read_only write_only read_write __kernel __global __local __constant "
              "__private __read_only __write_only __read_write __attribute__ size_t ptrdiff_t "
              "intptr_t uintptr_t sampler_t event_t image1d_t image1d_array_t image1d_buffer_t "
              "image2d_t image2d_array_t image3d_t");
}

// Section 6.12 of the OpenCL 1.2 specification.
static const char math_functions[] =
    "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos "
    "cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot "
    "ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter "
    "pow pown powr remainder remquo rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh "
    "tanpi tgamma trunc";
static const char other_functions[] =
    "abs abs_diff add_sat hadd rhadd clamp clz mad_hi mad_sat max min mul_hi rotate sub_sat "
    "upsample popcount mad24 mul24 degrees mix radians step smoothstep sign cross dot distance "
    "length normalize fast_distance fast_length fast_normalize isequal isnotequal isgreater "
    "isgreaterequal isless islessequal islessgreater isfinite isinf isnan isnormal isordered "
    "isunordered signbit any all bitselect select prefetch shuffle shuffle2 printf";
static const char work_item_functions[] =
    "get_work_dim get_global_size get_global_id get_local_size get_local_id get_num_groups "
    "get_group_id get_global_offset barrier mem_fence read_mem_fence write_mem_fence "
    "async_work_group_copy async_work_group_strided_copy wait_group_events";
static const char fast_functions[] =
    "cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan";
static const char atomic_functions[] = "add sub xchg inc dec cmpxchg min max and or xor";

// Such as convert_int4_sat_rte, as_float or vstore_half2.
static bool is_typed(const char *name, const char *prefix, const char *types)
{
    if (!vxs_starts_with(name, prefix))
        return false;
    char type[8] = {0};
    name += strlen(prefix);
    const size_t length = strcspn(name, "0123456789_");
    if (length >= sizeof type)
        return false;
    memcpy(type, name, length);
    return vxs_is_listed(type, types);
}

bool vxs_is_built_in_function(const char *name)
{
    static const char types[] = "char uchar short ushort int uint long ulong half float double";
    static const char widths[] = "2 3 4 8 16";
    static const struct {
        const char *prefix, *endings;
    } families[] = {
        {"", math_functions},
        {"", other_functions},
        {"", work_item_functions},
        {"half_", fast_functions},
        {"native_", fast_functions},
        {"atomic_", atomic_functions},
        {"atom_", atomic_functions},
        {"vload", widths},
        {"vstore", widths},
        {"read_image", "f i ui h"},
        {"write_image", "f i ui h"},
        {"get_image_", "width height depth channel_data_type channel_order dim array_size"},
    };
    for (size_t i = 0; i < VXS_LENGTH(families); i++) {
        if (vxs_starts_with(name, families[i].prefix) &&
            vxs_is_listed(name + strlen(families[i].prefix), families[i].endings))
            return true;
    }
    return is_typed(name, "convert_", types) || is_typed(name, "as_", types) ||
           is_typed(name, "vload_", "half") || is_typed(name, "vloada_", "half") ||
           is_typed(name, "vstore_", "half") || is_typed(name, "vstorea_", "half");
}

bool vxs_is_real_function(const char *name)
{
    return vxs_is_listed(name, "degrees mix radians step smoothstep sign cross dot distance length "
                               "normalize") ||
           (vxs_is_listed(name, math_functions) &&
            !vxs_is_listed(name,
                           "fract frexp ilogb ldexp lgamma_r modf nan pown remquo rootn sincos"));
}

bool vxs_is_schedule_function(const char *name)
{
    // Drivers also offer those of later versions and of extensions.
    static const char *const prefixes[] = {"work_group_", "sub_group_", "get_sub_group_",
                                           "intel_sub_group_", "async_work_group_"};
    for (size_t i = 0; i < VXS_LENGTH(prefixes); i++) {
        if (vxs_starts_with(name, prefixes[i]))
            return true;
    }
    return vxs_is_listed(name, work_item_functions) ||
           vxs_is_listed(name, "get_global_linear_id get_local_linear_id get_enqueued_local_size "
                               "get_num_sub_groups get_enqueued_num_sub_groups "
                               "get_max_sub_group_size atomic_work_item_fence");
}

static const char fixed_macros[] =
    "__OPENCL_C_VERSION__ 120\nCL_VERSION_1_0 100\nCL_VERSION_1_1 110\nCL_VERSION_1_2 120\n"
    "__STDC__ 1\n__STDC_VERSION__ 199901L\n"
    "__kernel_exec(X, typen) __kernel __attribute__((work_group_size_hint(X, 1, 1))) "
    "__attribute__((vec_type_hint(typen)))\n"
    "kernel_exec(X, typen) __kernel_exec(X, typen)\n"
    "CHAR_BIT 8\nCHAR_MAX 127\nCHAR_MIN (-127 - 1)\nSCHAR_MAX 127\nSCHAR_MIN (-127 - 1)\n"
    "UCHAR_MAX 255\nSHRT_MAX 32767\nSHRT_MIN (-32767 - 1)\nUSHRT_MAX 65535\n"
    "INT_MAX 2147483647\nINT_MIN (-2147483647 - 1)\nUINT_MAX 0xffffffffU\n"
    "LONG_MAX 0x7fffffffffffffffL\nLONG_MIN (-0x7fffffffffffffffL - 1)\n"
    "ULONG_MAX 0xffffffffffffffffUL\n"
    "FLT_DIG 6\nFLT_MANT_DIG 24\nFLT_MAX_10_EXP 38\nFLT_MAX_EXP 128\nFLT_MIN_10_EXP (-37)\n"
    "FLT_MIN_EXP (-125)\nFLT_RADIX 2\nFLT_MAX 0x1.fffffep127f\nFLT_MIN 0x1.0p-126f\n"
    "FLT_EPSILON 0x1.0p-23f\nMAXFLOAT 0x1.fffffep127f\n";

static const char double_macros[] =
    "DBL_DIG 15\nDBL_MANT_DIG 53\nDBL_MAX_10_EXP 308\nDBL_MAX_EXP 1024\nDBL_MIN_10_EXP (-307)\n"
    "DBL_MIN_EXP (-1021)\nDBL_MAX 0x1.fffffffffffffp1023\nDBL_MIN 0x1.0p-1022\n"
    "DBL_EPSILON 0x1.0p-52\nHUGE_VAL HUGE_VAL\n";

static const char *const math_constants[][2] = {
    {"E", "2.71828182845904523536"},        {"LOG2E", "1.44269504088896340736"},
    {"LOG10E", "0.43429448190325182765"},   {"LN2", "0.69314718055994530942"},
    {"LN10", "2.30258509299404568402"},     {"PI", "3.14159265358979323846"},
    {"PI_2", "1.57079632679489661923"},     {"PI_4", "0.78539816339744830962"},
    {"1_PI", "0.31830988618379067154"},     {"2_PI", "0.63661977236758134308"},
    {"2_SQRTPI", "1.12837916709551257390"}, {"SQRT2", "1.41421356237309504880"},
    {"SQRT1_2", "0.70710678118654752440"},
};

const char *vxs_math_constant_name(const char *number)
{
    for (size_t i = 0; i < VXS_LENGTH(math_constants); i++)
        if (strcmp(number, math_constants[i][1]) == 0)
            return math_constants[i][0];
    return NULL;
}

static const char vendor_valued_macros[] =
    "__LINE__ __FILE__ INFINITY NAN HUGE_VALF FP_ILOGB0 FP_ILOGBNAN CLK_LOCAL_MEM_FENCE "
    "CLK_GLOBAL_MEM_FENCE CLK_NORMALIZED_COORDS_TRUE CLK_NORMALIZED_COORDS_FALSE CLK_ADDRESS_NONE "
    "CLK_ADDRESS_CLAMP CLK_ADDRESS_CLAMP_TO_EDGE CLK_ADDRESS_REPEAT CLK_ADDRESS_MIRRORED_REPEAT "
    "CLK_FILTER_NEAREST CLK_FILTER_LINEAR CLK_SNORM_INT8 CLK_SNORM_INT16 CLK_UNORM_INT8 "
    "CLK_UNORM_INT16 CLK_UNORM_SHORT_565 CLK_UNORM_SHORT_555 CLK_UNORM_INT_101010 CLK_SIGNED_INT8 "
    "CLK_SIGNED_INT16 CLK_SIGNED_INT32 CLK_UNSIGNED_INT8 CLK_UNSIGNED_INT16 CLK_UNSIGNED_INT32 "
    "CLK_HALF_FLOAT CLK_FLOAT CLK_A CLK_R CLK_Rx CLK_RG CLK_RGx CLK_RA CLK_RGB CLK_RGBx CLK_RGBA "
    "CLK_ARGB CLK_BGRA CLK_INTENSITY CLK_LUMINANCE";

// Defines each word of `list` as `value`, or as itself if that is NULL.
static void define_each(const char *list, const char *value, vxs_text *out)
{
    while (*(list += strspn(list, " "))) {
        const size_t length = strcspn(list, " ");
        if (vxs_word_length(list) == length && (*list < '0' || *list > '9')) {
            vxs_text_append(out, list, length);
            vxs_text_add(out, " ");
            vxs_text_append(out, value ? value : list, value ? strlen(value) : length);
            vxs_text_add(out, "\n");
        }
        list += length;
    }
}

void vxs_standard_macros(const vxs_dialect *dialect, vxs_text *out)
{
    const char *extensions = dialect->extensions ? dialect->extensions : "";
    vxs_text_add(out, fixed_macros);
    if (vxs_is_listed("cl_khr_fp64", extensions))
        vxs_text_add(out, double_macros);
    for (size_t i = 0; i < VXS_LENGTH(math_constants); i++) {
        const char *name = math_constants[i][0], *value = math_constants[i][1];
        vxs_text_format(out, "M_%s %s\nM_%s_F %sf\n", name, value, name, value);
    }
    define_each(vendor_valued_macros, NULL, out);
    define_each(extensions, "1", out);
    vxs_text_format(out, "__OPENCL_VERSION__ %d\n", dialect->opencl_version);
    vxs_text_add(out, dialect->has_images ? "__IMAGE_SUPPORT__ 1\n" : "");
    vxs_text_add(out, dialect->little_endian ? "__ENDIAN_LITTLE__ 1\n" : "");
    vxs_text_add(out, dialect->embedded_profile ? "__EMBEDDED_PROFILE__ 1\n" : "");
    vxs_text_add(out, dialect->fast_math ? "__FAST_RELAXED_MATH__ 1\n" : "");
}
