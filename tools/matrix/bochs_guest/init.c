// The guest's first process: mount the root image, run one job, report and power off.
//
// Its arguments are the kernel modules to load. The file /job holds strings that each end in a zero
// byte: the working folder, the environment, an empty string, and the command. The job's output
// leaves through the first printer port. The second takes each file of the working
// folder as "size name\n" and its bytes, then "exit status\n". Unlike a serial port, Bochs's
// printer ports take a byte at once.

#define _GNU_SOURCE
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/io.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_PORT = 0x378, RESULTS_PORT = 0x278, POWER_PORT = 0x8900 };
enum { PRINTER_CONTROL = 2, PRINTER_READY = 0x0c, PRINTER_STROBE = 0x01 };

// If init exits, the kernel panics and resets the CPU, which ends Bochs.
static long must(long result, const char* step) {
  if (result < 0) err(1, "%s", step);
  return result;
}

static void send(int port, const char* bytes, long count) {
  for (long i = 0; i < count; ++i) {
    outb(bytes[i], port);
    outb(PRINTER_READY | PRINTER_STROBE, port + PRINTER_CONTROL);
    outb(PRINTER_READY, port + PRINTER_CONTROL);
  }
}

static void send_all(int port, int file) {
  char bytes[4096];
  for (long count; (count = must(read(file, bytes, sizeof bytes), "read"));) {
    send(port, bytes, count);
  }
  close(file);
}

static void mount_new(const char* source, const char* folder, const char* type, const char* how) {
  mkdir(folder, 0755);
  must(mount(source, folder, type, 0, how), folder);
}

static void enter_root_image(char** modules) {
  mount_new("dev", "/dev", "devtmpfs", "");
  for (; *modules; ++modules) {
    must(syscall(SYS_finit_module, must(open(*modules, O_RDONLY | O_CLOEXEC), *modules), "", 0),
         *modules);
  }
  // The driver probes in the background.
  for (int tries = 0; tries < 1000 && access("/dev/pmem0", F_OK); ++tries) usleep(1000);
  mount_new("/dev/pmem0", "/root", "ext4", "dax");
  must(chroot("/root"), "chroot");
  mount_new("dev", "/dev", "devtmpfs", "");
  mount_new("shm", "/dev/shm", "tmpfs", "");
  mount_new("proc", "/proc", "proc", "");
  mount_new("sys", "/sys", "sysfs", "");
}

static char** read_strings(const char* path) {
  FILE* file = fopen(path, "re");
  if (!file) err(1, "%s", path);
  char** strings = NULL;
  for (size_t count = 0;; ++count) {
    strings = reallocarray(strings, count + 1, sizeof *strings);
    if (!strings) err(1, "%s", path);
    char* text = NULL;
    size_t capacity = 0;
    strings[count] = getdelim(&text, &capacity, '\0', file) < 0 ? NULL : text;
    if (!strings[count]) return strings;
  }
}

// Returns the exit status as a shell would.
static int run(const char* folder, char** environment) {
  char** command = environment;
  while (**command) ++command;
  *command++ = NULL;

  int output[2];
  must(pipe2(output, O_CLOEXEC), "pipe");
  const pid_t child = must(fork(), "fork");
  if (!child) {
    must(dup2(output[1], STDOUT_FILENO), "stdout");
    must(dup2(output[1], STDERR_FILENO), "stderr");
    must(dup2(open("/dev/null", O_RDONLY), STDIN_FILENO), "stdin");
    must(chdir(folder), folder);
    must(execve(command[0], command, environment), command[0]);
  }
  close(output[1]);
  send_all(LOG_PORT, output[0]);
  int status;
  must(waitpid(child, &status, 0), "wait");
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void send_results(const char* path, int status) {
  char line[512];
  DIR* folder = fdopendir(must(open(path, O_RDONLY), path));
  for (struct dirent* entry; (entry = readdir(folder));) {
    if (entry->d_type != DT_REG) continue;
    const int file = must(openat(dirfd(folder), entry->d_name, O_RDONLY), entry->d_name);
    struct stat about;
    must(fstat(file, &about), entry->d_name);
    send(RESULTS_PORT, line, sprintf(line, "%ld %s\n", about.st_size, entry->d_name));
    send_all(RESULTS_PORT, file);
  }
  send(RESULTS_PORT, line, sprintf(line, "exit %d\n", status));
}

int main(int, char** arguments) {
  enter_root_image(arguments + 1);
  must(iopl(3), "iopl");
  char** job = read_strings("/job");
  send_results(job[0], run(job[0], job + 1));
  outsb(POWER_PORT, "Shutdown", strlen("Shutdown"));
}
