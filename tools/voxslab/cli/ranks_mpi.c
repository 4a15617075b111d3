// The ranks of voxslab-mpi. Failures are held until all ranks have stopped, and then the first rank
// reports the one that stopped the others.
#include "cli/ranks.h"

#include "cli/phrase.h"
#include "cli/report.h"
#include "support/process.h"

#include <voxslab/mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURE_BYTES = 1 << 18, WARNING_BYTES = 1 << 14 };

typedef struct warning_list {
    int length;
    char texts[WARNING_BYTES]; // Each ends in a zero byte.
} warning_list;

static struct {
    bool holds_messages, has_gathered;
    vxs_context *ctx;
    bool is_echo; // This rank failed only because another one did.
    char failure[FAILURE_BYTES];
    warning_list warnings;
} self;

rank_info ranks = {.is_mpi = true};

// Returns whether all ranks do the same: open the context, or end without one. It is a collective
// call, which each rank makes exactly once.
static bool do_all_agree(bool opens)
{
    const int own = opens;
    int openers;
    MPI_Allreduce(&own, &openers, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    self.has_gathered = true;
    return openers == own * ranks.count;
}

vxs_status ranks_open_context(const vxs_context_desc *desc, vxs_context **out)
{
    *out = NULL;
    if (!self.has_gathered && !do_all_agree(true)) {
        self.is_echo = true;
        return vxs_set_last_error(VXS_ERR_CANCELLED, "some ranks were not asked to run anything");
    }
    const vxs_status status = vxs_mpi_context_create(MPI_COMM_WORLD, desc, out);
    self.ctx = *out;
    return status;
}

// Failures ----------------------------------------------------------------------------------------

// The rank that a message of vxs_context_agree() names. If it names none, all ranks failed, and
// rank 0 stands for them.
static long failed_rank(const char *message)
{
    static const char prefix[] = "rank ";
    return strncmp(message, prefix, strlen(prefix)) ? 0
                                                    : strtol(message + strlen(prefix), NULL, 10);
}

static void hold_failure(const char *message)
{
    snprintf(self.failure, sizeof self.failure, "%s", message);
    if (!self.ctx)
        return;
    vxs_context_agree(self.ctx, vxs_set_last_error(VXS_ERR_CANCELLED, self.failure));
    const char *agreed = vxs_last_error();
    self.is_echo = failed_rank(agreed) != ranks.own;
    // Otherwise keep ours, which is not truncated.
    if (strncmp(self.failure, agreed, strlen(agreed)) != 0)
        snprintf(self.failure, sizeof self.failure, "%s", agreed);
}

// Chooses the rank whose failure is reported: the lowest that failed on its own, or else the lowest
// that failed, or else rank 0.
static int choose_teller(int status)
{
    const int own[2] = {status == EXIT_DONE ? 2 : self.is_echo, ranks.own};
    int least[2];
    MPI_Allreduce(own, least, 1, MPI_2INT, MPI_MINLOC, MPI_COMM_WORLD);
    return least[1];
}

static int report_failure_once(int status, bool was_alone)
{
    const int teller = choose_teller(status);
    int facts[3] = {status, (int)strlen(self.failure) + 1, was_alone};
    MPI_Bcast(facts, 3, MPI_INT, teller, MPI_COMM_WORLD);
    MPI_Bcast(self.failure, facts[1], MPI_CHAR, teller, MPI_COMM_WORLD);
    if (ranks.own == 0 && *self.failure)
        report_failure("%s%s", facts[2] ? phrase_of("rank %d: ", teller).text : "", self.failure);
    return facts[0];
}

// Warnings ----------------------------------------------------------------------------------------

// Adds the message to the list. Returns false if it was there already.
static bool remember(warning_list *list, const char *message)
{
    for (const char *text = list->texts; text < list->texts + list->length;
         text += strlen(text) + 1)
        if (strcmp(text, message) == 0)
            return false;
    const size_t size = strlen(message) + 1;
    if (size <= sizeof list->texts - (size_t)list->length) {
        memcpy(list->texts + list->length, message, size);
        list->length += (int)size;
    }
    return true;
}

bool ranks_hold_message(bool is_failure, const char *message)
{
    if (!self.holds_messages)
        return false;
    if (is_failure) {
        if (!*self.failure)
            hold_failure(message);
        return true;
    }
    vxs_terminal_lock(); // Any thread may warn.
    remember(&self.warnings, message);
    vxs_terminal_unlock();
    return ranks.own != 0;
}

// Prints the other ranks' warnings that rank 0 has not given itself, such as those about the values
// in their slices.
static void report_other_warnings(void)
{
    if (ranks.own != 0) {
        MPI_Send(self.warnings.texts, self.warnings.length, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
        return;
    }
    warning_list theirs;
    for (int rank = 1; rank < ranks.count; rank++) {
        MPI_Status status;
        MPI_Recv(theirs.texts, WARNING_BYTES, MPI_CHAR, rank, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_CHAR, &theirs.length);
        for (char *text = theirs.texts; text < theirs.texts + theirs.length;
             text += strlen(text) + 1)
            if (remember(&self.warnings, text))
                report_warning("rank %d: %s", rank, text);
    }
}

int ranks_run(int (*program)(int argc, char **argv), int argc, char **argv)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks.own);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.count);
    self.holds_messages = true;
    int status = ranks.own == 0 || freopen("/dev/null", "w", stdout)
                     ? program(argc, argv)
                     : fail("/dev/null cannot be opened");
    const bool was_alone = !self.has_gathered && !do_all_agree(false);
    self.holds_messages = false;
    report_other_warnings();
    status = report_failure_once(status, was_alone);
    // mpirun kills the rest as soon as one rank exits with a failure.
    (void)fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}
