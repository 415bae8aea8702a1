#include "world/jobs.h"

#include "world/despawn.h"

static void tell_job(world_job *job, teardown scope) {
    if (scope.kind != TEARDOWN_NONE) {
        job->on_teardown(job, scope);
    }
}

void htch__job_begin(htch_world *world, world_job *job) {
    job->serial = world->requests.next_serial++;
    world->requests.count++;
    htch__list_push(&world->jobs, &job->link);
    htch__world_note_work(world);
    tell_job(job, world->deaths.teardown);
    if (world->deaths.finishing != NO_SLOT) {
        tell_job(job, htch__teardown_of(world, htch__slot_at(world, world->deaths.finishing)));
    }
}

void htch__job_wake(htch_world *world, world_job *job) {
    htch__add_work(world, &world->work.jobs, &job->work_link);
}

void htch__job_end(htch_world *world, world_job *job) {
    htch__list_remove(&job->link);
    htch__list_remove(&job->work_link);
    world->requests.count--;
    world->requests.awaited_count -= job->serial < world->requests.wait_mark;
    world->progress.steps_made++;
}

/* A job that runs out of time goes to the back, so that a large one cannot starve the rest. */
bool htch__jobs_run(void *context, time_budget *share) {
    htch_world *world = context;
    list_node too_new;
    htch__list_init(&too_new);
    bool has_more = false;
    for (list_node *node; !has_more && (node = htch__list_pop(&world->work.jobs)) != NULL;) {
        world_job *job = CONTAINER_OF(node, world_job, work_link);
        if (job->serial >= world->requests.update_mark) {
            htch__list_push(&too_new, node);
        } else if (job->run(job, share)) {
            htch__add_work(world, &world->work.jobs, node);
            has_more = true;
        } else {
            has_more = !htch__list_is_empty(&world->work.jobs) && htch__budget_is_spent(share);
        }
    }
    htch__list_splice(&world->work.jobs, &too_new);
    return has_more;
}

void htch__jobs_tell_teardown(htch_world *world, teardown scope) {
    for (list_node *node = world->jobs.next; node != &world->jobs; node = node->next) {
        tell_job(CONTAINER_OF(node, world_job, link), scope);
    }
}

uint64_t htch__jobs_remaining(const htch_world *world, uint64_t weight) {
    uint64_t work = 0;
    for (list_node *node = world->jobs.next; node != &world->jobs; node = node->next) {
        work += weight + CONTAINER_OF(node, world_job, link)->remaining;
    }
    return work;
}
