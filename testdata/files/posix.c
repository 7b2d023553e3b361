/* Ordinary C file code, run in an empty working folder with /data read-only. */
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FAILS(call, code) assert((call) == -1 && errno == (code))

static void streams(void) {
    FILE *file = fopen("text", "w");
    assert(file != NULL && fputs("one\n", file) >= 0 && fclose(file) == 0);
    file = fopen("text", "a+");
    assert(file != NULL && fputs("two\n", file) >= 0 && fseek(file, 0, SEEK_SET) == 0);
    char text[16] = {0};
    assert(fread(text, 1, sizeof text - 1, file) == 8 && strcmp(text, "one\ntwo\n") == 0 && feof(file));
    assert(fclose(file) == 0);
    FAILS(open("text", O_CREAT | O_EXCL | O_WRONLY, 0666), EEXIST);
    FAILS(open("missing", O_RDONLY), ENOENT);
    FAILS(open("text", O_RDONLY | O_DIRECTORY), ENOTDIR);
}

static void descriptors(void) {
    const off_t far = 5LL << 30;
    const int fd = open("sparse", O_CREAT | O_RDWR, 0666);
    char byte = 0;
    struct stat info;
    assert(pwrite(fd, "x", 1, far) == 1 && lseek(fd, 0, SEEK_CUR) == 0 && lseek(fd, -1, SEEK_END) == far);
    assert(read(fd, &byte, 1) == 1 && byte == 'x' && read(fd, &byte, 1) == 0);
    assert(ftruncate(fd, 3) == 0 && posix_fallocate(fd, 0, 10) == 0 && fsync(fd) == 0);
    assert((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR && fcntl(fd, F_SETFL, O_APPEND) == 0);
    assert(lseek(fd, 0, SEEK_SET) == 0 && write(fd, "y", 1) == 1);
    assert(futimens(fd, (struct timespec[]){{1, 0}, {2, 0}}) == 0);
    assert(fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_size == 11 && info.st_mtim.tv_sec == 2);
    assert(!isatty(fd) && close(fd) == 0 && unlink("sparse") == 0);
    FAILS(close(fd), EBADF);
}

static void appending(void) {
    const int fd = open("log", O_CREAT | O_RDWR | O_APPEND | O_SYNC, 0666);
    int unread = 0;
    assert(write(fd, "ab", 2) == 2 && lseek(fd, 0, SEEK_SET) == 0 && write(fd, "c", 1) == 1);
    assert(lseek(fd, 1, SEEK_SET) == 1 && ioctl(fd, FIONREAD, &unread) == 0 && unread == 2);
    assert(pwrite(fd, "d", 1, 3) == 1 && lseek(fd, 0, SEEK_CUR) == 1);
    char text[8] = {0};
    assert(fcntl(fd, F_SETFL, 0) == 0 && write(fd, "B", 1) == 1 && pread(fd, text, sizeof text, 0) == 4);
    assert(strcmp(text, "aBcd") == 0 && close(fd) == 0);
}

static void devices(void) {
    struct stat info;
    const int null = open("/dev/null", O_RDWR | O_CREAT | O_TRUNC, 0666);
    char byte = 0;
    assert(write(null, "x", 1) == 1 && read(null, &byte, 1) == 0 && !isatty(null) && close(null) == 0);
    assert(stat("/dev/null", &info) == 0 && S_ISCHR(info.st_mode));
    assert(freopen("/dev/null", "w", stdout) != NULL && puts("dropped") >= 0);
    assert(freopen("/dev/stdout", "w", stdout) != NULL);
}

static void open_folders(void) {
    assert(mkdir("first", 0777) == 0 && mkdir("second", 0777) == 0 && close(creat("first/file", 0666)) == 0);
    const int dir = open("first", O_RDONLY | O_DIRECTORY);
    FAILS(open("first", O_RDWR | O_DIRECTORY), EISDIR);
    FAILS(openat(dir, "../text", O_RDONLY), EPERM);
    FAILS(unlinkat(dir, ".", AT_REMOVEDIR), EINVAL);
    assert(rename("first", "second") == 0 && unlinkat(dir, "file", 0) == 0 && close(dir) == 0);
}

static void folders(void) {
    enum { FILES = 300 }; /* more than one call can list */
    assert(mkdir("tree", 0777) == 0 && chdir("tree") == 0);
    for (int i = 0; i < FILES; i++) {
        char name[64];
        snprintf(name, sizeof name, "a-file-with-a-long-name-%d", i);
        assert(close(creat(name, 0666)) == 0);
    }
    assert(chdir("..") == 0 && rename("tree", "moved") == 0);
    FAILS(rmdir("moved"), ENOTEMPTY);
    DIR *dir = opendir("moved");
    int count = 0;
    for (const struct dirent *entry = readdir(dir); entry != NULL; entry = readdir(dir)) {
        count += entry->d_type == DT_REG && unlinkat(dirfd(dir), entry->d_name, 0) == 0;
    }
    assert(count == FILES && closedir(dir) == 0 && remove("moved") == 0);
}

static void links(void) {
    struct stat info;
    char target[8] = {0};
    assert(symlink("text", "soft") == 0 && readlink("soft", target, sizeof target) == 4 && strcmp(target, "text") == 0);
    assert(link("text", "hard") == 0 && stat("soft", &info) == 0 && info.st_nlink == 2);
    assert(lstat("soft", &info) == 0 && S_ISLNK(info.st_mode));
    assert(utimensat(AT_FDCWD, "soft", (struct timespec[]){{1, 0}, {2, 0}}, AT_SYMLINK_NOFOLLOW) == 0);
    assert(lstat("soft", &info) == 0 && info.st_mtim.tv_sec == 2);
    assert(stat("soft", &info) == 0 && info.st_mtim.tv_sec != 2);
    FAILS(open("soft", O_RDONLY | O_NOFOLLOW), ELOOP);
    FAILS(symlink("../outside", "escape"), EACCES);
}

static void grants(void) {
    assert(access("/data/table", R_OK) == 0);
    FAILS(access("data/table", R_OK), ENOENT);
    FAILS(open("/data/table", O_WRONLY), EACCES);
    FAILS(unlink("/data/table"), EACCES);
    FAILS(open("../outside", O_RDONLY), EACCES);
    FAILS(open("/etc/passwd", O_RDONLY), EACCES);
}

static long long nanoseconds(void) {
    struct timespec now;
    assert(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return (now.tv_sec * 1000000000LL) + now.tv_nsec;
}

static void world(void) {
    const long long before = nanoseconds();
    assert(usleep(2000) == 0 && nanoseconds() - before >= 2000000 && time(NULL) > 1700000000);
    char one[16];
    char two[16];
    assert(getentropy(one, sizeof one) == 0 && getentropy(two, sizeof two) == 0 && memcmp(one, two, sizeof one) != 0);
    assert(poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, -1) == 1 && getchar() == 'h');
    struct pollfd input = {.fd = 0, .events = POLLIN};
    assert(poll(&input, 1, -1) == 1 && (input.revents & POLLHUP) != 0);
    assert(getenv("HOME") == NULL && strcmp(getenv("GREETING"), "hello") == 0);
}

int main(void) {
    streams();
    descriptors();
    appending();
    devices();
    open_folders();
    folders();
    links();
    grants();
    world();
    puts("ok");
    return 0;
}
