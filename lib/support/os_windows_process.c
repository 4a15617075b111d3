#include "support/os_windows.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/process.h"

// The console outlives the process, so these are restored at exit. 0 means unchanged.
static UINT old_code_page;
static DWORD old_mode;
static bool erases_lines, shows_output;

static volatile LONG first_signal;

static void restore_console(void)
{
    if (old_code_page)
        SetConsoleOutputCP(old_code_page);
    if (old_mode)
        SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), old_mode);
}

// The system's own handler would first wait for each driver's DLL to shut down, and Wine's would
// report success.
static BOOL WINAPI end_at_once(DWORD event)
{
    (void)event;
    restore_console();
    return TerminateProcess(GetCurrentProcess(), CONTROL_C_EXIT);
}

// A program whose output is redirected leaves the console to the others that may share it.
static void prepare_console(void)
{
    const DWORD escapes = ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING;
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode;
    shows_output = GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &mode);
    const bool shows_errors = GetConsoleMode(errors, &mode);
    if (!shows_errors && !shows_output)
        return;
    // Without a buffer MinGW's printf() writes byte by byte, which breaks UTF-8 characters.
    static char buffer[1 << 16];
    if (shows_output)
        (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    erases_lines = shows_errors && SetConsoleMode(errors, mode | escapes);
    old_mode = erases_lines ? mode : 0;
    old_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    (void)atexit(restore_console);
}

void vxs_process_start(void)
{
    (void)_setmode(_fileno(stdout), _O_BINARY);
    (void)_setmode(_fileno(stderr), _O_BINARY);
    prepare_console();
    SetConsoleCtrlHandler(end_at_once, TRUE);
}

// The new arguments are never freed.
bool vxs_process_arguments(int *argc, char ***argv)
{
    int count;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    char **words = wide ? (char **)calloc((size_t)count + 1, sizeof *words) : NULL;
    bool is_whole = words != NULL;
    for (int i = 0; is_whole && i < count; i++) {
        vxs_text word = {0};
        vxs_windows_narrow(wide[i], &word);
        words[i] = word.data;
        is_whole = !word.failed;
    }
    LocalFree((void *)wide);
    *argc = is_whole ? count : 0;
    *argv = words;
    return is_whole;
}

// Each event gets a thread of its own. Returning FALSE lets the event end the process.
static BOOL WINAPI note_event(DWORD event)
{
    const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    const LONG number = event == CTRL_C_EVENT ? SIGINT : is_key ? SIGBREAK : SIGTERM;
    const bool is_first = InterlockedCompareExchange(&first_signal, number, 0) == 0;
    if (!is_key) // Windows ends the process when this returns, or else after about 5 s.
        Sleep(INFINITE);
    return is_first;
}

// The latest handler is asked first, so this one comes before any that a driver has installed.
void vxs_process_catch_stop(void)
{
    SetConsoleCtrlHandler(note_event, TRUE);
}

void vxs_process_release_stop(void)
{
    SetConsoleCtrlHandler(note_event, FALSE);
    if (vxs_process_stop_signal())
        end_at_once(CTRL_C_EVENT);
}

int vxs_process_stop_signal(void)
{
    return (int)InterlockedCompareExchange(&first_signal, 0, 0);
}

const char *vxs_process_signal_name(int number)
{
    return number == SIGINT     ? "Ctrl-C"
           : number == SIGBREAK ? "Ctrl-Break"
                                : "the closing of the console";
}

// While it is locked, stderr has a buffer, so that a line is written in one piece.
static int terminal_depth;

void vxs_terminal_lock(void)
{
    static char buffer[4096];
    if (shows_output) // Windows has no line buffering to keep the two in order.
        (void)fflush(stdout);
    _lock_file(stderr);
    if (terminal_depth++ == 0)
        (void)setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
}

void vxs_terminal_unlock(void)
{
    if (--terminal_depth == 0) {
        (void)fflush(stderr);
        (void)setvbuf(stderr, NULL, _IONBF, 0);
    }
    _unlock_file(stderr);
}

int vxs_terminal_columns(void)
{
    const char *kind = getenv("TERM");
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!erases_lines || (kind && strcmp(kind, "dumb") == 0) ||
        !GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &screen))
        return 0;
    return screen.srWindow.Right - screen.srWindow.Left + 1;
}
