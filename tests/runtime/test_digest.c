// Every driver must give these bits. `voxslab info --selftest` prints the same digest.
#include <inttypes.h>
#include <stdio.h>

#include "../common/device.h"
#include "digest.h"

static void fixed_stencils_give_the_documented_digest(void **state)
{
    (void)state;
    vxs_context *ctx = open_context(NULL);
    uint64_t digest = 0;
    for (unsigned i = 0; i < REF_DIGEST_RUNS; i++) {
        ref_outcome outcome;
        if (!ref_digest_run(ctx, i, &digest, &outcome))
            fail_msg("%s", outcome.message);
    }
    printf("# digest %016" PRIx64 "\n", digest);
    assert_int_equal(digest, 0xbc597e407a0a6ca2u);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(fixed_stencils_give_the_documented_digest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
