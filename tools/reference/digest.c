#include "digest.h"

bool ref_digest_run(vxs_context *ctx, unsigned index, uint64_t *digest, ref_outcome *outcome)
{
    // Any change here changes the digest that the documentation gives.
    static const ref_case *const cases[REF_DIGEST_RUNS] = {&ref_heat, &ref_lopsided, &ref_box1,
                                                           &ref_wave, &ref_react};
    ref_config config =
        ref_uniform_config(VXS_SCHEDULE_AUTO, VXS_STORAGE_BUFFER, VXS_FLOAT32, index % REF_RULES);
    config.steps = 5;
    config.seed = index + 1u;
    const bool passed = ref_run(ctx, cases[index], &config, outcome);
    *digest = ref_mix(*digest, outcome->digest);
    return passed;
}
