#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>

#include "support/checked.h"
#include "support/text.h"
#include "support/worker.h"

static void sizes_saturate(void **state)
{
    (void)state;
    assert_int_equal(vxs_mul(UINT64_C(1) << 32, UINT64_C(1) << 32), UINT64_MAX);
    assert_int_equal(vxs_mul(UINT64_MAX, 0), 0);
    assert_int_equal(vxs_add(UINT64_MAX - 1, 2), UINT64_MAX);
    assert_int_equal(vxs_round_up(UINT64_MAX - 1, 4), UINT64_MAX);
    assert_int_equal(vxs_round_up(509, 32), 512);
}

static void byte_counts_read_well(void **state)
{
    (void)state;
    assert_string_equal(vxs_bytes_text(1023).text, "1023 bytes");
    assert_string_equal(vxs_bytes_text(1536).text, "1.5 KiB");
    assert_string_equal(vxs_bytes_text(UINT64_C(5) << 30).text, "5.0 GiB");
    assert_string_equal(vxs_bytes_text(UINT64_MAX).text, "16.0 EiB");
}

static void *fail_elsewhere(void *unused)
{
    vxs_set_last_error(VXS_ERR_IO, "another thread's");
    return unused;
}

static void a_message_can_quote_the_last_and_stays_on_its_thread(void **state)
{
    (void)state;
    assert_int_equal(vxs_set_last_error(VXS_ERR_IO, "100%s"), VXS_ERR_IO);
    vxs_error_format("outer: %s", vxs_last_error());
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_string_equal(vxs_last_error(), "outer: 100%s");
}

static vxs_status count_to_five(void *user)
{
    int *count = user;
    return ++*count < 5 ? VXS_OK : vxs_fail(VXS_ERR_IO, "job %d failed", *count);
}

static void a_worker_stops_at_the_first_failure(void **state)
{
    (void)state;
    for (int has_thread = 0; has_thread < 2; has_thread++) {
        vxs_worker worker = {0};
        if (has_thread)
            vxs_worker_start(&worker);
        int count = 0, added = 0;
        for (; vxs_worker_wait(&worker, 1) == VXS_OK; added++)
            vxs_worker_add(&worker, count_to_five, &count);
        assert_int_equal(added, 5 + has_thread);
        assert_string_equal(vxs_last_error(), "job 5 failed");
        assert_int_equal(vxs_worker_end(&worker, vxs_fail(VXS_ERR_CANCELLED, "the caller's")),
                         VXS_ERR_CANCELLED);
        assert_string_equal(vxs_last_error(), "the caller's");
        assert_int_equal(count, 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_saturate),
        cmocka_unit_test(byte_counts_read_well),
        cmocka_unit_test(a_message_can_quote_the_last_and_stays_on_its_thread),
        cmocka_unit_test(a_worker_stops_at_the_first_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
