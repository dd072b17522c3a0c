/* hone-mpi: `hone tune` over the ranks of an MPI job. Ranks with identical devices form a crew
 * (tuner/tune/crew.h), and rank 0 keeps the database and prints every crew's results. */
#include "base/memory.h"
#include "runtime/process.h"
#include "tuner/mpi/placement.h"
#include "tuner/mpi/post.h"
#include "tuner/mpi/registrar.h"
#include "tuner/program.h"
#include "tuner/results/cells.h"
#include "tuner/tune/run.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

extern const struct command command_tune;

static struct mailbox crew_mail;

static void send_to_seat(size_t seat, const json_t *message)
{
    post_send(crew_mail.ranks, (int)seat, crew_mail.tag, message);
}

static json_t *receive_from_seat(size_t *seat)
{
    json_t *message = post_receive(&crew_mail);
    *seat = (size_t)crew_mail.from;
    return message;
}

/* True if every rank is sound. Otherwise all get the error of the first that is not. */
static bool agree(bool sound, int rank, struct error *error)
{
    int own = sound ? INT_MAX : rank;
    int first = 0;
    MPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == INT_MAX) return true;
    MPI_Bcast(error, sizeof *error, MPI_BYTE, first, MPI_COMM_WORLD);
    if (first > 0) error_set(error, error->status, "on rank %d: %s", first, error->text);
    return false;
}

/* Returns whether this rank leads its crew. */
static bool join_crew(struct run *run)
{
    json_t *identity = run_identity(run);
    /* As words, since the paths among them need not be UTF-8. */
    json_object_set_new(identity, "options", results_words(run->options));
    crew_mail.ranks = placement_crew(identity);
    json_decref(identity);
    int seat = 0;
    int seats = 0;
    MPI_Comm_rank(crew_mail.ranks, &seat);
    MPI_Comm_size(crew_mail.ranks, &seats);
    run->crew = (struct crew){(size_t)seats, send_to_seat, .receive = receive_from_seat};
    return seat == 0;
}

static bool lead(struct run *run, int rank, int leaders, json_t *results, struct error *error)
{
    struct registrar *registrar =
        rank == 0 ? registrar_start(field_text(run->options, "db"), leaders - 1) : NULL;
    if (rank > 0) run->journal.forward = registrar_ask;
    bool done = run_problems(run, json_object_get(run->options, "problem"), results, error);
    crew_dismiss(&run->crew);
    if (rank > 0) {
        json_t *report = done ? json_object() : process_error_reply(error);
        json_object_set(report, "results", results);
        registrar_report(report);
        json_decref(report);
        return true;
    }
    json_t *reports = registrar_finish(registrar);
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *report = json_array_get(reports, i);
        json_array_extend(results, json_object_get(report, "results"));
        done = done && process_reply_ok(report, error);
    }
    json_decref(reports);
    run_print(run, results);
    (void)fflush(stdout);
    return done;
}

/* Under a launcher that its MPI library cannot talk to, each process is a job of its own, and all
 * would run the whole search. An mpirun may be inside a Slurm step, so Slurm's count comes last. */
static bool check_launcher(struct error *error)
{
    static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                         "SLURM_STEP_NUM_TASKS"};
    const char *launched = NULL;
    for (size_t i = 0; i < COUNT_OF(counts) && !launched; i++) launched = getenv(counts[i]);
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks > 1 || !launched || strtol(launched, NULL, 10) <= 1 ||
           FAIL(error, STATUS_USAGE,
                "%s processes were started, but MPI sees only one; use the mpirun of the MPI that "
                "built hone-mpi, or give srun the --mpi option that it needs",
                launched);
}

static bool run_tune(const json_t *options, struct error *error)
{
    int level = 0;
    int rank = 0;
    /* A rank forks its compilers and workers, which RDMA's libraries must know before they start.
     */
    setenv("RDMAV_FORK_SAFE", "1", false);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    struct run run;
    bool done = run_open(&run, options, (size_t)placement_take_cores(), error) &&
                check_launcher(error) &&
                (level == MPI_THREAD_MULTIPLE ||
                 FAIL(error, STATUS_FAILED, "this MPI library lacks MPI_THREAD_MULTIPLE"));
    done = agree(done, rank, error);
    if (done) {
        int leads = join_crew(&run);
        int leaders = 0;
        MPI_Allreduce(&leads, &leaders, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        json_t *results = json_array();
        if (leads)
            done = lead(&run, rank, leaders, results, error);
        else
            crew_serve(&run);
        json_decref(results);
    }
    run_close(&run);
    if (run.crew.send) {
        post_close(&crew_mail);
        MPI_Comm_free(&crew_mail.ranks);
    }
    MPI_Finalize();
    /* Rank 0 speaks for the job. */
    return done || rank > 0;
}

int main(int argc, char **argv)
{
    struct command tune = command_tune;
    tune.examples = "mpirun -n 8 hone-mpi tune my_kernel.lua --strategy exhaustive\n"
                    "srun --ntasks-per-node=4 --gpus-per-task=1 hone-mpi tune copy\n";
    tune.run = run_tune;
    return program_main((const struct command *const[]){&tune, NULL}, argc, argv);
}
