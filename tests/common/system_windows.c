// Every call here takes UTF-16, so that no test depends on the code page.
#include "common.h"

#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utime.h>
#include <time.h>
#include <windows.h>

// ntdll.dll has these, and no header does.
LONG NTAPI NtSuspendProcess(HANDLE process);
LONG NTAPI NtResumeProcess(HANDLE process);

static wchar_t *wide(const char *text)
{
    const int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *converted = test_memory((size_t)length * sizeof *converted);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, converted, length);
    return converted;
}

static char *narrow(const wchar_t *text)
{
    const int length = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *converted = test_memory((size_t)length);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, converted, length, NULL, NULL);
    return converted;
}

path_facts facts_of(const char *path)
{
    WIN32_FILE_ATTRIBUTE_DATA facts;
    if (!GetFileAttributesExW(wide(path), GetFileExInfoStandard, &facts))
        return (path_facts){0};
    return (path_facts){.exists = true,
                        .is_folder = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY,
                        .bytes = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow};
}

FILE *open_file(const char *path, const char *mode)
{
    return _wfopen(wide(path), wide(mode));
}

char *full_path(const char *path)
{
    wchar_t full[MAX_PATH];
    const bool exists = _wfullpath(full, wide(path), MAX_PATH) && facts_of(path).exists;
    return exists ? _strdup(narrow(full)) : NULL;
}

void remove_path(const char *path)
{
    SetFileAttributesW(wide(path), FILE_ATTRIBUTE_NORMAL); // A read-only file would stay.
    if (!DeleteFileW(wide(path)) && !RemoveDirectoryW(wide(path)))
        fail_msg("%s cannot be removed: error %lu", path, GetLastError());
}

// Unlike the C library's, this works on a file that a reader has open.
void resize_file(const char *path, uint64_t bytes)
{
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    HANDLE file = CreateFileW(wide(path), GENERIC_WRITE, sharing, NULL, OPEN_EXISTING, 0, NULL);
    const LARGE_INTEGER end = {.QuadPart = (LONGLONG)bytes};
    assert_true(SetFilePointerEx(file, end, NULL, FILE_BEGIN) && SetEndOfFile(file));
    CloseHandle(file);
}

void set_age(const char *path, long seconds)
{
    const time_t then = time(NULL) - seconds;
    assert_int_equal(_wutime(wide(path), &(struct _utimbuf){then, then}), 0);
}

void make_folder(const char *path)
{
    assert_true(CreateDirectoryW(wide(path), NULL));
}

const char *make_temporary_folder(void)
{
    wchar_t temporary[MAX_PATH + 1];
    assert_true(GetTempPathW(MAX_PATH + 1, temporary) > 0);
    for (unsigned number = 0;; number++) {
        const char *path =
            test_text("%svoxslab-test-%lu-%u", narrow(temporary), GetCurrentProcessId(), number);
        if (CreateDirectoryW(wide(path), NULL))
            return path;
        assert_int_equal(GetLastError(), ERROR_ALREADY_EXISTS);
    }
}

void change_folder(const char *path)
{
    assert_true(SetCurrentDirectoryW(wide(path)));
}

void visit_folder(const char *path, void (*visit)(void *user, const char *name), void *user)
{
    WIN32_FIND_DATAW entry;
    wchar_t full[MAX_PATH]; // Wine finds the drive of a Linux path, but not that of a pattern.
    assert_non_null(_wfullpath(full, wide(path), MAX_PATH));
    HANDLE search = FindFirstFileW(wide(test_text("%s/*", narrow(full))), &entry);
    if (search == INVALID_HANDLE_VALUE)
        return;
    do
        visit(user, narrow(entry.cFileName));
    while (FindNextFileW(search, &entry));
    FindClose(search);
}

bool make_link(const char *target, const char *path)
{
    (void)target, (void)path;
    return false;
}

bool make_pipe(const char *path)
{
    (void)path;
    return false;
}

