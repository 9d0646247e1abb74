#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "runtime/format/summary.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", hr_command_run, "Run a command and profile it"},
    {"report", hr_command_report, "Show where the time went and what to change"},
    {"tune", hr_command_tune, "Try settings that need no rebuild, and measure what they gain"},
    {"sweep", hr_command_sweep, "Profile a command at several numbers of threads and ranks"},
    {"scaling", hr_command_scaling, "Show how a program scales, and how many threads to use"},
    {"compare", hr_command_compare, "Compare runs, and tell changes from noise"},
    {"jobs", hr_command_jobs, "Rank many jobs by the core-hours that they lose"},
    {"count", hr_command_count, "Count calls, lines, iterations and flops exactly, in a slow run"},
    {"recover", hr_command_recover, "Finish the profile of a job that was killed"},
    {"doctor", hr_command_doctor, "Say what can be measured here, and why not the rest"},
};

static void print_help(FILE *out) {
    fputs("Headroom says how much faster an MPI or OpenMP program could be, and what to change.\n\n"
          "Usage:\n"
          "  headroom COMMAND [OPTION...]    `headroom COMMAND --help` gives its options\n"
          "  headroom --help | --version\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].summary);
    fputs("\nSettings of a profiled program, as environment variables:\n", out);
#define HR_OPTION(name, default, help)                                                             \
    fprintf(out, "  HEADROOM_%s=%s\n      %s\n", #name, default, help);
#include "runtime/format/options.def"
#undef HR_OPTION
}

int main(int argc, char **argv) {
    /* Output is UTF-8 with a decimal point whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        print_help(stderr);
        return HR_EXIT_ERROR;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_help(stdout);
        return HR_EXIT_OK;
    }
    if (g_strv_contains((const char *[]){"--version", "-V", "version", NULL}, argv[1])) {
        puts("headroom " HR_VERSION);
        return HR_EXIT_OK;
    }
    if (argc == 3 && strcmp(argv[1], HR_HEADLINE_OPTION) == 0)
        return hr_command_headline(argv[2]);
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i] = commands[i].name;
    struct hr_error error;
    int chosen = hr_choose("command", argv[1], names, &error);
    return chosen < 0 ? hr_complain("%s", error.message) : commands[chosen].run(argc - 1, argv + 1);
}
