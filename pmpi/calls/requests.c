#include "pmpi/calls/requests.h"

/* Rounded up, so that a small share of one message still pays its latency. */
static struct hr_work share_of(struct hr_work work, double share) {
    return (struct hr_work){(int64_t)((double)work.messages * share + 0.999),
                            (int64_t)((double)work.bytes * share)};
}

static struct hr_work take_share(struct hr_work *work, double share) {
    struct hr_work taken = share_of(*work, share);
    hr_add_work(work, (struct hr_work){-taken.messages, -taken.bytes});
    return taken;
}

static void book_deferred(struct hr_mpi_thread *mpi, const struct hr_outstanding *done) {
    int64_t ticks = 0;
    for (struct hr_site *site = done->deferred_sites; site; site = site->next_deferred)
        ticks += site->deferred_ticks;
    for (struct hr_site *site = done->deferred_sites; site; site = site->next_deferred) {
        double share = (double)site->deferred_ticks / (double)hr_max(ticks, 1);
        struct hr_work work = share_of(hr_batch_work(done), share);
        hr_book_time(mpi, site, hr_batch_route(done), done->source, site->deferred_calls,
                     site->deferred_ticks, work);
        site->deferred_calls = site->deferred_ticks = 0;
    }
}

void hr_settle_requests(struct hr_mpi_thread *mpi) {
    struct hr_outstanding *open = &mpi->outstanding, done = *open;
    if (open->completed >= open->requests) {
        *open = (struct hr_outstanding){0};
    } else {
        double share = (double)open->completed / (double)open->requests;
        done.sending = take_share(&open->sending, share);
        done.receiving = take_share(&open->receiving, share);
        open->requests -= open->completed;
        open->completed = open->waits = open->received_bytes = 0;
        open->deferred_sites = NULL;
    }
    book_deferred(mpi, &done);
}