const char *pipe_with(const char *text)
{
    (void)text;
    skip_because("Windows has no /dev/fd");
    return NULL;
}

void limit_file_size(uint64_t bytes)
{
    (void)bytes;
    skip_because("Windows has no limit on the size of files");
}

// _wputenv() also updates the system's copy, which children inherit. An empty value removes it.
void put_variable(const char *name, const char *value)
{
    assert_int_equal(_wputenv(wide(test_text("%s=%s", name, value ? value : ""))), 0);
}

void choose_drivers(const char *const names[])
{
    (void)names;
    skip_because("Windows lists its drivers in the registry");
}

void limit_address_space(uint64_t bytes)
{
    (void)bytes;
    skip_because("Windows has no limit on the address space");
}

// Appends a word in quotes, within which backslashes count only in front of a quote.
static char *append_word(char *end, const char *word)
{
    *end++ = '"';
    for (size_t slashes = 0;; word++) {
        if (*word == '"' || !*word)
            for (slashes += *word == '"'; slashes > 0; slashes--)
                *end++ = '\\';
        if (!*word)
            break;
        slashes = *word == '\\' ? slashes + 1 : 0;
        *end++ = *word;
    }
    *end++ = '"';
    *end++ = ' ';
    return end;
}

static HANDLE handle_of(pid_t child)
{
    return (HANDLE)child; // NOLINT(performance-no-int-to-ptr)
}

static HANDLE open_output(const char *path, DWORD ours)
{
    if (!path)
        return GetStdHandle(ours);
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    HANDLE file = CreateFileW(wide(path), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                              &inherited, CREATE_ALWAYS, 0, NULL);
    assert_true(file != INVALID_HANDLE_VALUE);
    return file;
}

pid_t start_program(const char *const argv[], const char *out_path, const char *err_path)
{
    size_t capacity = 1;
    for (size_t i = 0; argv[i]; i++)
        capacity += 2 * strlen(argv[i]) + 3;
    char *line = test_memory(capacity), *end = line;
    for (size_t i = 0; argv[i]; i++)
        end = append_word(end, argv[i]);

    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdOutput = open_output(out_path, STD_OUTPUT_HANDLE),
                          .hStdError = open_output(err_path, STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child = {0};
    if (CreateProcessW(NULL, wide(line), NULL, NULL, TRUE, 0, NULL, NULL, &start, &child))
        CloseHandle(child.hThread);
    if (out_path)
        CloseHandle(start.hStdOutput);
    if (err_path)
        CloseHandle(start.hStdError);
    return (pid_t)child.hProcess;
}

int wait_for(pid_t child)
{
    if (!child)
        return 127;
    DWORD status = 0;
    assert_int_equal(WaitForSingleObject(handle_of(child), INFINITE), WAIT_OBJECT_0);
    assert_true(GetExitCodeProcess(handle_of(child), &status));
    CloseHandle(handle_of(child));
    return (int)status;
}

void kill_program(pid_t child)
{
    TerminateProcess(handle_of(child), KILLED);
}

void kill_self(void)
{
    kill_program((pid_t)GetCurrentProcess());
}

void pause_program(pid_t child)
{
    assert_int_equal(NtSuspendProcess(handle_of(child)), 0);
    Sleep(20); // Its threads stop a little later.
}

void resume_program(pid_t child)
{
    assert_int_equal(NtResumeProcess(handle_of(child)), 0);
}

// On Windows, tests/windows/test_console.py covers Ctrl-C and the progress bar instead.
int usable_signal(const char *name)
{
    (void)name;
    skip_because("Windows has no signals");
    return 0;
}

void send_signal(pid_t child, int number)
{
    (void)child, (void)number;
    usable_signal(NULL);
}

bool has_died_of_a_signal(pid_t child)
{
    (void)child;
    return false;
}

FILE *open_terminal(unsigned short columns, const char **path)
{
    (void)columns, (void)path;
    skip_because("a console does not give back the bytes that it was sent");
    return NULL;
}
