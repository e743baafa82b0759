// From <pthread.h>, which marks its pointers non-null unless it says otherwise.
typedef struct _opaque_pthread_t { long __sig; } *pthread_t;
typedef unsigned long pthread_key_t;
#pragma clang assume_nonnull begin
pthread_t pthread_self(void);
int pthread_main_np(void);
int pthread_key_create(pthread_key_t *key, void (*_Nullable destructor)(void *));
int pthread_key_delete(pthread_key_t key);
void *_Nullable pthread_getspecific(pthread_key_t key);
int pthread_setspecific(pthread_key_t key, const void *_Nullable value);
#pragma clang assume_nonnull end

// From <unistd.h> and <sched.h>.
typedef int pid_t;
typedef unsigned int useconds_t;
pid_t getpid(void);
int isatty(int descriptor);
int usleep(useconds_t microseconds);
int sched_yield(void);

// From <time.h>.
typedef enum { _CLOCK_THREAD_CPUTIME_ID = 16 } clockid_t;
// The structures have tags of their own, since the standard library brings in those of Linux.
struct __attribute__((swift_name("timespec"))) darwin_timespec { long tv_sec, tv_nsec; };
int clock_gettime(clockid_t clock, struct darwin_timespec *time);

// From <stdlib.h> and <string.h>.
int atexit(void (*_Nonnull handler)(void));
void exit(int status) __attribute__((noreturn));
char *getenv(const char *name);
char *strerror(int number);

// From <stdio.h>.
typedef struct __sFILE { int _r; } FILE;
typedef __SIZE_TYPE__ size_t;
int fflush(FILE *file);
int rename(const char *old, const char *new);

// From <sys/stat.h>, <sys/errno.h>, <sys/fcntl.h>, <stdlib.h> and <unistd.h>.
typedef unsigned short mode_t;
typedef long ssize_t;
#define EINTR 4
#define EISDIR 21
#define EAGAIN 35
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define F_OK 0
#define W_OK (1 << 1)
#define F_GETFD 1
#define F_SETFD 2
#define FD_CLOEXEC 1
#define O_WRONLY 0x0001
#define O_CREAT 0x0200
#define O_TRUNC 0x0400
#define O_EXCL 0x0800
#define O_CLOEXEC 0x01000000
int chmod(const char *path, mode_t mode);
int access(const char *path, int mode);
int unlink(const char *path);
int pipe(int ends[2]);
int close(int file);
ssize_t read(int file, void *bytes, size_t count);
ssize_t write(int file, const void *bytes, size_t count);
char *realpath(const char *path, char *resolved);
void free(void *memory);

// From <sys/poll.h>.
typedef unsigned int nfds_t;
struct __attribute__((swift_name("pollfd"))) darwin_pollfd { int fd; short events, revents; };
#define POLLOUT 0x0004
int poll(struct darwin_pollfd *files, nfds_t count, int milliseconds);

// From <signal.h> and <time.h>.
typedef unsigned int sigset_t;
typedef long time_t;
union __sigaction_u { void (*__sa_handler)(int); };
struct __attribute__((swift_name("sigaction"))) darwin_sigaction {
  union __sigaction_u __sigaction_u;
  sigset_t sa_mask;
  int sa_flags;
};
#define SIGINT 2
#define SIGTERM 15
#define SIGPROF 27
#define SA_RESTART 0x0002
#define SA_SIGINFO 0x0040
#define SIG_BLOCK 1
#define SIG_UNBLOCK 2
#define SIG_SETMASK 3
void (*signal(int number, void (*handler)(int)))(int);
int sigaction(int number, const struct darwin_sigaction *action, struct darwin_sigaction *earlier);
int raise(int number);
int kill(pid_t process, int number);
int sigemptyset(sigset_t *set);
int sigfillset(sigset_t *set);
int sigaddset(sigset_t *set, int number);
int sigdelset(sigset_t *set, int number);
int pthread_sigmask(int how, const sigset_t *set, sigset_t *earlier);
time_t time(time_t *result);

// From <stdlib.h>.
void *malloc(size_t size);
void *realloc(void *pointer, size_t size);
void free(void *pointer);
