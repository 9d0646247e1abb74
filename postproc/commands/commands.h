/* The commands. Each takes its own name in argv[0] and returns the exit status. */
#ifndef HR_POSTPROC_COMMANDS_COMMANDS_H
#define HR_POSTPROC_COMMANDS_COMMANDS_H

int hr_command_run(int argc, char **argv);
int hr_command_count(int argc, char **argv);
int hr_command_report(int argc, char **argv);
int hr_command_recover(int argc, char **argv);
int hr_command_doctor(int argc, char **argv);
int hr_command_tune(int argc, char **argv);
int hr_command_sweep(int argc, char **argv);
int hr_command_scaling(int argc, char **argv);
int hr_command_compare(int argc, char **argv);
int hr_command_jobs(int argc, char **argv);

/* For the closing line, and not for users. */
int hr_command_headline(const char *profile);

#endif
